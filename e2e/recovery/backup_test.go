package recovery_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestADocumentThatWasUnfinishedInABackupComesBackHeld(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target, run, document := halfSent(t, fanout)
		w.Starter(0, "backup", "backup")
		require.Contains(t, w.Starter(1, "backup", "backup").Stderr(), "not empty")
		require.Contains(t, w.Starter(1, "backup", "data/store/in").Stderr(), "inside the store")
		target.Always(world.Reply{})
		run.Wait(0)
		require.Contains(t, w.Starter(1, "restore", "backup").Stderr(), "is not empty")

		// The database stays, with workflows that have finished.
		require.NoError(t, os.RemoveAll(w.Path("data/store")))
		require.Contains(t, w.Starter(0, "restore", "backup").Stderr(), "starter release "+document)
		status := w.Starter(3, "status", document, "--json")
		require.Equal(t, "held", status.Ack().Status)
		require.Equal(t, int64(3), status.Ack().Sent)
		require.Contains(t, status.Ack().Reason, "same idempotency keys")
		require.NotContains(t, status.Stderr(), "Nothing was sent")
		if fanout == "each" {
			w.Worker()
			require.Equal(t, 1, awaitRevision(w, document, 1).Revision)
		}
		require.Len(t, target.Taken(), 6)

		require.Equal(t, int64(6), w.Ack(0, "release", document).Sent)
		require.ElementsMatch(t, []string{"/4", "/5", "/6"}, paths(target.Taken()[6:]))
		bodies := map[string]string{}
		for _, r := range target.Taken()[:6] {
			bodies[r.Key] = r.Body
		}
		for _, r := range target.Taken()[6:] {
			require.Equal(t, bodies[r.Key], r.Body)
		}
	})
}

func TestARestoredStoreKnowsItsDuplicatesAndStartsWhatHadNotBegun(t *testing.T) {
	t.Parallel()
	w, target := web(t, 2, "")
	w.Ack(0, "run", "flow.yaml", "batch.xml")
	w.Statements("later.xml", sample.Statements{Count: 3})
	later := w.Ack(0, "run", "flow.yaml", "later.xml", "--detach").Document
	w.Starter(0, "backup", "backup")

	w = w.With("TRANCHE_DATA", w.Path("new"))
	require.Contains(t, w.Starter(1, "restore", "elsewhere").Stderr(), "not a backup")
	w.Starter(0, "restore", "backup")
	require.True(t, w.Ack(0, "run", "flow.yaml", "batch.xml").Duplicate)
	require.Equal(t, "held", w.Ack(3, "run", "flow.yaml", "later.xml").Status)
	require.Len(t, target.Requests(), 2)
	require.Equal(t, int64(3), w.Ack(0, "release", later).Sent)
	require.Len(t, target.Requests(), 5)
}
