package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// refreshEvery is how often the counts in the web UI are refreshed while children come and go.
	refreshEvery = 2 * time.Second
	// maxStalledDelay is the longest time between two looks at a stalled window.
	maxStalledDelay = time.Minute
)

// releaseWaitingChildren frees the place of each child that says that it is waiting for a target.
func releaseWaitingChildren(ctx workflow.Context, w *window) {
	signals := workflow.GetSignalChannel(ctx, waitingSignal)
	for {
		var first int64
		signals.Receive(ctx, &first)
		w.leave(ctx, first)
	}
}

// watch refreshes the live counts and asks about silent children, whenever the window has any children.
func (d *documentRun) watch(ctx workflow.Context, w *window) error {
	for {
		if err := workflow.Await(ctx, w.isOccupied); err != nil {
			return err
		}
		w.old.moved = false
		if err := sleep(ctx, refreshEvery, label(d.progress(running))); err != nil {
			return err
		}
		if err := d.show(ctx, d.progress(running)); err != nil {
			return err
		}
		if !hasChange(ctx, changeAskChildren) {
			w.forgetIfStill()
			continue
		}
		if err := d.askAboutSilentChildren(ctx, w); err != nil {
			return err
		}
		if err := restWhileStalled(ctx, w); err != nil {
			return err
		}
	}
}

// askAboutSilentChildren frees the places of children that have left without this run hearing of it. A reset can lose
// a child's result, and the children of an earlier run report to nobody.
func (d *documentRun) askAboutSilentChildren(ctx workflow.Context, w *window) error {
	silent := w.silent(ctx)
	if len(silent) == 0 {
		return nil
	}
	in := activities.ChildrenInput{Ref: d.Ref}
	for _, child := range silent {
		in.IDs = append(in.IDs, child.ID)
	}
	var busy []string
	if err := activity(ctx, d.Ref, "Which children are still at work?", steps.BusyChildren, in).Get(ctx, &busy); err != nil {
		return err
	}
	for _, child := range silent {
		if slices.Contains(busy, child.ID) {
			child.seen = workflow.Now(ctx)
		} else {
			w.leave(ctx, child.First)
		}
	}
	return nil
}

// restWhileStalled notes whether the window is stalled. If so, it waits for a change, and longer each time, so that a
// document that is held for days adds little to history.
func restWhileStalled(ctx workflow.Context, w *window) error {
	quiet := workflow.Now(ctx).Sub(w.changed)
	if quiet < stallAfter {
		return nil
	}
	w.stalled = true
	_, err := workflow.AwaitWithTimeout(ctx, min(quiet, maxStalledDelay), func() bool { return !w.stalled })
	return err
}
