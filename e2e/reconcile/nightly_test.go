package reconcile_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/catalog"
	"example.com/tranche/internal/testkit/world"
)

func TestTheExampleIsTheReferenceFlow(t *testing.T) {
	shared, err := os.ReadFile(testkit.Shared(t, "flows/products/flow.yaml"))
	require.NoError(t, err)
	example, err := os.ReadFile(reference)
	require.NoError(t, err)
	require.Equal(t, string(shared), string(example))
}

func TestTheReferenceFlowConverges(t *testing.T) {
	s := newShop(t, catalog.Options{Cap: 70, Failures: 0.15})
	var rows strings.Builder
	var writes []string
	for i := range 3000 {
		key := fmt.Sprintf("%05d", i)
		rows.WriteString(key + ",Item,2.50\n")
		switch i % 30 {
		case 0:
			writes = append(writes, "POST "+key)
		case 1:
			s.vendor.Set(key, product(key, "2.51"))
			writes = append(writes, "PUT "+key)
		default:
			s.vendor.Set(key, product(key, []string{`2.5`, `"2.500"`}[i%2]))
		}
	}
	s.vendor.Set("theirs", product("theirs", "1"))

	a := s.night(complete, reference, rows.String())
	require.Equal(t, ledger.Counts{Sent: 200, Skipped: 2800}, a.Counts)
	require.Equal(t, &ledger.ChangeCounts{Insert: 100, Update: 100, Unchanged: 2800}, a.Changes)
	require.Equal(t, slices.Sorted(slices.Values(writes)), s.vendor.Writes(), "each difference is written once")
	require.Equal(t, product("00030", "2.50"), s.vendor.Records()["00030"])
	require.Len(t, s.vendor.Records(), 3001, "deletes are off")

	second := s.night(complete, reference, rows.String())
	require.NotEqual(t, a.Document, second.Document)
	require.Equal(t, ledger.Counts{Skipped: 3000}, second.Counts)
	require.Empty(t, s.vendor.Writes())

	s.vendor.Set("00007", product("00007", "9"))
	s.vendor.Set("02999", "")
	s.night(complete, reference, rows.String())
	require.Equal(t, []string{"POST 02999", "PUT 00007"}, s.vendor.Writes(), "the same file corrects the vendor's edits")
}

func TestAFileThatGoesBackIsReconciledEachNight(t *testing.T) {
	s := newShop(t, catalog.Options{})
	rows := s.stock("B", "C", "D")
	for _, price := range []string{"1", "2", "1"} {
		a := s.night(complete, reference, rows+"A,Item,"+price+"\n")
		require.Equal(t, ledger.Counts{Sent: 1, Skipped: 3}, a.Counts)
		require.Equal(t, product("A", price), s.vendor.Records()["A"])
	}
}

func TestTheCronRunsUnderAWorker(t *testing.T) {
	s := newShop(t, catalog.Options{Cap: 2})
	rows := header + s.stock("A", "B", "C") + "D,Item,4\n"
	s.Worker(s.flow("", `"0 2 * * *"`, `"*/2 * * * * * *"`))
	for night := range 2 {
		require.NoError(t, os.MkdirAll(s.Path("inbox"), 0o755))
		require.NoError(t, os.Rename(s.Path(s.Write("new.csv", rows)), s.Path("inbox/products.csv")))
		s.Await("the vendor has D", func() bool { return s.vendor.Records()["D"] == product("D", "4") })
		s.Await("the file is taken", func() bool { _, err := os.Stat(s.Path("inbox/products.csv")); return err != nil })
		require.Len(t, s.Documents(), night+1)
		s.vendor.Set("D", product("D", "5"))
	}
	require.Equal(t, []string{"POST D", "PUT D"}, s.vendor.Writes())
}

func TestTryShowsWhatWouldChange(t *testing.T) {
	s := newShop(t, catalog.Options{})
	s.Write("products.csv", header+s.stock("A")+strings.Replace(s.stock("B"), "1.00", "2", 1)+"C,Item,3\n")
	shown := s.Starter(complete, "try", reference, "products.csv").Stdout()
	for _, want := range []string{"1 to insert, 1 to update, 0 to delete, 1 unchanged", "--- create\n" + product("C", "3"), "--- update\n" + product("B", "2")} {
		require.Contains(t, shown, want)
	}
	require.Empty(t, s.vendor.Writes())

	s.answer(http.MethodGet, http.StatusForbidden)
	require.Contains(t, s.Starter(1, "try", reference, "products.csv").Stderr(), "403 Forbidden")
	delete(s.Env, "VENDOR_URL")
	require.Contains(t, s.Starter(2, "try", reference, "products.csv").Stderr(), "VENDOR_URL is not set")
}

func TestNothingIsSentWithoutAWholeListing(t *testing.T) {
	s := newShop(t, catalog.Options{Cap: 2})
	rows := s.stock("A", "B", "C", "D") + "E,Item,1\n"
	s.vendor.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		down := r.URL.Query().Get("pageNumber") == "1"
		if down {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return down
	})
	s.Env["TRIES"] = "2"
	a := s.night(held, s.flow("", "  items: data\n", "  items: data\n  retry: {attempts: '${TRIES}', delay: 1ms}\n"), rows)
	require.Equal(t, "held", a.Status)
	require.Contains(t, a.Reason, "page 1 of the listing failed 2 times")
	require.Equal(t, "held", s.Ack(held, "release", a.Document).Status, "a release is another try, and no way around the listing")
	require.Empty(t, s.vendor.Writes())

	s.vendor.Intercept(nil)
	require.Equal(t, ledger.Counts{Sent: 1, Skipped: 4}, s.Ack(complete, "release", a.Document).Counts)
	require.Equal(t, []string{"POST E"}, s.vendor.Writes())
}

func TestDeletes(t *testing.T) {
	s := newShop(t, catalog.Options{Cap: 4})
	flow := s.flow(remover+`
  log:
    dir: log
    format: csv
    per: document
    map: {change: {expr: change}, id: sku, cost: price}
`, "  items: data\n", "  items: data\n  deletes: true\n  max_deletes: 25%\n")
	rows := s.stock("A", "B", "C", "D", "E", "F")
	s.stock("gone", "a b")

	a := s.night(partial, flow, strings.Replace(rows, "B,Item,1.00", "B,Item,dear", 1)+"C,Item,2\nG,Item,1\n")
	require.Equal(t, ledger.Counts{Sent: 3, Skipped: 4, Invalid: 3}, a.Counts)
	require.Equal(t, []string{"DELETE a b", "DELETE gone", "POST G"}, s.vendor.Writes())
	var codes []string
	for _, entry := range a.Errors {
		codes = append(codes, fmt.Sprint(entry.Number, entry.Key, entry.Problems[0].Code))
	}
	require.Equal(t, []string{"2Bvalue", "3Cduplicate", "7Cduplicate"}, codes)
	require.ElementsMatch(t, []string{"change,id,cost", "insert,G,1", "delete,gone,", "delete,a b,"},
		strings.FieldsFunc(s.Only("log"), func(r rune) bool { return r == '\r' || r == '\n' }))

	a = s.night(partial, flow, rows+",Item,1\n")
	require.Equal(t, "missing", a.Errors[0].Problems[0].Code)
	require.Contains(t, a.Notes[0], "1 deletes were left out")

	require.Equal(t, "held", s.night(held, flow, "").Status)
	a = s.night(held, flow, s.stock("A", "B")+"H,Item,1\n")
	require.Equal(t, "the file lacks 5 of the 7 listed records, and max_deletes is 25%", a.Reason)
	require.Empty(t, s.vendor.Writes())
	require.Equal(t, ledger.Counts{Sent: 6, Skipped: 2}, s.Ack(complete, "release", a.Document).Counts)
	require.Len(t, s.vendor.Records(), 3)
}

func TestManyDeletesSurviveACrashInTheListing(t *testing.T) {
	s := newShop(t, catalog.Options{})
	var want []string
	for i := range 20_000 {
		s.stock(fmt.Sprint(i))
		want = append(want, fmt.Sprintf(`{"sku":"%d"}`, i))
	}
	flow := s.flow("  gone: {dir: gone, format: jsonl, per: document}\n", "limit: 500}", "limit: 5000}\n  deletes: true\n  max_deletes: 100%")
	var reached atomic.Bool
	s.vendor.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("pageNumber") == "2" && !reached.Swap(true) {
			<-r.Context().Done()
		}
		return false
	})
	run := s.Start("starter", "run", flow, s.Write("products.csv", header+s.stock("kept")))
	s.Await("the listing is half read", reached.Load)
	run.Kill()

	s.Worker()
	s.Await("the document is complete", func() bool { return s.Status(s.Documents()[0]).Status == "complete" })
	require.Equal(t, ledger.Counts{Sent: 20_000, Skipped: 1}, s.Status(s.Documents()[0]).Counts)
	require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(strings.FieldsSeq(s.Only("gone"))))
}

func TestAnyFormatIsReconciled(t *testing.T) {
	for name, c := range map[string]struct{ read, file string }{
		"xml": {"format: xml\n  transaction: /all/p",
			"<all><p><sku>A</sku><name>Item</name><price>1.0</price></p><p><sku>B</sku><name>Item</name><price>2</price></p></all>"},
		"jsonl": {"format: jsonl", product("A", "1.0") + "\n" + product("B", "2") + "\n"},
		"fixed": {"format: fixed\n  records: {detail: {starts: D, columns: {sku: {at: [2, 2]}, name: {at: [4, 5]}, price: {at: [9, 3], scale: 1}}}}",
			"DA Item 010\nDB Item 020\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, catalog.Options{})
			s.stock("A", "B", "C")
			flow := s.flow(remover, "format: csv", c.read, "  items: data\n", "  items: data\n  deletes: true\n  max_deletes: 1\n")
			a := s.Ack(complete, "try", flow, s.Write("products", c.file))
			require.Equal(t, &ledger.ChangeCounts{Update: 1, Delete: 1, Unchanged: 1}, a.Changes)
			require.Len(t, a.Messages, 2)
			require.JSONEq(t, `{"sku": "C"}`, a.Messages[0].Body)
			require.JSONEq(t, product("B", "2"), a.Messages[1].Body)
		})
	}
}

func TestAPostWhoseReplyIsLost(t *testing.T) {
	s := newShop(t, catalog.Options{})
	keys := make(chan string, 10)
	var posts atomic.Int32
	s.vendor.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost {
			return false
		}
		keys <- r.Header.Get("Idempotency-Key")
		if posts.Add(1) == 1 {
			s.vendor.Answer(w, r)
			panic(http.ErrAbortHandler)
		}
		return false
	})
	a := s.night(partial, reference, "A,Item,1\n")
	require.Contains(t, a.Errors[0].Problems[0].Message, "409 Conflict", "nothing proves that the record there is ours")
	require.Equal(t, <-keys, <-keys)
	require.Equal(t, ledger.Counts{Skipped: 1}, s.night(complete, reference, "A,Item,1\n").Counts, "the next listing does")
	require.Equal(t, []string{"POST A"}, s.vendor.Writes())
}

func TestAReplayUnderACorrectedFlow(t *testing.T) {
	s := newShop(t, catalog.Options{})
	rows := s.stock("A") + strings.Replace(s.stock("B"), "1.00", "2.5", 1) + "C,Item,3.5\nD,Item,4\nE,Item,5\nE,Item,5\n"
	a := s.night(partial, s.flow("", "as: decimal", "as: integer"), rows)
	require.Equal(t, ledger.Counts{Sent: 1, Skipped: 1, Invalid: 4}, a.Counts)
	require.Equal(t, []string{"POST D"}, s.vendor.Writes())

	require.Contains(t, s.Starter(world.AnyStatus, "replay", a.Document, "--flow", s.flow("", "  items: data\n", "  items: data\n  deletes: true\n")).Stderr(), "may not change")
	require.Equal(t, ledger.Counts{Sent: 3, Skipped: 1, Invalid: 2}, s.Ack(partial, "replay", a.Document, "--flow", reference).Counts)
	require.Equal(t, []string{"POST C", "PUT B"}, s.vendor.Writes())
}
