//go:build unix

package unattended

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/store/sealed"
	"example.com/tranche/internal/testkit/world"
)

func inputs(w *world.World) (contents []string) {
	files, err := folder.Open(w.Path("data/store"))
	require.NoError(w.T, err)
	stored := sealed.New(files, sealed.Options{Unsealed: true})
	for name := range w.Files("data/store/payloads") {
		if filepath.Base(name) != "input" {
			continue
		}
		content, err := stored.Read(w.T.Context(), "payloads/"+name)
		if !errors.Is(err, fs.ErrNotExist) { // A purge may be under way.
			require.NoError(w.T, err)
			contents = append(contents, string(content))
		}
	}
	return contents
}

func TestPurgedDocumentIsStillKnown(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", toBooks)
	w.Worker()
	before := w.Ack(0, "run", flow, w.Write("a.xml", batch("1", "2")))
	id := before.Document
	assert.Contains(t, w.Starter(0, "purge").Stdout(), "purged: 0.", "its keep is not over")
	assert.Contains(t, w.Starter(0, "purge", id).Stdout(), "purged: 1.")
	assert.Empty(t, w.Files("data/store/payloads"))

	assert.Equal(t, before, w.Status(id))
	duplicate := w.Ack(0, "run", flow, w.Write("b.xml", batch("1", "2")))
	assert.True(t, duplicate.Duplicate)
	assert.Equal(t, id, duplicate.Document)
	assert.Contains(t, w.Starter(0, "replay", id).Stderr(), "nothing to replay")
	assert.Contains(t, w.Starter(1, "replay", id, "--flow", flow).Stderr(), "is purged")

	temporal := w.Temporal()
	for _, workflow := range []string{id + "-settle", id + "-1-1", id} {
		require.NoError(t, temporal.Reset(workflow))
		require.NoError(t, temporal.GetWorkflow(t.Context(), workflow, "").Get(t.Context(), nil), workflow)
	}
	awaitSettled(w, 1)
	assert.Equal(t, before, w.Status(id))
	assert.Len(t, books.Requests(), 2)
	assert.Empty(t, w.Files("data/store/faults"))
}

func TestCleanUpLeavesWhatIsOpen(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	books.Answer(func(r world.Request) world.Reply {
		if r.Path == "/bad" {
			return world.Reply{Status: http.StatusBadRequest}
		}
		return world.Reply{}
	})
	flow := w.Write("test.yaml", "name: test\nread: {transaction: /all/one, key: id, expect: {count: /all/@n}}\nkeep: 1ms\n"+toBooks)
	counted := func(n, id string) string { return strings.Replace(batch(id), "<all", "<all n='"+n+"'", 1) }
	acks := w.Starter(1, "run", flow, "--json", w.Write("partial.xml", counted("1", "bad")), w.Write("held.xml", counted("2", "1")),
		w.Write("complete.xml", counted("1", "2")), w.Write("refused.xml", "<all")).Acks()
	partial := acks[0].Document
	held := acks[1].Document
	needed := []string{w.Read("partial.xml"), w.Read("held.xml")}

	// A command cleans up in passing.
	w.Await("the complete and the refused are purged", func() bool { w.Starter(3, "run", flow, "held.xml"); return len(inputs(w)) == 2 })
	assert.ElementsMatch(t, needed, inputs(w))
	assert.Contains(t, w.Starter(1, "purge", partial).Stderr(), "starter cancel "+partial)
	assert.Contains(t, w.Starter(1, "purge", held).Stderr(), "is held")

	for _, name := range []string{"payloads/OLD/input", "faults/old"} {
		long := time.Now().Add(-8 * 24 * time.Hour)
		require.NoError(t, os.Chtimes(w.Path(w.Write("data/store/"+name, "old")), long, long))
	}
	w.Write("data/store/payloads/NEW/input", "being stored")
	w.Write("data/store/faults/new", "new")
	k := w.Worker()
	books.Always(world.Reply{})
	assert.Equal(t, "complete", w.Ack(0, "replay", partial).Status)

	temporal := w.Temporal()
	// A late wake has the settler look once more, and meanwhile the document counts as open.
	temporal.AwaitWorkflows("ExecutionStatus = 'Running' AND Document = '"+partial+"'", 0)
	var schedule string
	w.Await("the clean-up is scheduled", func() bool {
		if listed, err := temporal.ScheduleClient().List(t.Context(), client.ScheduleListOptions{}); err == nil && listed.HasNext() {
			entry, err := listed.Next()
			require.NoError(t, err)
			schedule = entry.ID
		}
		return schedule != ""
	})
	require.NoError(t, temporal.ScheduleClient().GetHandle(t.Context(), schedule).Trigger(t.Context(), client.ScheduleTriggerOptions{}))
	k.AwaitStderr("the store is cleaned")
	assert.ElementsMatch(t, []string{needed[1], "being stored"}, inputs(w))
	assert.Equal(t, []string{"new"}, names(w, "data/store/faults"))
	assert.Equal(t, "complete", w.Ack(0, "release", held).Status)
}

func TestACancelledDocumentIsPurgedAfterItsKeep(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Target("BOOKS")
	flow := w.Write("test.yaml", "name: test\nread: {transaction: /all/one, expect: {count: /all/@n}}\nkeep: 1ms\n"+toBooks)
	held := w.Ack(3, "run", flow, w.Write("a.xml", `<all n="2"><one/></all>`)).Document
	require.Len(t, inputs(w), 1)
	w.Starter(world.AnyStatus, "cancel", held)
	w.Starter(0, "purge")
	assert.Empty(t, inputs(w))
	assert.Equal(t, "cancelled", w.Status(held).Status)
}
