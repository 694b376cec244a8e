package recovery_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/world"
)

// crawl makes a target slow after its first requests, so that a test can step in.
func crawl(w *world.World, target *world.Target, fanout string) (run *world.Process, document string) {
	seen := 0
	target.Answer(func(world.Request) world.Reply {
		seen++
		if seen > 10 {
			return world.Reply{Delay: time.Second}
		}
		return world.Reply{}
	})
	run = w.Start("starter", "run", "flow.yaml", "batch.xml", "--json", "--fanout", fanout)
	w.Await("it is under way", func() bool { return len(target.Requests()) > 10 })
	return run, w.Documents()[0]
}

func TestPauseStopsSendingAndResumeGoesOn(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 100, "    concurrency: 2\n")
		run, document := crawl(w, target, fanout)
		paused := w.Ack(0, "pause", document)
		require.Equal(t, []string{"running", "paused"}, []string{paused.Status, paused.Reason})
		target.Always(world.Reply{})
		time.Sleep(1500 * time.Millisecond)
		require.Len(t, target.Requests(), int(paused.Sent))

		w.Ack(0, "resume", document)
		require.Equal(t, 1, run.Wait(0).Ack().Revision)
		requireEachOnce(t, target, 100)
	})
}

func TestCancelLeavesATrueAcknowledgement(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 400, "    concurrency: 2\n  file: {dir: out, per: document}\n")
		run, document := crawl(w, target, fanout)
		a := w.Ack(0, "cancel", document)
		require.Equal(t, "cancelled", a.Status)
		require.Equal(t, a.Counts, run.Wait(1).Ack().Counts)
		require.Zero(t, a.Pending)
		require.Len(t, target.Requests(), int(a.Targets["web"].Sent))
		require.Len(t, a.Errors, int(a.Failed))
		require.Len(t, w.Files("out"), min(1, int(a.Targets["file"].Sent)))
		require.Contains(t, w.Starter(1, "replay", document).Stderr(), "cancelled")
	})
}

func TestCancelInTemporalIsTheSame(t *testing.T) {
	t.Parallel()
	w, target := web(t, 100, "    concurrency: 2\n")
	run, document := crawl(w, target, "each")
	require.NoError(t, w.Temporal().CancelWorkflow(t.Context(), document, ""))
	a := run.Wait(1).Ack()
	require.Equal(t, "cancelled", a.Status)
	require.Len(t, target.Requests(), int(a.Sent))
}

func TestInterruptRepeatsNothingAndSaysHowToGoOn(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 60, "    concurrency: 4\n")
		run, document := crawl(w, target, fanout)
		require.NoError(t, run.Signal(os.Interrupt))
		require.Contains(t, run.Wait(1).Stderr(), "starter resume "+document)
		target.Always(world.Reply{})
		w.Ack(0, "resume", document)
		requireEachOnce(t, target, 60)
	})
}
