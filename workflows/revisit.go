package workflows

import (
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// revisit reads how the transactions have ended. If the present run is not the given one, it comes of a reset, and has
// them redone first. As in work, the last step is a local activity, so that a reset to any event does that.
func (t *transactionRun) revisit(ctx workflow.Context, run string) error {
	for {
		var found activities.RevisitResult
		in := activities.RevisitInput{UnitInput: t.UnitInput, Run: run}
		if err := localActivity(ctx, t.Ref, "Read the outcome from the ledger", steps.Revisit, in).Get(ctx, &found); err != nil {
			return err
		}
		if found.Redo != nil {
			t.UnitInput = activities.UnitInput{Ref: t.Ref, Unit: *found.Redo}
			return t.work(ctx)
		}
		t.result = found.UnitResult
		if !found.Wait {
			return nil
		}
		run = found.Run
		if err := activity(ctx, t.Ref, "Wait while its pack redoes it", steps.AwaitOutcome, t.UnitInput).Get(ctx, nil); err != nil {
			return err
		}
	}
}

// stop records in the ledger that a person wants no more sent. The workflow would otherwise count as lost, and be
// started again.
func (t *transactionRun) stop(ctx workflow.Context) error {
	var run string
	if err := activity(ctx, t.Ref, "Send no more", steps.Stop, t.UnitInput).Get(ctx, &run); err != nil {
		return err
	}
	return t.revisit(ctx, run)
}

func (t *transactionRun) stopUnlessReset(ctx workflow.Context) error {
	var wasReset bool
	originalRun := workflow.GetInfo(ctx).OriginalRunID
	if err := localActivity(ctx, t.Ref, "Stop, or begin again", steps.WasReset, originalRun).Get(ctx, &wasReset); err != nil {
		return err
	}
	if wasReset {
		return t.revisit(ctx, originalRun)
	}
	return t.stop(ctx)
}
