package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// The signals of Collect.
const (
	// PieceSignal says that a fragment has been stored, or that the source has been found empty.
	PieceSignal = "piece"
	// LookSignal calls for an attempt at once, since the flow or a person's decision may have changed what is due.
	LookSignal = "look"
)

const (
	// idleDelay is the time between attempts for a source that sends nothing. They remove spare copies of fragments.
	idleDelay = 24 * time.Hour
	// maxCollectHistory is the number of events at which Collect continues as new.
	maxCollectHistory = 1000
)

// Collect runs for as long as a flow's source brings fragments, and has them put in order whenever it goes quiet. The
// fragments are in the store and each run begins with an attempt, so a signal that is lost or repeated does no harm.
func Collect(ctx workflow.Context, flow string) error {
	var collecting *activities.Collecting
	fragments := workflow.GetSignalChannel(ctx, PieceSignal)
	requests := workflow.GetSignalChannel(ctx, LookSignal)
	full := func() bool { return workflow.GetInfo(ctx).GetCurrentHistoryLength() > maxCollectHistory }
	for {
		discard(fragments)
		discard(requests)
		if full() {
			return workflow.NewContinueAsNewError(ctx, Collect, flow)
		}
		var last activities.Attempted
		step := activityWithHeartbeat(ctx, backgroundHeartbeat, "Order the pieces, if the source is quiet", collecting.Assemble, flow)
		if err := step.Get(ctx, &last); err != nil {
			return err
		}
		workflow.SetCurrentDetails(ctx, collectDetails(last))

		// While the source is not yet quiet, a further fragment can only put the next attempt off.
		due := func() bool { return full() || requests.Len() > 0 || last.Wait == 0 && fragments.Len() > 0 }
		if _, err := workflow.AwaitWithTimeout(ctx, cmp.Or(last.Wait, idleDelay), due); err != nil {
			return err
		}
	}
}

func collectDetails(last activities.Attempted) string {
	if last.Held == "" {
		return "No pieces are held."
	}
	return "Pieces are **held**. `starter status " + last.Held + "` says why."
}
