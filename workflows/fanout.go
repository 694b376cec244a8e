package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// The window holds 64 small children, or 8 large ones.
	windowSize  = 64
	largeWeight = 8
	planSize    = 250
	// childrenPerRun keeps a run inside Temporal's limits on history, signals and pending children.
	childrenPerRun = 750
	showEvery      = 2 * time.Second
	// patience is how long the window may stand still. A reset can lose a child's result, and the barrier does not need it.
	patience = 10 * time.Second
)

// window is the children that count against the limit. One that waits for a target leaves it and goes on alone, so
// that a target that is down holds up neither the other targets nor the other transactions.
type window struct {
	weights map[int64]int
	load    int
	moved   bool
}

func (w *window) leave(first int64) {
	w.load -= w.weights[first]
	w.moved = true
	delete(w.weights, first)
}

// fanOut starts a child for every unit. When history has grown it continues as new, with the window drained.
func (d *documentRun) fanOut(ctx workflow.Context) error {
	w := &window{weights: map[int64]int{}}
	watching, stop := workflow.WithCancel(ctx)
	defer stop()
	workflow.Go(watching, func(ctx workflow.Context) { d.watch(ctx, w) })
	workflow.Go(watching, func(ctx workflow.Context) {
		for waiting := workflow.GetSignalChannel(ctx, waitingSignal); ; {
			var first int64
			waiting.Receive(ctx, &first)
			w.leave(first)
		}
	})
	more := d.Next <= d.Actual
	for started := 0; more && started < childrenPerRun && !workflow.GetInfo(ctx).GetContinueAsNewSuggested(); {
		var units []activities.Unit
		plan := activities.PlanInput{Ref: d.Ref, From: d.Next, Limit: planSize}
		if err := quickly(ctx, d.Ref, fmt.Sprintf("Transactions from %d", d.Next), steps.Plan, plan).Get(ctx, &units); err != nil {
			return err
		}
		for _, unit := range units {
			if err := workflow.Await(ctx, func() bool { return w.load < windowSize }); err != nil {
				return err
			}
			d.startChild(ctx, w, activities.UnitInput{Ref: d.Ref, Unit: unit})
			d.Next = unit.First + unit.Count
		}
		started += len(units)
		more = len(units) > 0 && d.Next <= d.Actual
	}
	if err := workflow.Await(ctx, func() bool { return w.load == 0 }); err != nil || !more {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, Document, d.DocumentInput)
}

func (d *documentRun) startChild(ctx workflow.Context, w *window, in activities.UnitInput) {
	// Children outlive a parent that is cancelled, reset or continued as new, and report through the ledger.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	child := ChildOf(in)
	future := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: child.ID, StaticSummary: child.Summary, TypedSearchAttributes: in.Attributes(in.Unit.Key),
		WorkflowTaskTimeout: in.TaskTimeout(), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
	}), child.Workflow, in)
	weight := 1
	if !in.Small() {
		weight = largeWeight
	}
	w.load += weight
	w.weights[in.Unit.First] = weight
	workflow.Go(ctx, func(ctx workflow.Context) {
		// Any other error, such as an id that a child from before a reset still has, is for the ledger to settle.
		var counts activities.Counts
		if failure, ok := errors.AsType[*temporal.ApplicationError](future.Get(ctx, &counts)); ok && failure.HasDetails() {
			_ = failure.Details(&counts)
		}
		d.Finished.Add(counts)
		w.leave(in.Unit.First)
	})
}

// watch keeps the live counts fresh, and empties a window that has stood still for too long.
func (d *documentRun) watch(ctx workflow.Context, w *window) {
	for still := time.Duration(0); workflow.Await(ctx, func() bool { return w.load > 0 }) == nil; {
		w.moved = false
		if pause(ctx, showEvery, "Refresh the counts in the memo") != nil || d.show(ctx, d.progress(running)) != nil {
			return
		}
		still += showEvery
		if w.moved {
			still = 0
		} else if still >= patience {
			clear(w.weights)
			w.load = 0
			still = 0
		}
	}
}
