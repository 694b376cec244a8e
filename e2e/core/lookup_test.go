package core_test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

func TestACustomLookupOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	starter := filepath.Join(t.TempDir(), "lookupstarter")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", starter, "./testdata/lookupstarter").CombinedOutput()
	require.NoError(t, err, string(out))

	directory := w.Target("DIRECTORY_URL")
	directory.Always(world.Reply{Status: http.StatusServiceUnavailable})
	w.Write("flow.yaml", `name: invoices
read: {transaction: /all/tx}
fanout: packed
lookups: {suppliers: {directory: {url: "${DIRECTORY_URL}"}}}
map: {supplier: {expr: 'lookup("suppliers", value("."))', required: true}}
targets: {books: {dir: out, per: document, format: jsonl}}`)
	w.Write("in.xml", "<all><tx>acme</tx><tx>unknown</tx><tx>bolt</tx><tx>acme</tx></all>")
	run := w.Start(starter, "run", "flow.yaml", "in.xml", "--json")

	w.Await("a second try", func() bool { return len(directory.Requests()) >= 2 })
	document := w.Documents()[0]
	w.Await("the status to name the outage", func() bool {
		status := w.Starter(0, "status", document).Stdout()
		return strings.Contains(status, "lookup suppliers cannot be asked: it answers 503")
	})
	require.Equal(t, ledger.Counts{Pending: 4}, w.Status(document).Counts)
	require.Empty(t, w.Files("out"))

	directory.Always(world.Reply{})
	require.Equal(t, ledger.Counts{Sent: 3, Invalid: 1}, run.Wait(3).Ack().Counts)
	require.Equal(t, `{"supplier":"ACME"}`+"\n"+`{"supplier":"BOLT"}`+"\n"+`{"supplier":"ACME"}`+"\n", w.Only("out"))
	require.Len(t, directory.Taken(), 1)
	require.Equal(t, "acme bolt unknown", directory.Taken()[0].Body)
}
