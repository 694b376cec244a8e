package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// planSize is how many units one call of Plan returns.
	planSize = 250
	// childrenPerRun keeps a run inside Temporal's limits on history, signals and pending children.
	childrenPerRun = 750
)

// fanOut starts a child for every unit, a window at a time. When history has grown, it continues as new.
func (d *documentRun) fanOut(ctx workflow.Context) error {
	w := newWindow(ctx, d.Window)
	watching, stopWatching := workflow.WithCancel(ctx)
	defer stopWatching()
	workflow.Go(watching, func(ctx workflow.Context) { _ = d.watch(ctx, w) }) // It ends only by being cancelled.
	workflow.Go(watching, func(ctx workflow.Context) { releaseWaitingChildren(ctx, w) })

	more := d.Next <= d.Actual
	for started := 0; more && started < childrenPerRun && !historyIsLong(ctx); {
		planning := d.plan(ctx)
		if err := awaitUnlessHistoryIsLong(ctx, w, planning.IsReady); err != nil {
			return err
		}
		if !planning.IsReady() {
			break
		}
		var units []activities.Unit
		if err := planning.Get(ctx, &units); err != nil {
			return err
		}
		if err := d.startChildren(ctx, w, units); err != nil {
			return err
		}
		started += len(units)
		more = len(units) > 0 && d.Next <= d.Actual
	}

	if err := workflow.Await(ctx, func() bool { return !w.isOccupied() || w.canPassOn() }); err != nil {
		return err
	}
	if !more {
		d.Window = nil
		return nil
	}
	d.Window = w.places()
	return workflow.NewContinueAsNewError(ctx, Document, d.DocumentInput)
}

// plan asks for the next units. There are none if the document has ended, and the answer waits while it is paused.
func (d *documentRun) plan(ctx workflow.Context) workflow.Future {
	in := activities.PlanInput{Ref: d.Ref, From: d.Next, Limit: planSize}
	return localActivity(ctx, d.Ref, fmt.Sprintf("Transactions from %d", d.Next), steps.Plan, in)
}

// awaitUnlessHistoryIsLong waits for a condition. Watching a stalled window adds to history, so the wait also ends when
// it is time to pass the window on to a new run.
func awaitUnlessHistoryIsLong(ctx workflow.Context, w *window, condition func() bool) error {
	return workflow.Await(ctx, func() bool { return condition() || w.canPassOn() && historyIsLong(ctx) })
}

// startChildren starts each unit's child once the window has room for it. If history grows long during that wait, it
// leaves the remaining units to the next run.
func (d *documentRun) startChildren(ctx workflow.Context, w *window, units []activities.Unit) error {
	for _, unit := range units {
		if err := awaitUnlessHistoryIsLong(ctx, w, w.hasRoom); err != nil {
			return err
		}
		if !w.hasRoom() {
			return nil
		}
		d.startChild(ctx, w, activities.UnitInput{Ref: d.Ref, Unit: unit})
		d.Next = unit.First + unit.Count
	}
	return nil
}

func (d *documentRun) startChild(ctx workflow.Context, w *window, in activities.UnitInput) {
	child := activities.ChildAmong(in, d.Actual)
	// Children outlive a parent that is cancelled, reset or continued as new, and report through the ledger.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:            child.ID,
		StaticSummary:         child.Summary,
		TypedSearchAttributes: in.Attributes(in.Unit.Key),
		WorkflowTaskTimeout:   in.TaskTimeout(),
		ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_ABANDON,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
	})
	result := workflow.ExecuteChildWorkflow(ctx, child.Workflow, in)
	w.enter(ctx, WindowPlace{ID: child.ID, First: in.Unit.First, Weight: weightOf(in)}, result.GetChildWorkflowExecution())
	workflow.Go(ctx, func(ctx workflow.Context) {
		d.Finished.Add(awaitCounts(ctx, result))
		w.leave(ctx, in.Unit.First)
	})
}

// awaitCounts waits for a child's counts. A child with invalid or failed transactions gives them in its failure. Any
// other error, such as an id that a child from before a reset still has, gives none: the barrier rests on the ledger.
func awaitCounts(ctx workflow.Context, child workflow.Future) activities.Counts {
	var counts activities.Counts
	err := child.Get(ctx, &counts)
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.HasDetails() {
		_ = failure.Details(&counts)
	}
	return counts
}
