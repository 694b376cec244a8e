package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// A child starts only while the weights in the window add up to less than windowSize. A small child weighs 1, so the
	// window holds 64 small children or 8 large ones.
	windowSize  = 64
	largeWeight = 8

	// askEvery is how long a child may be silent before Temporal is asked about it.
	askEvery = 10 * time.Second
	// startTimeout is the same for a child whose start Temporal has yet to confirm, which takes a busy server a while.
	startTimeout = time.Minute
	// stallAfter is how long no child has to enter or leave for the window to count as stalled.
	stallAfter = 10 * time.Second
)

// window bounds the children of a document that are at work: those that are mapping, which takes memory and CPU, or
// have just begun to send. A child keeps its place for however long that takes, also over continue-as-new. It leaves
// when it ends, or when it has been sending for sendInWindow.
//
// So the children that wait for a target are not bounded here. That is on purpose: they would otherwise fill the
// window, and one target that is down would hold up all others. They hold no memory between tries, and the target's
// concurrency bounds their sends. A reset begins with the window of the point that it goes back to, and does not count
// children that the earlier run has started since.
type window struct {
	children []*windowChild
	// load is the sum of the children's weights.
	load int
	// changed is when a child last entered or left. The watcher sets stalled once that is stallAfter ago.
	changed time.Time
	stalled bool

	old forgetfulWindow
}

// WindowPlace is a child's place in the window of its Document.
type WindowPlace struct {
	// ID is the child's workflow id, and First the number of its first transaction.
	ID     string
	First  int64
	Weight int
}

type windowChild struct {
	WindowPlace
	// start is ready once Temporal has started the child. It is nil for a child of an earlier run.
	start workflow.Future
	// seen is when the child was last known to need its place.
	seen time.Time
}

func (c *windowChild) hasStarted() bool { return c.start == nil || c.start.IsReady() }

// newWindow returns a window with the places that the run before has passed on.
func newWindow(ctx workflow.Context, places []WindowPlace) *window {
	w := &window{}
	for _, place := range places {
		w.enter(ctx, place, nil)
	}
	return w
}

func weightOf(in activities.UnitInput) int {
	if in.Small() {
		return 1
	}
	return largeWeight
}

func (w *window) hasRoom() bool    { return w.load < windowSize }
func (w *window) isOccupied() bool { return w.load > 0 }

func (w *window) enter(ctx workflow.Context, place WindowPlace, start workflow.Future) {
	w.children = append(w.children, &windowChild{WindowPlace: place, start: start, seen: workflow.Now(ctx)})
	w.load += place.Weight
	w.noteChange(ctx)
}

// leave frees the place of the child whose first transaction is given, if it still has one.
func (w *window) leave(ctx workflow.Context, first int64) {
	w.old.moved = true
	i := slices.IndexFunc(w.children, func(c *windowChild) bool { return c.First == first })
	if i < 0 {
		return
	}
	w.load -= w.children[i].Weight
	w.children = slices.Delete(w.children, i, i+1)
	w.noteChange(ctx)
}

func (w *window) noteChange(ctx workflow.Context) {
	w.changed = workflow.Now(ctx)
	w.stalled = false
}

// silent returns the children that Temporal should be asked about.
func (w *window) silent(ctx workflow.Context) []*windowChild {
	var silent []*windowChild
	for _, child := range w.children {
		quiet := workflow.Now(ctx).Sub(child.seen)
		if quiet >= startTimeout || quiet >= askEvery && child.hasStarted() {
			silent = append(silent, child)
		}
	}
	return silent
}

// canPassOn reports whether the run may stop waiting for the children that are left, so that a slow one does not hold
// up the rest of the document. Temporal drops a child that it has not started by the time that its parent's run ends.
func (w *window) canPassOn() bool {
	return w.stalled && !slices.ContainsFunc(w.children, func(c *windowChild) bool { return !c.hasStarted() })
}

// places returns what the next run needs to go on with this window.
func (w *window) places() []WindowPlace {
	var places []WindowPlace
	for _, child := range w.children {
		places = append(places, child.WindowPlace)
	}
	return places
}
