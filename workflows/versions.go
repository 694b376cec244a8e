package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// The changes to the order of a workflow's commands. A run whose history has passed the place of a change without it
// keeps the earlier behaviour until it ends or continues as new. Each is looked up as late as possible, because the
// lookup adds two events to history, which most runs then never pay for.
const (
	// changeCountWakes made the settler continue as new before it has too many signals.
	changeCountWakes = "count-wakes"
	// changeLeaveSteps made it do so also while it waits for a step.
	changeLeaveSteps = "leave-steps"
	// changeAskChildren made a Document ask about silent children, in place of forgetting them.
	changeAskChildren = "ask-children"
	// changeShowWait made a Document that waits say on its first page where it stands.
	changeShowWait = "show-wait"
	// changeShowEnd made a partial Document fail, and a cancelled one end as cancelled.
	changeShowEnd = "show-end"
	// changeGatherSends made a settler with many sends check the barrier once for all of them.
	changeGatherSends = "gather-sends"
)

// hasChange reports whether this run behaves as a change says. Every new run does.
func hasChange(ctx workflow.Context, change string) bool {
	return workflow.GetVersion(ctx, change, workflow.DefaultVersion, 1) == 1
}

// forgetfulWindow is the state of a window in a run without changeAskChildren.
type forgetfulWindow struct {
	// moved says that a child has ended or signalled since the present refresh timer was started.
	moved bool
	still time.Duration
}

// forgetIfStill is what such a run does after each refresh: it empties a window that has not moved for ten seconds.
func (w *window) forgetIfStill() {
	w.old.still += refreshEvery
	if w.old.moved {
		w.old.still = 0
	}
	if w.old.still >= 10*time.Second {
		w.children = nil
		w.load = 0
		w.old.still = 0
	}
}
