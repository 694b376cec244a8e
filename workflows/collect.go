package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// The signals of Collect.
const (
	// PieceSignal says that a piece is stored, or that the source has been found empty.
	PieceSignal = "piece"
	// LookSignal calls for a look at once, since the flow or a person's decision may have changed what is due.
	LookSignal = "look"
)

const (
	// idleLook is how often Collect looks at a source that sends nothing, so that spare copies are removed.
	idleLook = 24 * time.Hour
	// collectEvents is the length at which its history begins anew.
	collectEvents = 1000
)

// Collect lasts as long as a flow's source brings pieces, and has them put in order whenever it goes quiet. The pieces
// are in the store and each run begins with a look at them, so a signal that is lost or repeated does no harm.
func Collect(ctx workflow.Context, flow string) error {
	var collecting *activities.Collecting
	pieces := workflow.GetSignalChannel(ctx, PieceSignal)
	looks := workflow.GetSignalChannel(ctx, LookSignal)
	full := func() bool { return workflow.GetInfo(ctx).GetCurrentHistoryLength() > collectEvents }
	for !full() {
		drain(pieces)
		drain(looks)
		var last activities.Attempted
		if err := startWithin(ctx, upkeepHeartbeat, "Order the pieces, if the source is quiet", collecting.Assemble, flow).Get(ctx, &last); err != nil {
			return err
		}
		workflow.SetCurrentDetails(ctx, collectDetails(last))
		// While the source is not yet quiet, a further piece can only put the attempt off.
		due := func() bool { return full() || looks.Len() > 0 || last.Wait == 0 && pieces.Len() > 0 }
		if _, err := workflow.AwaitWithTimeout(ctx, cmp.Or(last.Wait, idleLook), due); err != nil {
			return err
		}
	}
	drain(pieces)
	drain(looks)
	return workflow.NewContinueAsNewError(ctx, Collect, flow)
}

func collectDetails(last activities.Attempted) string {
	if last.Held == "" {
		return "No pieces are held."
	}
	return "Pieces are **held**. `starter status " + last.Held + "` says why."
}
