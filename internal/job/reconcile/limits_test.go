package reconcile_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/job/reconcile"
)

func TestTheLimitOfFieldsIsOfTheWholeFile(t *testing.T) {
	f, err := openFlow(t, "http://127.0.0.1", "", "")
	require.NoError(t, err)
	// pack gives one reader a row with some columns.
	pack := func(c *reconcile.Comparison, from, to int) error {
		tree := record.New()
		id := tree.Open(record.Column("row"), record.Object, 0)
		for i := from; i < to; i++ {
			tree.Value(record.Column("c"+strconv.Itoa(i)), record.Text, []byte("x"), 0)
		}
		tree.Close()
		rows := c.Rows()
		if err := rows.Add(reconcile.Row{Number: 1, Key: []byte("A"), Tree: tree, Record: id}); err != nil {
			return err
		}
		return rows.Flush()
	}
	c, err := reconcile.New(f, 1)
	require.NoError(t, err)
	defer func() { require.NoError(t, c.Close()) }()
	requireStopped(t, pack(c, 0, 10_001), "more than 10000 different fields")
	require.NoError(t, pack(c, 0, 6000))
	require.NoError(t, pack(c, 4000, 10_000))
	requireStopped(t, pack(c, 10_000, 10_001), "more than 10000 different fields")
}

func TestTheLimitOfAPage(t *testing.T) {
	page := func(records int) string {
		items := make([]string, records)
		for i := range items {
			items[i] = fmt.Sprintf(`{"sku": "%01000d"}`, i)
		}
		return replying(t, "["+strings.Join(items, ",")+"]")
	}
	o, err := compare(t, page(8200), plainMap, "pages: {header: Link}")
	require.NoError(t, err)
	require.EqualValues(t, 8200, o.Listed)
	_, err = compare(t, page(8400), plainMap, "pages: {header: Link}")
	requireStopped(t, err, "past the limit of 8 MiB of keys")
}

func TestTheLimitOfAListedValue(t *testing.T) {
	picture := `{"picture": "` + strings.Repeat("x", 16<<20-100) + `", "sku": `
	o, err := compare(t, replying(t, "["+picture+"1},"+picture+"2}]"), plainMap, "")
	require.NoError(t, err)
	require.EqualValues(t, 2, o.Listed)

	var tries atomic.Int32
	_, err = compare(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		_, _ = io.WriteString(w, `[{"picture": "`+strings.Repeat("x", 17<<20)+`"}]`)
	}), plainMap, "")
	requireStopped(t, err, "larger than the limit of 16 MiB")
	require.EqualValues(t, 1, tries.Load())
}
