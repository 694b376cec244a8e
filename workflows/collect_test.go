package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/activities"
)

func TestCollectWaitsUntilItsSourceIsQuiet(t *testing.T) {
	e := newTestEnv(t)
	var untilQuiet time.Duration
	standIn(e, "Assemble", func(string) activities.Attempted { return activities.Attempted{Wait: untilQuiet} })
	e.at(time.Minute, func() {
		untilQuiet = 10 * time.Minute
		e.SignalWorkflow(PieceSignal, nil)
	})
	e.at(2*time.Minute, func() {
		untilQuiet = 0
		e.SignalWorkflow(PieceSignal, nil) // It changes nothing, since an attempt is due anyway.
	})
	e.at(time.Hour, func() { e.SignalWorkflow(LookSignal, nil) })
	e.at(30*time.Hour, func() {
		e.SetCurrentHistoryLength(maxCollectHistory + 1)
		e.SignalWorkflow(PieceSignal, nil)
	})
	e.ExecuteWorkflow(Collect, "flow")
	require.Equal(t, []time.Duration{0, time.Minute, 11 * time.Minute, time.Hour, time.Hour + idleDelay}, e.times("Assemble"))
	require.Equal(t, "flow", continuedWith[string](e))
}
