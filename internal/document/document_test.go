package document

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

func engineOn(t *testing.T, s store.Store) *Engine {
	e := NewEngine(Options{Store: s, Environment: func(string) (string, bool) { return "", false }, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

func newStore(t *testing.T) store.Store {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

func flowNamed(t *testing.T, e *Engine, name string) *Flow {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf("name: %s\nread: {format: xml, transaction: /a/t}\nmap: {h: /a/h, t: .}\ntargets: {out: {dir: %q, format: json}}", name, t.TempDir())
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.OpenFlow(path, ToHandOver)
	require.NoError(t, err)
	return f
}

// handedOver submits two transactions under a flow of their own, and returns the document as the worker has it.
func handedOver(t *testing.T, worker *Engine, name string) *Document {
	starter := engineOn(t, worker.Store)
	d, _, err := starter.Submit(t.Context(), Submission{Flow: flowNamed(t, starter, name), Name: "a.xml", Content: strings.NewReader("<a><t>1</t><t>2</t><h>x</h></a>")})
	require.NoError(t, err)
	d, err = worker.Document(t.Context(), d.ID)
	require.NoError(t, err)
	require.NoError(t, d.Split(t.Context(), nil))
	return d
}

func TestAnIndexThatThisReleaseCannotReadIsMadeAgain(t *testing.T) {
	s := newStore(t)
	d := handedOver(t, engineOn(t, s), "feed")
	require.NoError(t, s.Delete(t.Context(), indexFolder(d.Payloads, d.Revision)))

	d, err := engineOn(t, s).Document(t.Context(), d.ID)
	require.NoError(t, err)
	a, err := d.Rehearse(t.Context(), 2)
	require.NoError(t, err)
	require.Equal(t, ledger.Counts{Pending: 2}, a.Counts)
	require.JSONEq(t, `{"h":"x","t":"2"}`, a.Messages[1].Body)
}

func TestADocumentThatNowSplitsDifferentlyGoesNoFurther(t *testing.T) {
	s := newStore(t)
	d := handedOver(t, engineOn(t, s), "feed")
	require.NoError(t, s.Delete(t.Context(), d.mark(markSummary)))
	require.NoError(t, putMark(t.Context(), d, pipeline.Summary{Actual: 1}, markSummary))

	d, err := engineOn(t, s).Document(t.Context(), d.ID)
	require.NoError(t, err)
	_, err = d.reader(t.Context(), 1)
	require.ErrorContains(t, err, "was split into 1 transactions, and this release reads 2")
}

func TestAWorkerForgetsFlowsThatHaveLongBeenIdle(t *testing.T) {
	worker := engineOn(t, newStore(t))
	old := handedOver(t, worker, "old")
	inUse := handedOver(t, worker, "in-use")
	for _, f := range worker.flows {
		f.used = f.used.Add(-2 * idleFlow)
	}
	_, err := inUse.CurrentFlow(t.Context())
	require.NoError(t, err)

	handedOver(t, worker, "new")
	require.Len(t, worker.flows, 2)
	require.NotContains(t, worker.flows, old.Revision.Hash)
	_, err = old.CurrentFlow(t.Context())
	require.NoError(t, err)
}

func TestAnArrivalThatIsRepeatedAfterAnotherMakesNoNewDocument(t *testing.T) {
	e := engineOn(t, newStore(t))
	f := flowNamed(t, e, "feed")
	var occurrences []int
	for _, origin := range []string{"a", "b", "a", "b", "c"} {
		d, _, err := e.Submit(t.Context(), Submission{Flow: f, Content: strings.NewReader("<a/>"), Origin: origin, Again: true})
		require.NoError(t, err)
		occurrences = append(occurrences, d.Occurrence)
	}
	require.Equal(t, []int{1, 2, 1, 2, 3}, occurrences)
}
