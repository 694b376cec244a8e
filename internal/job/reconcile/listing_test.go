package reconcile_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/catalog"
)

var pagings = map[string]string{
	"number":      byNumber,
	"offset":      "items: data, pages: {offset: offset, size: pageSize}",
	"cursor":      "items: data, pages: {cursor: after, next: meta.after, size: pageSize}",
	"link":        "items: data, pages: {next: links/next}",
	"link header": "items: data, pages: {header: Link}",
}

func TestEveryPagingSeesAllOfACappedAndFailingListing(t *testing.T) {
	for name, settings := range pagings {
		for _, count := range []int{0, 3, 7, 8, 100} {
			c, rows := stocked(t, count, catalog.Options{Cap: 7, Failures: 0.3})
			o, err := compare(t, c.URL, plainMap, settings+", concurrency: 1", append(rows, [2]string{"new", ""})...)
			require.NoError(t, err, name)
			require.Equal(t, ledger.ChangeCounts{Insert: 1, Unchanged: int64(count)}, o.ChangeCounts, name)

			c, rows = stocked(t, count, catalog.Options{Cap: 7})
			o, err = compare(t, c.URL, plainMap, settings+", deletes: true", rows[count/2:]...)
			require.NoError(t, err, name)
			require.Equal(t, ledger.ChangeCounts{Delete: int64(count / 2), Unchanged: int64(count - count/2)}, o.ChangeCounts, name)
		}
	}
}

func TestAFailedPageIsRetriedAlone(t *testing.T) {
	c, rows := stocked(t, 20, catalog.Options{})
	var failures atomic.Int32
	c.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := r.URL.Query().Get("offset") == "10" && failures.Add(1) <= 2
		if fails {
			w.WriteHeader(http.StatusBadGateway)
		}
		return fails
	})
	o, err := compare(t, c.URL, plainMap, "items: data, concurrency: 1, pages: {offset: offset, size: pageSize, limit: 5}", rows...)
	require.NoError(t, err)
	require.EqualValues(t, 20, o.Unchanged)
	require.Equal(t, "0 10 10 10 15 20 5", strings.NewReplacer("offset=", "", "&pageSize=5", "").Replace(strings.Join(c.Pages(), " ")))
}

func TestAnUnpagedReplyThatBreaksOffIsReadAgain(t *testing.T) {
	var items []string
	for i := range 10_000 {
		items = append(items, fmt.Sprintf(`{"sku": %d}`, i))
	}
	var tries atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "["+strings.Join(items, ","))
		if tries.Add(1) > 1 {
			_, _ = io.WriteString(w, "]")
		}
	})
	o, err := compare(t, url, plainMap, "", [2]string{"1", ""})
	require.NoError(t, err)
	require.EqualValues(t, 10_000, o.Listed)
}

func TestAListingThatShifts(t *testing.T) {
	for _, name := range []string{"number", "offset", "link"} {
		for _, removal := range []bool{true, false} {
			c, rows := stocked(t, 30, catalog.Options{Cap: 5})
			var shifts, allowed atomic.Int32
			c.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				query := r.URL.Query()
				if query.Get("pageNumber") != "4" && query.Get("offset") != "20" || shifts.Load() == allowed.Load() {
					return false
				}
				if key := fmt.Sprintf("K%03d", shifts.Add(1)); removal {
					c.Set(key, "")
				} else {
					c.Set(key+"a", `{"sku": "`+key+`a"}`)
				}
				return false
			})
			allowed.Store(1)
			o, err := compare(t, c.URL, plainMap, pagings[name]+", concurrency: 1", rows[10:]...)
			require.NoError(t, err, name)
			require.Equal(t, ledger.ChangeCounts{Unchanged: 20}, o.ChangeCounts, "%s: a record that slipped by is no insert", name)

			allowed.Store(9)
			_, err = compare(t, c.URL, plainMap, pagings[name]+", concurrency: 1, deletes: true", rows[10:]...)
			requireStopped(t, err, "never held still")
		}
	}
}

// numbered lists 25 records, from wherever start says that a page begins.
func numbered(t *testing.T, start func(page, size int) (from, status int)) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("p"))
		size, _ := strconv.Atoi(r.URL.Query().Get("n"))
		from, status := start(page, size)
		w.WriteHeader(status)
		var items []string
		for i := max(from, 0); i < min(from+min(size, 10), 25); i++ {
			items = append(items, fmt.Sprintf(`{"sku": %d}`, i))
		}
		_, _ = fmt.Fprintf(w, `{"at": %q, "data": [%s]}`, r.RemoteAddr, strings.Join(items, ","))
	})
}

func TestPageNumbersAreNotGuessed(t *testing.T) {
	for name, start := range map[string]func(page, size int) (int, int){
		"from 0":                 func(page, _ int) (int, int) { return page * 10, 200 },
		"from 1, 0 is 1":         func(page, _ int) (int, int) { return max(page-1, 0) * 10, 200 },
		"from 1, 0 is empty":     func(page, _ int) (int, int) { return (page - 1) * 10, 200 },
		"from 1, 0 is refused":   func(page, _ int) (int, int) { return (page - 1) * 10, 400 - 200*min(page, 1) },
		"skips what it caps":     func(page, size int) (int, int) { return page * size, 200 },
		"refuses all but 500":    func(page, size int) (int, int) { return page * 10, 400 - 200*(size/500) },
		"refuses beyond the end": func(page, _ int) (int, int) { return page * 10, 200 + 200*min(page/4, 1) },
	} {
		o, err := compare(t, numbered(t, start), plainMap, "items: data, pages: {number: p, size: n}, deletes: true")
		require.NoError(t, err, name)
		require.Len(t, o.deletes, 25, name)
	}
}

// clamping lists records ten to a page at most, and answers each page past the end with the last page.
func clamping(t *testing.T, total, first int) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		size, _ := strconv.Atoi(query.Get("n"))
		size = min(size, 10)
		page, _ := strconv.Atoi(query.Get("p"))
		offset, _ := strconv.Atoi(query.Get("o"))
		from := max(page-first, 0)*size + offset
		if from >= total {
			from = (total - 1) / size * size
		}
		var items []string
		for i := from; i < min(from+size, total); i++ {
			items = append(items, fmt.Sprintf(`{"sku": %d}`, i))
		}
		_, _ = fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(items, ","))
	})
}

func TestAListingEndsWhereItsLastPageRepeats(t *testing.T) {
	for _, total := range []int{1, 2, 7, 10, 11, 20, 25} {
		for first := range 2 {
			for _, paging := range []string{"number: p", fmt.Sprint("number: p, first: ", first), "offset: o"} {
				o, err := compare(t, clamping(t, total, first), plainMap, "items: data, pages: {size: n, "+paging+"}, deletes: true")
				require.NoError(t, err, "%d records from %d by %s", total, first, paging)
				require.Len(t, o.deletes, total)
			}
		}
	}
	for _, misspelt := range []string{"number: page", "offset: offset"} {
		_, err := compare(t, clamping(t, 25, 0), plainMap, "items: data, pages: {size: n, "+misspelt+"}")
		requireStopped(t, err, "repeats an earlier page")
	}
}

func TestAListingThatCannotBeTrustedStops(t *testing.T) {
	var made atomic.Int64
	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"data": [{"sku": %d}], "next": "c%[1]d"}`, made.Add(1))
	})
	stream := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, "["); err == nil; {
			_, err = fmt.Fprintf(w, `{"sku": %d},`, made.Add(1))
		}
	})
	status := func(code int) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
	}
	paged, _ := stocked(t, 9, catalog.Options{Cap: 5})
	one := replying(t, `{"data": [{"sku": "A"}], "next": "same"}`)
	for _, c := range [][3]string{
		{one, byNumber, "page 1 of the listing repeats an earlier page"},
		{one, "items: data, pages: {cursor: c, next: next}", "repeats an earlier page"},
		{one, "items: data, pages: {next: next}", "name its query parameter in pages.cursor"},
		{one, "items: data, pages: {cursor: c, next: nxet}", "the first page has no nxet, but goes on, going by next"},
		{one, "items: date", "the reply has no list date"},
		{one, "", "the reply is not a list"},
		{paged.URL, "items: data", "only a first page"},
		{endless, "items: data, pages: {number: p, first: 1, max: 50}", "has not ended after 50 pages"},
		{endless, "items: data, pages: {cursor: c, next: next}, max_records: 50", "has not ended after 50 records"},
		{stream, "max_records: 5000", "has not ended after 5000 records"},
		{replying(t, `[{"sku": "A"}, {"sku": "A"}]`), "", `it has the key "A" twice`},
		{replying(t, `[{"id": "A"}]`), "", "none of the 1 listed records has the key sku"},
		{replying(t, `[1]`), "", "not an object"},
		{replying(t, `[] []`), "", "goes on after"},
		{replying(t, ``), "", "the reply is empty"},
		{replying(t, `<html>Sign in</html>`), byNumber, "invalid character '<'"},
		{status(503), byNumber, "page 0 of the listing failed 3 times"},
		{status(401), byNumber, "401 Unauthorized"},
	} {
		_, err := compare(t, c[0], plainMap, c[1], [2]string{"A", ""})
		requireStopped(t, err, c[2])
	}
}

func TestAnEmptyPageWithACursorIsNotTheEnd(t *testing.T) {
	pages := []string{`{"data": [], "next": "1"}`, `{"data": [{"sku": "A"}], "next": "2"}`, `{"data": [], "next": "2"}`}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, pages[slices.Index([]string{"", "1", "2"}, r.URL.Query().Get("c"))])
	})
	o, err := compare(t, url, plainMap, "items: data, pages: {cursor: c, next: next}", [2]string{"A", ""})
	require.NoError(t, err)
	require.EqualValues(t, 1, o.Unchanged)
}

func TestANextLinkNeverLeadsToAnotherServer(t *testing.T) {
	other := catalog.New(t, catalog.Options{})
	url := replying(t, `{"data": [{"sku": "A"}], "next": "`+other.URL+`/products?token=hidden"}`)
	_, err := compare(t, url, plainMap, "items: data, pages: {next: next}")
	requireStopped(t, err, "which is another server")
	require.NotContains(t, err.Error(), "hidden")
	require.Empty(t, other.Pages())
}

func TestAListingThatIsEmptyByMistakeCausesNoInsert(t *testing.T) {
	c, rows := stocked(t, 5, catalog.Options{})
	var asked atomic.Bool
	c.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		first := !asked.Swap(true)
		if first {
			_, _ = io.WriteString(w, `{"data": null, "errors": ["try again"]}`)
		}
		return first
	})
	o, err := compare(t, c.URL, plainMap, pagings["cursor"], rows...)
	require.NoError(t, err)
	require.Equal(t, ledger.ChangeCounts{Unchanged: 5}, o.ChangeCounts)
}

func TestAReplyMayBeginWithAByteOrderMark(t *testing.T) {
	o, err := compare(t, replying(t, "\uFEFF"+`[{"sku": "A"}]`), plainMap, "", [2]string{"A", ""})
	require.NoError(t, err)
	require.EqualValues(t, 1, o.Unchanged)
}

func TestACursorInAHeader(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		after := r.URL.Query().Get("after")
		if len(after) < 2 {
			w.Header().Set("X-Next-Cursor", after+"&")
		}
		_, _ = fmt.Fprintf(w, `[{"sku": %d}]`, len(after))
	})
	o, err := compare(t, url, plainMap, "pages: {cursor: after, header: X-Next-Cursor}, deletes: true")
	require.NoError(t, err)
	require.Equal(t, []string{"0", "1", "2"}, o.deletes)
}

func TestWithoutVerifyTheListingIsReadOnce(t *testing.T) {
	for verify, readings := range map[bool]int{true: 2, false: 1} {
		c, rows := stocked(t, 9, catalog.Options{Cap: 5})
		o, err := compare(t, c.URL, plainMap, fmt.Sprintf("items: data, pages: {next: links/next, verify: %t}", verify), append(rows, [2]string{"new", ""})...)
		require.NoError(t, err)
		require.EqualValues(t, 1, o.Insert)
		require.Len(t, c.Pages(), 2*readings)
	}
}

func TestRateAndRetryAfterSpaceThePages(t *testing.T) {
	c, rows := stocked(t, 4, catalog.Options{Cap: 1})
	began := time.Now()
	_, err := compare(t, c.URL, plainMap, pagings["link"]+", rate: 10/s", rows...)
	require.NoError(t, err)
	require.GreaterOrEqual(t, time.Since(began), 290*time.Millisecond)

	var asked atomic.Bool
	c.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		first := !asked.Swap(true)
		if first {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return first
	})
	began = time.Now()
	_, err = compare(t, c.URL, plainMap, pagings["link"], rows...)
	require.NoError(t, err)
	require.GreaterOrEqual(t, time.Since(began), time.Second)
}

func TestASilentListingTimesOut(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `[{"sku": "A"},`)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	_, err := compare(t, url, plainMap, "timeout: 50ms")
	requireStopped(t, err, "the listing failed 3 times")
}

func TestNotFoundEndsAListingOnlyWhereTheFlowSaysSo(t *testing.T) {
	url := numbered(t, func(page, _ int) (int, int) { return page * 10, 200 + 204*min(page/3, 1) })
	const settings = "items: data, pages: {number: p, first: 0, size: n}"
	_, err := compare(t, url, plainMap, settings)
	requireStopped(t, err, "page 3 of the listing")

	f, err := openFlow(t, url, plainMap, settings)
	require.NoError(t, err)
	reconcile.Of(f).HTTP.Success = []int{200, 404}
	o, err := compareUnder(t, f)
	require.NoError(t, err)
	require.EqualValues(t, 25, o.Listed)
}
