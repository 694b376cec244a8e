//go:build unix

package unattended

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/testkit/world"
)

func TestScheduleFollowsTheFlowFile(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", fromInbox+toBooks)
	drop(w, "inbox/a.xml", batch("1"), 1)
	k := startWorker(w, flow)
	awaitSettled(w, 1)
	temporal := w.Temporal()
	schedule := temporal.ScheduleClient().GetHandle(t.Context(), "tranche-poll-test")
	change := func(source, logged string) {
		before := strings.Count(k.Stderr(), logged)
		writeFlow(w, "test", source+toBooks)
		w.Await(logged, func() bool { return strings.Count(k.Stderr(), logged) > before })
	}

	change("source: {dir: inbox, cron: 'at two'}\n", "the old one stays")
	assert.Contains(t, k.Stderr(), "test.yaml:4")
	drop(w, "inbox/b.xml", batch("2"), 2)
	awaitSettled(w, 2)

	for _, zone := range []string{"Asia/Tokyo", "Europe/Berlin"} {
		change("source: {dir: inbox, settle: 100ms, cron: '0 2 29 2 *', timezone: "+zone+"}\n", "the flow has changed")
		place, err := time.LoadLocation(zone)
		require.NoError(t, err)
		w.Await("the schedule is in "+zone, func() bool {
			described, err := schedule.Describe(t.Context())
			return err == nil && described.Info.NextActionTimes[0].In(place).Format("01-02 15:04") == "02-29 02:00"
		})
	}
	temporal.AwaitWorkflows("WorkflowType = 'Poll' AND ExecutionStatus = 'Running'", 0)
	drop(w, "inbox/c.xml", batch("3"), 3)
	require.NoError(t, schedule.Trigger(t.Context(), client.ScheduleTriggerOptions{}))
	awaitSettled(w, 3)
	assert.Equal(t, []string{"1", "2", "3"}, keys(books))

	change("", "the flow has changed")
	w.Await("the schedule is gone", func() bool { _, err := schedule.Describe(t.Context()); return err != nil })
}

func TestMissedPollsDoNotPileUp(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Target("BOOKS")
	flow := writeFlow(w, "test", "source: {dir: inbox, settle: 100ms, cron: '* * * * * * *'}\n"+toBooks)
	w.Write("inbox/.keep", "")
	k := startWorker(w, flow)
	k.awaitPolls("test", "done", 1)
	k.stop()
	down := time.Now()
	time.Sleep(4 * time.Second)

	// This worker hosts the server, and does not serve the flow.
	w.Worker()
	temporal := w.Temporal()
	w.Await("runs are skipped", func() bool {
		described, err := temporal.ScheduleClient().GetHandle(t.Context(), "tranche-poll-test").Describe(t.Context())
		return err == nil && described.Info.NumActionsSkippedOverlap >= 4
	})
	temporal.AwaitWorkflows("WorkflowType = 'Poll' AND ExecutionStatus = 'Running'", 1)
	assert.LessOrEqual(t, len(temporal.Workflows("WorkflowType = 'Poll' AND StartTime > '"+down.Format(time.RFC3339Nano)+"'")), 1)

	drop(w, "inbox/a.xml", batch("1"), 1)
	w.Worker(flow)
	awaitSettled(w, 1)
}

func TestMonitoringAndGracefulStop(t *testing.T) {
	t.Parallel()
	w := world.New(t).With("TRANCHE_LOG_FORMAT", "json")
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", fromInbox+toBooks)
	books.Always(world.Reply{Delay: 300 * time.Millisecond})
	w.Write("inbox/.keep", "")
	k := startWorker(w, flow)
	assert.Contains(t, k.address("/readyz"), "127.0.0.1")
	for _, path := range []string{"/healthz", "/readyz"} {
		status, _ := k.get(path)
		assert.Equal(t, http.StatusOK, status, path)
	}
	w.Await("the SDK reports", func() bool { _, text := k.get("/metrics"); return strings.Contains(text, "temporal_request_total{") })

	stamp := w.Path("data/store/tranche-store")
	require.NoError(t, os.Rename(stamp, stamp+".away"))
	status, text := k.get("/readyz")
	assert.Equal(t, reply{http.StatusServiceUnavailable, "the store cannot be read\n"}, reply{status, text})
	require.NoError(t, os.Rename(stamp+".away", stamp))

	drop(w, "inbox/a.xml", batch("1", "2", "3"), 1)
	w.Await("a message is in flight", func() bool { return len(books.Requests()) > 0 })
	k.stop()
	for line := range strings.Lines(k.Stderr()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	drop(w, "inbox/b.xml", batch("4"), 2)
	startWorker(w, flow)
	awaitSettled(w, 2)
	assert.ElementsMatch(t, []string{"1", "2", "3", "4"}, keys(books), "what was in flight is recorded, and not repeated")
}
