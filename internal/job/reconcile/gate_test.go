package reconcile_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
)

func TestTheGateDecidesEachChangeAndAddsTheDeletes(t *testing.T) {
	var up atomic.Bool
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `[{"sku":"same","n":"1"},{"sku":"changed","n":"1"},{"sku":"gone","n":"1"}]`)
	}))
	defer service.Close()
	s := enginetest.New(t)
	f := s.Flow(fmt.Sprintf(`name: products
read: {format: csv, key: sku}
reconcile: {http: {url: %q}, key: sku, deletes: true, max_deletes: 0, retry: {attempts: 1}}
targets: {out: {dir: "${OUT}", name: "{change}-{key}", format: json}}`, service.URL))
	d := s.Submit(f, "sku,n\nsame,1\nchanged,2\nnew,1\ntwice,1\ntwice,2\n")
	require.Equal(t, "listing-1", s.Admit(d).Hold.String())
	require.NoError(t, d.Release(t.Context()))
	up.Store(true)
	require.Equal(t, reconcile.HoldDeletes.Once(), s.Admit(d).Hold)
	require.NoError(t, d.Release(t.Context()))

	require.Equal(t, ledger.Counts{Sent: 3, Skipped: 1, Invalid: 2}, s.Run(d).Counts)
	require.ElementsMatch(t, []string{"update-changed", "insert-new", "delete-gone"}, slices.Collect(maps.Keys(s.Files("out"))))

	// The record of the findings can be made again.
	require.NoError(t, s.Store.Delete(t.Context(), d.FlagName(document.FlagFindings)))
	require.EqualValues(t, 6, s.Status(d).Actual)
}

func TestJoinedPacksSendWhatSeparatePacksDo(t *testing.T) {
	var file, listing strings.Builder
	file.WriteString("sku,n,note\n")
	listing.WriteString(`[{"sku":"gone","n":"1"}`)
	note := strings.Repeat("x", 200)
	for i := range 4000 {
		fmt.Fprintf(&file, "s%d,%d,%s\n", i%3999, min(i%1000, 1), note)
		if i%1500 != 7 && i < 3999 {
			fmt.Fprintf(&listing, `,{"sku":"s%d","n":"1"}`, i)
		}
	}
	url := replying(t, listing.String()+"]")
	run := func(joins bool) (units int, counts ledger.Counts, files map[string]string) {
		s := enginetest.New(t)
		d := s.Submit(s.Flow(fmt.Sprintf(`name: products
read: {format: csv, key: sku}
map: {sku: sku, n: n}
reconcile: {http: {url: %q}, key: sku, deletes: true}
targets: {out: {dir: "${OUT}", name: "{change}-{key}-{number}", format: json}}`, url)), file.String())
		if !joins {
			d.PackLimit = 0 // as in a document of the first release
		}
		counts = s.Run(d).Counts
		return len(s.UnitsOf(d)), counts, s.Files("out")
	}
	separate, wantCounts, wantFiles := run(false)
	joined, counts, files := run(true)
	require.Equal(t, []int{5, 2}, []int{separate, joined})
	require.Equal(t, ledger.Counts{Sent: 7, Skipped: 3992, Invalid: 2}, wantCounts)
	require.Equal(t, wantCounts, counts)
	require.Equal(t, wantFiles, files)
}
