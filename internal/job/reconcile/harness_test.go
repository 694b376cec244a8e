package reconcile_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/catalog"
)

const (
	plainMap = "{sku: sku, v: v}"
	byNumber = "items: data, pages: {number: pageNumber, first: 0, size: pageSize}"
)

func openFlow(t testing.TB, url, fields, settings string) (*flow.Flow, error) {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := "name: test\nread: {format: csv, key: sku}\ntargets: {out: {dir: out, format: json}}\n" +
		fmt.Sprintf("reconcile: {http: {url: '%s/products'}, key: sku, retry: {attempts: 3, delay: 1ms}, %s}\n", url, settings)
	if fields != "" {
		text += "map: " + fields + "\n"
	}
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return flow.Open(path, os.LookupEnv)
}

// outcome is all that a comparison gives.
type outcome struct {
	reconcile.Result
	changes []ledger.Change
	deletes []string
}

// compare maps rows of the columns sku and v, and compares them with a service's listing.
func compare(t testing.TB, url, fields, settings string, rows ...[2]string) (o outcome, err error) {
	t.Helper()
	f, err := openFlow(t, url, fields, settings)
	require.NoError(t, err)
	return compareUnder(t, f, rows...)
}

func compareUnder(t testing.TB, f *flow.Flow, rows ...[2]string) (o outcome, err error) {
	t.Helper()
	program, err := mapping.Compile(f, nil)
	require.NoError(t, err)
	c, err := reconcile.New(f, int64(len(rows)))
	require.NoError(t, err)
	defer func() { require.NoError(t, c.Close()) }()

	taker := c.Rows()
	run := program.NewRun()
	tree := record.New()
	name := record.Column("row")
	sku := record.Column("sku")
	v := record.Column("v")
	for i, cells := range rows {
		tree.Reset()
		id := tree.Open(name, record.Object, 0)
		tree.Value(sku, record.Text, []byte(cells[0]), 0)
		tree.Value(v, record.Text, []byte(cells[1]), 0)
		tree.Close()
		run.Begin(mapping.Input{Tree: tree, Transaction: id})
		row := reconcile.Row{Number: int64(i + 1), Key: []byte(cells[0])}
		row.Tree, row.Record = run.Canonical()
		row.Invalid = len(run.End()) > 0
		if err := taker.Add(row); err != nil {
			return o, err
		}
	}
	require.NoError(t, taker.Flush())
	o.Result, err = c.Compare(t.Context(), &flow.Variables{}, func(int64) error { return nil })
	if err != nil {
		return o, err
	}
	var changes bytes.Buffer
	require.NoError(t, c.WriteChanges(&changes))
	for _, change := range changes.Bytes() {
		o.changes = append(o.changes, ledger.Change(change))
	}
	require.NoError(t, c.EachDelete(func(key []byte) error {
		o.deletes = append(o.deletes, string(key))
		return nil
	}))
	slices.Sort(o.deletes)
	return o, nil
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func replying(t testing.TB, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

// stocked returns a catalog, and rows that equal its records.
func stocked(t testing.TB, count int, options catalog.Options) (c *catalog.Catalog, rows [][2]string) {
	c = catalog.New(t, options)
	for i := range count {
		key := fmt.Sprintf("K%03d", i)
		c.Set(key, fmt.Sprintf(`{"id": %d, "sku": %q, "v": "x"}`, i, key))
		rows = append(rows, [2]string{key, "x"})
	}
	return c, rows
}

func requireStopped(t *testing.T, err error, reason string) {
	t.Helper()
	require.ErrorAs(t, err, new(*reconcile.Stopped))
	require.ErrorContains(t, err, reason)
}
