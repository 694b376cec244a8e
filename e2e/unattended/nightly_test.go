//go:build unix

package unattended

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/testkit/world"
)

// nightly writes a reconcile flow whose receiver never lists anything.
func nightly(t *testing.T, w *world.World, more string) string {
	listing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"data": []}`) }))
	t.Cleanup(listing.Close)
	return writeFlow(w, "test", "reconcile: {http: {url: '"+listing.URL+"'}, items: data, key: id}\n"+toBooks+more)
}

func TestNightlyFile(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	startWorker(w, nightly(t, w, "source: {dir: inbox, settle: 100ms, cron: '0 2 29 2 *'}\n"+toAlerts))
	temporal := w.Temporal()
	nights := 0
	night := func() {
		nights++
		schedule := temporal.ScheduleClient().GetHandle(t.Context(), "tranche-poll-test")
		require.NoError(t, schedule.Trigger(t.Context(), client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL}))
		temporal.AwaitWorkflows("WorkflowType = 'Poll' AND ExecutionStatus = 'Completed'", nights)
	}
	night()
	night()
	assert.Contains(t, w.Only("alerts"), "no file has come")
	require.NoError(t, os.RemoveAll(w.Path("alerts")))

	// Each is settled before the next is taken, so none is superseded, and a poll ends only after the last.
	for place, id := range []string{"A", "B", "A"} {
		drop(w, fmt.Sprintf("inbox/%d.xml", place), batch(id), place)
	}
	night()
	assert.Equal(t, []string{"A", "B", "A"}, keys(books))
	assert.Empty(t, w.Files("data/store/open"))
	assert.Empty(t, w.Files("alerts"))

	night()
	assert.Contains(t, w.Only("alerts"), "no file has come", "a new incident")
}

func TestSupersededFailureIsPurged(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := nightly(t, w, "keep: 1ms\n")
	books.Always(world.Reply{Status: http.StatusBadRequest})
	monday := w.Ack(3, "run", flow, w.Write("monday.xml", batch("A"))).Document
	w.Starter(3, "run", flow, w.Write("tuesday.xml", batch("B")))
	w.Starter(0, "purge")
	assert.Equal(t, []string{batch("B")}, inputs(w))
	assert.Contains(t, w.Start("starter", "replay", monday).Wait(world.AnyStatus).Stderr(), "nothing to replay")
}
