package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/step/mend"
)

var errGivenUp = errors.New("the step cannot go on, and its document has ended")

// documentOf returns the document that a step works on, if it works on one.
func documentOf(in *interceptor.ExecuteActivityInput) (Ref, bool) {
	if len(in.Args) == 0 {
		return Ref{}, false
	}
	holder, ok := in.Args[0].(interface{ ref() Ref })
	if !ok {
		return Ref{}, false
	}
	return holder.ref(), true
}

// recover mends what a permanent error is about, or holds the document. Either way the step is left waiting, so that
// it goes on from where it was. The settler is woken to acknowledge the hold and to alert.
func (g *Guard) recover(ctx context.Context, ref Ref, began time.Time, fault error) error {
	d, err := g.Engine.Document(ctx, ref.Document)
	if err != nil {
		return err
	}
	recovery, err := g.Engine.Mend.Recover(ctx, d, activity.GetInfo(ctx).ActivityType.Name, began, fault)
	if err != nil {
		return err
	}
	if recovery == mend.GivenUp {
		return errGivenUp
	}
	// The step itself may have held the document. That stays open until the settler has acknowledged the hold.
	open, err := d.IsOpen(ctx)
	if err != nil {
		return err
	}
	bySettler := activity.GetInfo(ctx).WorkflowExecution.ID == SettlerID(d.ID)
	if recovery != mend.StillHeld || open && !bySettler {
		if err := WakeSettler(ctx, activity.GetClient(ctx), ref, d.Queue); err != nil {
			return err
		}
	}
	if recovery == mend.Mended {
		return &delivery.Later{Delay: time.Millisecond, Reason: "something in the store was damaged, and has been made again"}
	}
	return &delivery.Later{Reason: "the step cannot go on, and the document is held; starter status " + d.ID + " says why"}
}
