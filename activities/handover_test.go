package activities

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
)

// rivalry is what comes between two of a child's calls to the store.
type rivalry struct {
	// do is given another worker, or else the child's own.
	do func(w *testWorker) error
	// halts says that the message need not arrive, and must not unless it was on its way.
	halts bool
}

var rivalries = map[string]rivalry{
	"zombie": {do: func(w *testWorker) error { return w.child(firstRun) }},
	"zombie in Send": {do: func(w *testWorker) error {
		_, err := call(w, firstRun, w.send, SendInput{UnitInput: w.in, Route: Route{Output: ledger.Output{Kind: ledger.Target}}})
		return err
	}},
	"reset": {do: func(w *testWorker) error { return w.child(w.reset()) }},
	"reset to the end": {do: func(w *testWorker) error {
		run := w.reset()
		result, err := call(w, run, w.Report, w.in)
		return cmp.Or(err, w.sendAll(run, result))
	}},
	"replay under a corrected flow": {do: func(w *testWorker) error {
		if err := w.Engine.Replay.Correct(w.T.Context(), w.document, w.corrected); err != nil {
			return err
		}
		if _, _, err := w.Engine.Replay.Reopen(w.T.Context(), w.document, nil); err != nil {
			return err
		}
		return w.child(w.reset())
	}},
	"pause":  {halts: true, do: func(w *testWorker) error { return w.document.Pause(w.T.Context()) }},
	"cancel": {halts: true, do: func(w *testWorker) error { return w.document.Cancel(w.T.Context()) }},
	"stop": {halts: true, do: func(w *testWorker) error {
		_, err := call(w, firstRun, w.Stop, w.in)
		return err
	}},
}

var everyPoint = flag.Bool("every-point", false, "freeze the child before each of its calls, which takes a minute")

// fewestCalls is the least number of calls to the store that a child makes.
const fewestCalls = 9

// A child acts on listings that are old, and on its memory of what it wrote. So it is frozen before one of its calls
// to the store, while something else happens to its transaction, and then goes on as if nothing had.
func TestNothingThatComesBetweenAChildsStepsLosesOrDoublesItsMessage(t *testing.T) {
	var cases sync.WaitGroup
	defer cases.Wait()
	count := 0
	for _, name := range slices.Sorted(maps.Keys(rivalries)) {
		for _, kind := range []receiverKind{takesRequests, refusesOnce, takesFiles} {
			for _, sameWorker := range []bool{false, true} {
				check := func(point int) (reached bool) {
					t.Run(fmt.Sprintf("%s/%s/same worker %v/call %d", name, kind, sameWorker, point), func(t *testing.T) {
						reached = checkRivalry(t, rivalries[name], kind, sameWorker, point)
					})
					return reached
				}
				// The step of 4 spreads each rival's six cases over the calls.
				sample := 4 * count % fewestCalls
				count++
				// The cases mostly wait, so they all run at once.
				cases.Go(func() {
					if !*everyPoint {
						assert.True(t, check(sample), "the child makes call %d", sample)
						return
					}
					for point := 0; check(point); {
						point++
					}
				})
			}
		}
	}
}

// checkRivalry reports whether the child made as many calls as it takes to reach the point.
func checkRivalry(t *testing.T, rival rivalry, kind receiverKind, sameWorker bool, point int) bool {
	scene := newScene(t, kind)
	frozen := scene.newWorker()
	other := frozen
	if !sameWorker {
		other = scene.newWorker()
	}
	came := frozen.freezeAt(point, func() error { return rival.do(other) })
	require.NoError(t, unlessHalted(frozen.child(firstRun)))
	frozen.store.thaw()
	if !came.reached {
		require.Len(t, scene.taken(), map[receiverKind]int{takesRequests: 1, takesFiles: 1}[kind])
		return false
	}
	require.NoError(t, unlessHalted(<-came.result))

	taken := scene.taken()
	status := scene.Status(scene.document)
	require.Equal(t, len(taken) > 0, status.Sent == 1, "the ledger and the receiver agree")
	switch {
	case rival.halts && came.whileFrozen && !came.begun:
		require.Empty(t, taken)
	case !rival.halts && kind != refusesOnce:
		require.NotEmpty(t, taken)
	case !rival.halts:
		require.Zero(t, status.Pending, "nothing is left open without a workflow")
	}

	// Whatever has happened, a replay then sends just what is missing.
	last := scene.newWorker()
	if status.Paused {
		require.NoError(t, last.document.Resume(t.Context()))
	}
	scene.stopRefusing()
	require.NoError(t, last.child(last.reset()))
	if len(taken) > 0 || status.Ended() {
		require.Equal(t, taken, scene.taken())
	} else {
		require.Len(t, scene.taken(), 1)
	}
	if len(taken) > 1 {
		require.True(t, kind != takesFiles && (came.inFlight || !came.whileFrozen), "only a request in flight is repeated")
		require.Equal(t, []string{taken[0], taken[0]}, taken, "a repeat has the same key and bytes")
	}
	return true
}

func unlessHalted(err error) error {
	if errors.Is(err, errHalted) {
		return nil
	}
	return err
}
