// Package core_test runs the main job through the built commands.
package core_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestStatementsGiveTheSameRecordsInEitherFanout(t *testing.T) {
	for fanout, children := range map[string]int{"auto": 218, "packed": 1} {
		t.Run(fanout, func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			expected := w.Statements("batch.xml", sample.Statements{Count: 218})
			w.Worker()
			run := w.Starter(0, "run", world.Example("statements/flow.yaml"), "batch.xml", "--json", "--fanout", fanout)
			a := run.Ack()
			require.Equal(t, expected, w.Only("out"))
			require.Equal(t, []any{"complete", 1, "batch.xml", "statements"}, []any{a.Status, a.Revision, a.Name, a.Flow})
			require.Equal(t, []int64{218, 218, 218, 218}, []int64{*a.Stated, a.Actual, a.Valid, a.Sent})
			require.Equal(t, map[string]ledger.Counts{"books": {Sent: 218}}, a.Targets)
			require.Contains(t, run.Stderr(), "/workflows/"+a.Document)
			temporal := w.Temporal()
			temporal.AwaitWorkflows("Flow = 'statements' AND ExecutionStatus = 'Completed' AND Document = '"+a.Document+"'", children+2)
			temporal.AwaitWorkflows("Outcome = 'complete' AND WorkflowType = 'Document'", 1)
		})
	}
}

func TestHistoryStaysBoundedWithAChildForEach(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	expected := w.Statements("batch.xml", sample.Statements{Count: 1300})
	w.Ack(0, "run", world.Example("statements/flow.yaml"), "batch.xml")
	require.Equal(t, expected, w.Only("out"))
	w.Worker()
	temporal := w.Temporal()
	// The second is the run that has only the result and the links.
	temporal.AwaitWorkflows("WorkflowType = 'Document' AND ExecutionStatus = 'Completed'", 2)
	runs := temporal.Workflows("WorkflowType = 'Document'")
	require.Greater(t, len(runs), 2)
	for _, run := range runs {
		require.Less(t, run.HistoryLength, int64(10_000))
	}
}

func TestLargeDocumentsArePacked(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	expected := w.Statements("batch.xml", sample.Statements{Count: 30_000, Invalid: []int{1, 17_000, 30_000}})
	a := w.Ack(3, "run", world.Example("statements/flow.yaml"), "batch.xml")
	require.True(t, expected == w.Only("out"))
	require.Equal(t, ledger.Counts{Sent: 29_997, Invalid: 3}, a.Counts)
	require.Equal(t, sample.StatementKey(17_000), a.Errors[1].Key)
	require.Less(t, len(w.Files("data/store")), 100)
}

func TestPartsGoAloneAndAreJoinedAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	warehouse := w.Target("WAREHOUSE_URL")
	whole := w.Statements("batch.xml", sample.Statements{Count: 3, Lines: 20_200})
	w.Ack(0, "run", world.Example("statements/large.yaml"), "batch.xml")

	type statement struct {
		ID    string
		Lines []struct{ Number, Amount json.Number }
		Total json.Number
	}
	decode := func(text string) (s statement) {
		require.NoError(t, json.Unmarshal([]byte(text), &s))
		return s
	}
	parts := map[string]statement{}
	files := w.Files("out")
	for _, r := range warehouse.Requests() {
		require.Equal(t, "PUT", r.Method)
		parts[r.Path] = decode(r.Body)
	}
	require.Len(t, warehouse.Requests(), 3*41)
	require.Len(t, files, 3)
	for line := range strings.Lines(whole) {
		want := decode(line)
		require.Equal(t, want, decode(files[want.ID+".json"]))
		for part := range 41 {
			lines := want.Lines[part*500 : min(part*500+500, len(want.Lines))]
			require.Equal(t, statement{want.ID, lines, want.Total}, parts[fmt.Sprintf("/statements/%s/parts/%d", want.ID, part+1)])
		}
	}
}

func TestRealPaymentsAreHeldAndThenReleased(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	folder := testkit.Shared(t, "flows/payments")
	held := w.Ack(3, "run", folder+"/flow.yaml", folder+"/payments.xml")
	require.Equal(t, []any{"held", int64(2), int64(4)}, []any{held.Status, *held.Stated, held.Pending})
	require.Empty(t, w.Files("out"))

	a := w.Ack(0, "release", held.Document)
	require.Equal(t, []any{"complete", 2, int64(4)}, []any{a.Status, a.Revision, a.Sent})
	files := w.Files("out")
	require.Len(t, files, 3)
	require.Equal(t, 5, strings.Count(files[a.Document+"-treasury.csv"], "\n"))
	for batch, count := range map[int]int{1: 3, 2: 1} {
		name := fmt.Sprintf("%s-bank-%d.xml", a.Document, batch)
		require.Contains(t, files[name], fmt.Sprintf("<NbOfTxs>%d</NbOfTxs>", count))
		require.Contains(t, files[name], fmt.Sprintf("<MsgId>1-%d</MsgId>", batch))
		require.Equal(t, count, strings.Count(files[name], "<CdtTrfTxInf>"))
		w.Starter(0, "check", "--schema", folder+"/pain.001.001.03.xsd", "out/"+name)
	}
}

func TestAnInvalidStatementIsExplainedAndItsRejectGoesThroughOnceCorrected(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exchange := w.Target("EXCHANGE_URL")
	w.Env["EXCHANGE_TOKEN"] = "t0ken"
	w.Statements("batch.xml", sample.Statements{Count: 218, Invalid: []int{146}})
	a := w.Ack(3, "run", world.Example("statements/exchange.yaml"), "batch.xml")
	require.Equal(t, []int64{218, 218, 217, 1, 217}, []int64{*a.Stated, a.Actual, a.Valid, a.Invalid, a.Sent})
	require.Len(t, a.Errors, 1)
	require.Equal(t, []any{int64(146), "000569635", a.Document + "-146"}, []any{a.Errors[0].Number, a.Errors[0].Key, a.Errors[0].Name})
	var found []string
	for _, p := range a.Errors[0].Problems {
		found = append(found, p.Code+" "+p.Path)
	}
	require.ElementsMatch(t, []string{
		"missing /StatementHeader/StatementType", "undefined /StatementHeader/StatementtYpe",
		"missing /StatementHeader/PurposeCoded", "undefined /StatementHeader/PurposecOded",
	}, found)
	require.Len(t, exchange.Requests(), 217)
	require.Equal(t, "Bearer t0ken", exchange.Requests()[0].Header.Get("Authorization"))
	require.Contains(t, w.Read("out/acks/AM_"+a.Document+".txt"), "218 stated, 218 actual, 217 valid, 1 invalid")

	w.Write("corrected.xml", strings.NewReplacer("StatementtYpe", "StatementType", "PurposecOded", "PurposeCoded").Replace(w.Only("out/errors")))
	require.Equal(t, int64(1), w.Ack(0, "run", world.Example("statements/exchange.yaml"), "corrected.xml").Sent)
	require.Contains(t, exchange.Requests()[217].Body, "000569635")
}

func TestNothingComesOfABrokenDocument(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	flow := w.StatementsFlow("flow.yaml", "targets: {t: {http: {url: '${URL}'}}}\nalert: {dir: alerts}\n")
	w.Statements("batch.xml", sample.Statements{Count: 3000})
	text := w.Read("batch.xml")
	w.Write("cut.xml", text[:strings.LastIndex(text, "<Statement ")])
	w.Write("stray.xml", strings.Replace(text, "<Trailer>", "<Stray/><Trailer>", 1))
	w.Write("broken.xml.gz", "\x1f\x8b\x08\x00 not gzip at all")
	w.Write("empty.xml", "")
	acks := w.Starter(1, "run", flow, "cut.xml", "stray.xml", "broken.xml.gz", "empty.xml", "--json").Acks()
	for i, reason := range []string{`line \d+, column \d+`, "Stray", "gzip", "empty|no root"} {
		require.Equal(t, "refused", acks[i].Status)
		require.Regexp(t, reason, acks[i].Reason)
	}
	require.Empty(t, target.Requests())
	require.Len(t, w.Files("alerts"), 4)
}

func TestARefusedDocumentRunsOnceTheFlowIsCorrected(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", "<all><tx>1</tx><tx>2</tx></all>")
	w.Write("flow.yaml", "name: f\nread: {transaction: /all/txx}\ntargets: {t: {dir: out}}")
	require.Contains(t, w.Ack(1, "run", "flow.yaml", "a.xml").Reason, "/all/tx")
	w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx}\ntargets: {t: {dir: out}}")
	require.Equal(t, int64(2), w.Ack(0, "run", "flow.yaml", "a.xml").Sent)
}

func TestAnEmptyBatchIsComplete(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Statements("batch.xml", sample.Statements{})
	a := w.Ack(0, "run", world.Example("statements/flow.yaml"), "batch.xml")
	require.Equal(t, []any{"complete", int64(0)}, []any{a.Status, a.Actual})
}

func TestOddAndRepeatedKeysAreAllDelivered(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	keys := []string{"same", "same", "SAME", "../x", "a/b", "a b?c", "", "..", "same-2"}
	w.Write("a.xml", "<all><tx><k>"+strings.Join(keys, "</k></tx><tx><k>")+"</k></tx><tx/></all>")
	w.Write("flow.yaml", `name: f
read: {transaction: /all/tx, key: k}
targets:
  files: {dir: out/in, name: "{key}.xml"}
  web: {http: {url: "${URL}/tx/{key}/x"}}`)
	require.Equal(t, int64(10), w.Ack(0, "run", "flow.yaml", "a.xml").Sent)
	files := w.Files("out")
	require.Len(t, files, 10)
	require.Contains(t, files, "in/same.xml")
	for name := range files {
		require.Regexp(t, `^in/[^/.][^/]*$`, name)
	}
	require.Len(t, target.Requests(), 10)
	for _, r := range target.Requests() {
		require.Regexp(t, `^/tx/[^/? ]*/x$`, r.Path)
		require.NotContains(t, r.Path, "/../")
	}
}

func TestEachTargetHasItsOwnFilterMapAndArchive(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", `<all><tx><k>a</k><n>1.50</n></tx><tx><k>b</k><n>x</n></tx><tx><k>c</k><n>200</n></tx><tx><k>d</k><n>-1</n></tx></all>`)
	w.Write("flow.yaml", `name: f
read: {transaction: /all/tx, key: k}
map: {key: k, amount: {path: n, as: decimal}}
targets:
  big: {dir: big, when: 'decimal("amount") > 100', format: json, name: "{key}.json", archive: {dir: kept}}
  all: {dir: all, when: 'decimal("amount") > 0', format: csv, per: document, map: {id: key, sum: amount}}
notify: {dir: events}
acknowledge: {dir: acks, format: xml}`)
	a := w.Ack(3, "run", "flow.yaml", "a.xml")
	require.Equal(t, ledger.Counts{Sent: 2, Skipped: 1, Invalid: 1}, a.Counts)
	require.Equal(t, ledger.Counts{Sent: 1, Skipped: 2, Invalid: 1}, a.Targets["big"])
	require.JSONEq(t, `{"key":"c","amount":200}`, w.Files("big")["c.json"])
	require.Equal(t, w.Files("big"), w.Files("kept"))
	require.Equal(t, []string{"id,sum", "a,1.50", "c,200"}, strings.Fields(w.Only("all")))
	require.Len(t, w.Files("events"), 3)

	var filed struct {
		Status string `xml:"status,attr"`
		Error  []struct {
			Key string `xml:"key,attr"`
		}
	}
	require.NoError(t, xml.Unmarshal([]byte(w.Only("acks")), &filed))
	require.Equal(t, "{partial [{b}]}", fmt.Sprint(filed))
}

func TestTooManyInvalidHoldsBeforeAnySend(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := w.StatementsFlow("flow.yaml", "  expect: {max_invalid: 10%}\ntargets: {t: {dir: out, format: json}}")
	w.Statements("batch.xml", sample.Statements{Count: 20, Invalid: []int{18, 19, 20}})
	held := w.Ack(3, "run", flow, "batch.xml")
	require.Equal(t, []any{"held", 3}, []any{held.Status, len(held.Errors)})
	require.Empty(t, w.Files("out"))
	require.Equal(t, ledger.Counts{Sent: 17, Invalid: 3}, w.Ack(3, "release", held.Document).Counts)
	require.Len(t, w.Files("out"), 17)
}

func TestAMismatchThatIsOnlyReportedHoldsNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := w.Write("flow.yaml", `name: report
read: {transaction: /all/tx, expect: {count: /all/n, on_mismatch: report}}
targets: {t: {dir: out}}`)
	a := w.Ack(0, "run", flow, w.Write("batch.xml", "<all><n>3</n><tx/><tx/></all>"))
	require.Equal(t, int64(2), a.Sent)
	require.Equal(t, []string{"/all/n on line 1 states a count of 3, but the document holds 2"}, a.Notes)
}

func TestAKnownSenderIDWithOtherContentIsHeld(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx, identity: /all/id}\ntargets: {t: {dir: out}}")
	first := w.Ack(0, "run", "flow.yaml", w.Write("a.xml", "<all><id>7</id><tx>1</tx></all>"))
	second := w.Ack(3, "run", "flow.yaml", w.Write("b.xml", "<all><id>7</id><tx>2</tx></all>"))
	require.Contains(t, second.Reason, first.Document)
	require.Len(t, w.Files("out"), 1)
	w.Ack(0, "run", "flow.yaml", "a.xml", "--again")
}

func TestManyInvalidAreGroupedInTheTerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	batch := sample.Statements{Count: 3000}
	for number := range 3000 {
		batch.Invalid = append(batch.Invalid, number+1)
	}
	w.Statements("batch.xml", batch)
	text := w.Starter(3, "run", world.Example("statements/flow.yaml"), "batch.xml").Stdout()
	require.Less(t, strings.Count(text, "\n"), 100)
	require.Regexp(t, `3000 .*missing /StatementHeader/StatementType`, text)
	require.Len(t, w.Status(w.Documents()[0]).Errors, 3000)
}

func TestTrySendsAndStoresNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	expected := w.Statements("batch.xml", sample.Statements{Count: 3, Invalid: []int{2}})
	a := w.Ack(3, "try", world.Example("statements/flow.yaml"), "batch.xml")
	require.Equal(t, ledger.Counts{Pending: 2, Invalid: 1}, a.Counts)
	require.Equal(t, expected, a.Messages[0].Body)
	require.Contains(t, w.Starter(3, "try", world.Example("statements/exchange.yaml"), "batch.xml").Stdout(), "<Envelope>")
	require.Equal(t, []string{"batch.xml"}, slices.Collect(maps.Keys(w.Files("."))))
}

func TestADetachedDocumentWaitsForAWorker(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	expected := w.Statements("batch.xml", sample.Statements{Count: 5})
	a := w.Ack(0, "run", world.Example("statements/flow.yaml"), "batch.xml", "--detach")
	require.Equal(t, "running", a.Status)
	require.Contains(t, w.Starter(0, "list", "--status", "running").Stdout(), a.Document)
	worker := w.With("OUT", "theirs").Worker()
	w.Await("it is complete", func() bool { return w.Status(a.Document).Status == "complete" })
	require.Equal(t, expected, w.Only("theirs"))
	require.NoError(t, worker.Signal(os.Interrupt))
	worker.Wait(0)
	require.Empty(t, w.Starter(0, "list", "--json", "--flow", "other").Stdout())
	require.Empty(t, w.Starter(0, "list", "--json", "--until", "1h").Stdout())
	require.Equal(t, int64(5), w.Ack(0, "list", "--since", "1h", "--status", "complete").Sent)
}

func TestAnExternalClusterIsUsedThroughTheStandardSettings(t *testing.T) {
	t.Parallel()
	cluster := world.New(t)
	cluster.Worker()
	w := world.New(t)
	for name, value := range cluster.TemporalEnv() {
		w.Env[name] = value
	}
	expected := w.Statements("batch.xml", sample.Statements{Count: 5})
	a := w.Ack(0, "run", world.Example("statements/flow.yaml"), "batch.xml")
	require.Equal(t, expected, w.Only("out"))
	require.NoDirExists(t, w.Path("data/temporal"))
	cluster.Temporal().AwaitWorkflows("Document = '"+a.Document+"'", 7)
}
