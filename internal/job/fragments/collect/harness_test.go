package collect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

const counted = `  expect:
    count: /StatementBatch/Trailer/Count
    totals: [{of: StatementSummary/TotalAmount, equals: /StatementBatch/Trailer/Total}]
`

// worker is one process's view of a store.
type worker struct {
	*collect.Pool
	t        *testing.T
	store    *crashing
	dir      string
	settings [2]string
}

// newWorker takes the flow's fragments settings, and more keys of read.
func newWorker(t *testing.T, fragments, read string) *worker {
	return (&worker{t: t, dir: t.TempDir(), settings: [2]string{fragments, read}}).another()
}

// another is a further process on the same store. Each submission makes a document unless its origin is known, so a
// repeat cannot hide as a duplicate.
func (w *worker) another() *worker {
	other := *w
	path := filepath.Join(w.dir, "flow.yaml")
	require.NoError(w.t, os.WriteFile(path, fmt.Appendf(nil, `name: test
source: {dir: in, fragments: {%s}}
targets: {out: {dir: out}}
read:
  transaction: /StatementBatch/Statement
  schema: %q
%s`, w.settings[0], filepath.Join(testkit.Root(), "examples", "statements", "statements.xsd"), w.settings[1]), 0o600))
	s, err := folder.Open(filepath.Join(w.dir, "store"))
	require.NoError(w.t, err)
	other.store = &crashing{Store: s}
	other.store.left.Store(1 << 30)
	e := engine.New(engine.Options{Store: other.store, Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler)})
	f, err := e.Flows.Open(path, flows.ToRun)
	require.NoError(w.t, err)
	other.Pool = &collect.Pool{Engine: e, Flow: f, Submit: func(ctx context.Context, j collect.Joined) (*document.Document, error) {
		d, _, err := e.Intake.Submit(ctx, intake.Submission{Flow: f, Name: j.Name, Content: j.Content, Origin: j.Origin, Payloads: j.Payloads, Again: true})
		return d, err
	}}
	return &other
}

func (w *worker) addNamed(name string, headers map[string]string, content string) string {
	arrival, err := w.Stage(w.t.Context(), name, headers, strings.NewReader(content))
	require.NoError(w.t, err)
	require.NoError(w.t, w.Add(w.t.Context(), arrival))
	return arrival.ID
}

func (w *worker) add(list ...string) (ids []string) {
	for _, content := range list {
		ids = append(ids, w.addNamed("", nil, content))
	}
	return ids
}

func (w *worker) attempt() *collect.Set {
	w.t.Helper()
	held, err := w.Attempt(w.t.Context())
	require.NoError(w.t, err)
	return held
}

// requireDocuments wants exactly these contents in the store, in any order.
func (w *worker) requireDocuments(want ...string) {
	w.t.Helper()
	ids, err := w.Engine.IDs(w.t.Context())
	require.NoError(w.t, err)
	var got []string
	for _, id := range ids {
		d, err := w.Engine.Document(w.t.Context(), id)
		require.NoError(w.t, err)
		input, err := d.OpenInput(w.t.Context())
		require.NoError(w.t, err)
		content, err := io.ReadAll(io.NewSectionReader(input, 0, input.Size()))
		require.NoError(w.t, errors.Join(err, input.Close()))
		got = append(got, string(content))
	}
	require.Len(w.t, got, len(want))
	require.ElementsMatch(w.t, want, got)
}

func (w *worker) count(folder string) int {
	names, err := w.store.Children(w.t.Context(), folder)
	require.NoError(w.t, err)
	return len(names)
}

func batch(t *testing.T, s sample.Statements) string {
	var xml bytes.Buffer
	require.NoError(t, s.Write(&xml, nil))
	return xml.String()
}

// cutAfter cuts after the next occurrence of each text in turn.
func cutAfter(doc string, texts ...string) (list []string) {
	for _, text := range texts {
		end := strings.Index(doc, text) + len(text)
		list = append(list, doc[:end])
		doc = doc[end:]
	}
	return append(list, doc)
}

// unlike are places at which no fragment can stand in for another. The first fragment is the same in every batch.
var unlike = []string{"<StatementBa", "</Buy", "</Statement>\n<Statement curr", "<TotalAm"}

// alike cuts four fragments of which the middle two can change places.
func alike(doc string) []string { return cutAfter(doc, "</Statement>", "</Statement>", "</Statement>") }

var errCrash = errors.New("the process is gone")

// crashing is a store that takes a number of changes, and none after.
type crashing struct {
	store.Store
	left atomic.Int64
	// reads counts the reads of fragments, each of which is a request to a remote store.
	reads atomic.Int64
}

type countedObject struct {
	store.Object
	reads *atomic.Int64
}

func (o countedObject) ReadAt(p []byte, offset int64) (int, error) {
	o.reads.Add(1)
	return o.Object.ReadAt(p, offset)
}

func (c *crashing) Open(ctx context.Context, name string) (store.Object, error) {
	object, err := c.Store.Open(ctx, name)
	if err == nil && strings.HasPrefix(name, "pieces/") {
		object = countedObject{object, &c.reads}
	}
	return object, err
}

func (c *crashing) unlessGone(change func() error) error {
	if c.left.Add(-1) < 0 {
		return errCrash
	}
	return change()
}

func (c *crashing) Create(ctx context.Context, name string) (w store.Writer, err error) {
	err = c.unlessGone(func() error { w, err = c.Store.Create(ctx, name); return err })
	return w, err
}

func (c *crashing) Replace(ctx context.Context, name string, data []byte) error {
	return c.unlessGone(func() error { return c.Store.Replace(ctx, name, data) })
}

func (c *crashing) Delete(ctx context.Context, name string) error {
	return c.unlessGone(func() error { return c.Store.Delete(ctx, name) })
}
