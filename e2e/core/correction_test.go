package core_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestARenamedCSVRejectClosesItsOriginal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := w.Write("flow.yaml", `name: orders
read: {format: csv, key: id}
map: {id: {path: id, as: integer}, amount: {path: amount, as: decimal}}
targets: {books: {dir: books, format: json}}
rejects: {dir: rejects, name: "{number}.csv"}
acknowledge: {dir: acks}`)
	original := w.Ack(3, "run", flow, w.Write("orders.csv", "id,amount\n4711,1\n4712,n/a\nx4713,3\n")).Document

	fixed := w.Ack(0, "run", flow, w.Write("fixed.csv", strings.Replace(w.Read("rejects/2.csv"), "n/a", "2", 1)))
	require.Contains(t, fixed.Notes, "it corrects "+original+"-2")
	require.Contains(t, w.Read("acks/"+original+"-acknowledge-2.txt"), fixed.Document+"-1 was delivered")
	trace := w.Starter(0, "trace", "471", "--limit", "2")
	require.Contains(t, trace.Stdout(), "Corrects   "+original+"-2")
	require.Contains(t, trace.Stderr(), "2 of 3 transactions whose key begins with it")
	require.Contains(t, w.Starter(0, "trace", "4712").Stdout(), "Corrected  by "+fixed.Document+"-1: delivered")

	// Nothing leads from a corrected key to its original, so a person says it, here after the file has gone out.
	w.Write("key.csv", strings.Replace(w.Read("rejects/3.csv"), "x4713", "4713", 1))
	w.Ack(0, "run", flow, "key.csv")
	require.Contains(t, w.Starter(1, "run", flow, "key.csv", "--corrects", original+"-1").Stderr(), "is no invalid transaction")
	require.Contains(t, w.Starter(1, "run", flow, "key.csv", "--corrects", original).Stderr(), "no clear original")
	w.Ack(0, "run", flow, "key.csv", "--corrects", original+"-3")
	a := w.Ack(0, "status", original)
	require.Equal(t, []any{3, ledger.Counts{Sent: 1, Skipped: 2}}, []any{a.Revision, a.Counts})
	require.Len(t, w.Files("books"), 3)
}

func TestAnXMLRejectInTheInboxClosesItsOriginal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exchange := w.Target("EXCHANGE_URL")
	w.Env["EXCHANGE_TOKEN"] = "t0ken"
	flow := world.Example("statements/exchange.yaml")
	w.Statements("batch.xml", sample.Statements{Count: 3, Invalid: []int{2}})
	original := w.Ack(3, "run", flow, "batch.xml").Document
	w.Write("inbox/corrected.xml", strings.NewReplacer("StatementtYpe", "StatementType", "PurposecOded", "PurposeCoded").Replace(w.Only("out/errors")))
	w.Worker(flow)
	w.Await("the original is complete", func() bool { return w.Status(original).Status == "complete" })
	require.Equal(t, ledger.Counts{Sent: 2, Skipped: 1}, w.Status(original).Counts)

	require.NoError(t, w.Temporal().Reset(original+"-2-"+sample.StatementKey(2)))
	w.Await("the reset is acknowledged", func() bool {
		a := w.Status(original)
		return a.Revision == 3 && a.Status == "complete"
	})
	require.Len(t, exchange.Requests(), 3)
}

func TestReplayingManyAcknowledgesWhatACorrectionCloses(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("URL")
	flow := w.Write("flow.yaml", `name: orders
read: {format: csv, key: id}
map: {id: {path: id, as: integer}, amount: {path: amount, as: decimal}}
targets: {books: {http: {url: '${URL}'}, format: json}}
rejects: {dir: rejects}
acknowledge: {dir: acks}`)
	original := w.Ack(3, "run", flow, w.Write("orders.csv", "id,amount\n4712,n/a\n")).Document
	books.Always(world.Reply{Status: 422})
	first := w.Ack(3, "run", flow, w.Write("fixed.csv", "id,amount\n4712,2\n")).Document
	second := w.Ack(3, "run", flow, w.Write("other.csv", "id,amount\n4713,2\n")).Document
	books.Always(world.Reply{})
	w.Starter(0, "replay", first, second)
	require.Contains(t, w.Read("acks/"+original+"-acknowledge-2.txt"), first+"-1 was delivered")
}
