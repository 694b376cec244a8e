package setup

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func traces(w *world.World, args ...string) (all []ack.Trace) {
	w.T.Helper()
	for line := range strings.Lines(w.Starter(0, append([]string{"trace", "--json"}, args...)...).Stdout()) {
		var trace ack.Trace
		require.NoError(w.T, json.Unmarshal([]byte(line), &trace))
		all = append(all, trace)
	}
	return all
}

func TestTraceFollowsAKeyAcrossDocuments(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	key := sample.StatementKey(3)
	ledger := w.Target("LEDGER")
	ledger.Answer(func(r world.Request) world.Reply {
		if strings.HasSuffix(r.Path, key) && r.Try == 1 {
			return world.Reply{Status: http.StatusServiceUnavailable}
		}
		return world.Reply{Status: http.StatusCreated}
	})
	flow := w.StatementsFlow("flow.yaml", `
  expect: {count: /StatementBatch/Trailer/Count}
targets:
  books: {dir: out, per: document, max: 2, format: jsonl}
  ledger: {http: {url: "${LEDGER}/{key}", method: PUT}, format: json, retry: {delay: 10ms}}
  nobody: {dir: out, when: "false"}
rejects: {dir: rejects}`)
	w.Statements("good.xml", sample.Statements{Count: 4})
	w.Statements("bad.xml", sample.Statements{Count: 5, Invalid: []int{3}})
	w.Statements("held.xml", sample.Statements{Count: 6})
	w.Write("held.xml", strings.Replace(w.Read("held.xml"), "<Count>6<", "<Count>7<", 1))
	worker := w.Worker()
	good := w.Ack(0, "run", flow, "good.xml")
	bad := w.Ack(3, "run", flow, "bad.xml", "--fanout", "packed")
	held := w.Ack(3, "run", flow, "held.xml")
	worker.Kill()
	delete(w.Env, "LEDGER")

	found := traces(w, key)
	require.Len(t, found, 3)
	for i, want := range []struct{ document, outcome, workflow string }{
		{held.Document, "pending", ""}, {bad.Document, "invalid", "-1..5"}, {good.Document, "sent", "-3-" + key},
	} {
		trace := found[i]
		require.Equal(t, []any{want.document, want.outcome, int64(3)}, []any{trace.Document, trace.Outcome, trace.Number})
		require.True(t, strings.HasSuffix(trace.URL, "/workflows/"+want.document+want.workflow), trace.URL)
		fromLine := strings.SplitN(w.Read(trace.Name), "\n", int(trace.Line))[trace.Line-1]
		require.Regexp(t, `^\s*<Statement [^>]*>\s*<StatementHeader>\s*<StatementID>`+key, fromLine)
	}
	require.Contains(t, found[0].Reason, "held")
	require.Equal(t, bad.Errors[0].Problems, found[1].Problems)
	require.Equal(t, []string{"rejects", "sent"}, []string{found[1].Deliveries[0].Target, found[1].Deliveries[0].Outcome})

	books := found[2].Deliveries[0]
	sent := found[2].Deliveries[1]
	nobody := found[2].Deliveries[2]
	require.EqualValues(t, 2, books.Batch)
	require.Equal(t, "dir "+w.Path("out"), books.To)
	require.Contains(t, w.Read("out/"+books.Reply), key)
	require.Equal(t, "skipped", nobody.Outcome)
	require.Equal(t, "PUT ${LEDGER}/"+key, sent.To)
	require.Len(t, sent.Attempts, 2)
	require.Contains(t, sent.Attempts[0].Reply, "503")
	require.Contains(t, sent.Reply, "201")
	require.WithinRange(t, sent.Sent, good.Started, *good.Finished)
	for _, request := range ledger.Taken() {
		if strings.HasSuffix(request.Path, key) {
			require.Equal(t, []string{request.Key, request.Body}, []string{sent.ID, sent.Body})
		}
	}

	text := w.Starter(0, "trace", key).Stdout()
	for _, want := range []string{held.Document, "StatementtYpe", "books, in batch 2: sent", "not confirmed: ", sent.ID, found[2].URL} {
		require.Contains(t, text, want)
	}
	require.Equal(t, found[1:2], traces(w, bad.Errors[0].Name), "a transaction's name will do for its key")
	require.Equal(t, found[:1], traces(w, key, "--limit", "1"))
	require.Contains(t, w.Starter(1, "trace", key[1:]).Stderr(), "no transaction has the key")

	w.Starter(0, "purge", good.Document)
	found[2].Deliveries[1].Body = ""
	require.Equal(t, found, traces(w, key), "a purge takes only the bodies")

	w.Env["LEDGER"] = ledger.URL
	w.Starter(0, "cancel", held.Document)
	w.Starter(0, "purge", held.Document)
	gone := traces(w, key)[0]
	require.Equal(t, []any{"failed", "the document was cancelled", found[0].Line}, []any{gone.Outcome, gone.Reason, gone.Line})
}

func TestTraceShowsEachPart(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Statements("large.xml", sample.Statements{Count: 1, Lines: 40})
	a := w.Ack(0, "run", w.StatementsFlow("flow.yaml", "  parts: {line: StatementDetail, size: 5}\ntargets: {out: {dir: out, per: part, format: json}}"), "large.xml")
	deliveries := traces(w, sample.StatementKey(1))[0].Deliveries
	require.Len(t, deliveries, 8)
	for i, delivery := range deliveries {
		require.Equal(t, i+1, delivery.Part)
		require.FileExists(t, w.Path("out/"+delivery.Reply))
	}
	require.Contains(t, w.Starter(0, "trace", sample.StatementKey(1)).Stdout(), "out: 3 more messages")
	require.Contains(t, w.Starter(0, "status", a.Document, "--html").Stdout(), "sent to out: 1<")
}

func TestTraceFindsADeleteThatNoFileHolds(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	listing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`[{"sku": "kept"}, {"sku": "dropped"}]`))
	}))
	t.Cleanup(listing.Close)
	w.Ack(0, "run", w.Write("flow.yaml", `name: products
read: {format: csv, key: sku}
map: {sku: sku}
reconcile: {http: {url: "`+listing.URL+`"}, key: sku, deletes: true, max_deletes: 1}
targets: {out: {dir: out, format: json}}`), w.Write("products.csv", "sku,name\nkept,A\n"))
	kept := traces(w, "kept")[0]
	dropped := traces(w, "dropped")[0]
	require.Equal(t, []any{"unchanged", "skipped", int64(2)}, []any{kept.Change, kept.Outcome, kept.Line})
	require.Equal(t, []any{"delete", "sent", int64(0)}, []any{dropped.Change, dropped.Outcome, dropped.Line})
}
