// Package recovery_test checks replay, the controls and crashes through the built commands.
package recovery_test

import (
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

// web is a world with a batch, and a flow that posts each statement.
func web(t *testing.T, count int, settings string) (*world.World, *world.Target) {
	w := world.New(t)
	target := w.Target("URL")
	w.Statements("batch.xml", sample.Statements{Count: count})
	w.StatementsFlow("flow.yaml", "targets:\n  web:\n    http: {url: '${URL}/{number}'}\n    format: json\n"+settings)
	return w, target
}

func refuse(paths ...string) func(world.Request) world.Reply {
	return func(r world.Request) world.Reply {
		if slices.Contains(paths, r.Path) {
			return world.Reply{Status: 422}
		}
		return world.Reply{}
	}
}

func paths(requests []world.Request) (all []string) {
	for _, r := range requests {
		all = append(all, r.Path)
	}
	return all
}

func requireEachOnce(t *testing.T, target *world.Target, count int) {
	t.Helper()
	taken := paths(target.Taken())
	require.Len(t, taken, count)
	slices.Sort(taken)
	require.Len(t, slices.Compact(taken), count)
}

func inBothFanouts(t *testing.T, test func(t *testing.T, fanout string)) {
	for _, fanout := range []string{"each", "packed"} {
		t.Run(fanout, func(t *testing.T) {
			t.Parallel()
			test(t, fanout)
		})
	}
}

func awaitRevision(w *world.World, document string, revision int) (a world.Ack) {
	w.T.Helper()
	w.Await(fmt.Sprint("revision ", revision), func() bool { a = w.Status(document); return a.Revision >= revision && a.Status != "running" })
	require.Equal(w.T, revision, a.Revision)
	return a
}

func TestReplaySendsOnlyWhatFailed(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 12, "")
		target.Answer(refuse("/3", "/7", "/8"))
		a := w.Ack(3, "run", "flow.yaml", "batch.xml", "--fanout", fanout)
		require.Equal(t, ledger.Counts{Sent: 9, Failed: 3}, a.Counts)
		require.Equal(t, "refused", a.Errors[0].Problems[0].Code)

		target.Answer(refuse())
		a = w.Ack(3, "replay", a.Document, "--key", sample.StatementKey(7))
		require.Equal(t, []any{2, ledger.Counts{Sent: 10, Failed: 2}}, []any{a.Revision, a.Counts})
		require.Equal(t, []string{"/7"}, paths(target.Requests()[12:]))
		require.Equal(t, 2, target.Requests()[12].Try, "the idempotency key is the same")

		a = w.Ack(0, "replay", a.Document)
		require.Equal(t, []any{3, "complete"}, []any{a.Revision, a.Status})
		require.Equal(t, 3, w.Ack(0, "replay", a.Document).Revision)
		requireEachOnce(t, target, 12)
	})
}

func TestReplayWorksFromTheLedgerWhenHistoryIsGone(t *testing.T) {
	t.Parallel()
	w, target := web(t, 4, "")
	target.Answer(refuse("/2"))
	a := w.Ack(3, "run", "flow.yaml", "batch.xml")
	require.NoError(t, os.RemoveAll(w.Path("data/temporal")))
	target.Answer(refuse())
	require.Equal(t, 2, w.Ack(0, "replay", a.Document).Revision)
	requireEachOnce(t, target, 4)
}

func TestACorrectedFlowMapsOnlyWhatNobodyHas(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w := world.New(t)
		target := w.Target("URL")
		w.Write("a.xml", "<all><tx><n>1</n></tx><tx><n>2.5</n></tx><tx><n>3</n></tx><tx><n>4</n></tx></all>")
		flow := func(field, as, per string) string {
			return w.Write("flow.yaml", fmt.Sprintf(`name: f
read: {transaction: /all/tx}
map: {%s: {path: n, as: %s}}
targets:
  web: {http: {url: "${URL}/{number}"}, format: json, retry: {attempts: 1}}
  file: {dir: out, format: jsonl, per: %s, name: all.jsonl}`, field, as, per))
		}
		target.Answer(func(r world.Request) world.Reply {
			return world.Reply{Status: map[string]int{"/3": 400, "/4": 500}[r.Path]}
		})
		a := w.Ack(3, "run", flow("old", "integer", "document"), "a.xml", "--fanout", fanout)
		require.Equal(t, ledger.Counts{Sent: 1, Invalid: 1, Failed: 2}, a.Counts)

		require.Contains(t, w.Starter(2, "replay", a.Document, "--flow", flow("new", "decimal", "transaction")).Stderr(), "per or max")
		target.Answer(refuse())
		w.Ack(0, "replay", a.Document, "--flow", flow("new", "decimal", "document"))
		again := map[string]string{}
		for _, r := range target.Requests()[3:] {
			again[r.Path] = fmt.Sprint(strings.TrimSpace(r.Body), " try ", r.Try)
		}
		require.Equal(t, map[string]string{"/2": `{"new":2.5} try 1`, "/3": `{"new":3} try 1`, "/4": `{"old":4} try 2`}, again)
		require.Equal(t, map[string]string{
			"all.jsonl":   `{"old":1}` + "\n" + `{"old":3}` + "\n" + `{"old":4}` + "\n",
			"all-2.jsonl": `{"new":2.5}` + "\n",
		}, w.Files("out"))
	})
}

func TestARefusedBatchIsReplayedAndCanBeCorrected(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	w.Write("a.xml", "<all><tx>1</tx><tx>2</tx><tx>3</tx></all>")
	flow := func(field string) string {
		return w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx}\nmap: {"+field+": .}\n"+
			"targets: {web: {http: {url: '${URL}/{batch}'}, format: jsonl, per: document, max: 2}}")
	}
	target.Answer(refuse("/2"))
	a := w.Ack(3, "run", flow("old"), "a.xml")
	require.Equal(t, ledger.Counts{Sent: 2, Failed: 1}, a.Counts)
	require.Equal(t, 2, w.Ack(3, "replay", a.Document).Revision)
	require.Equal(t, 2, target.Requests()[2].Try)

	w.Ack(0, "replay", a.Document, "--flow", flow("new"))
	require.Equal(t, []string{"/1", "/3"}, paths(target.Taken()))
	require.Equal(t, `{"new":"3"}`+"\n", target.Taken()[1].Body)
}

func TestAHeldDocumentStartsOverUnderACorrectedFlow(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", "<all><groups>1</groups><count>2</count><tx/><tx/></all>")
	flow := func(count string) string {
		return w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx, expect: {count: /all/"+count+"}}\ntargets: {t: {dir: out}}")
	}
	held := w.Ack(3, "run", flow("groups"), "a.xml")
	require.Equal(t, int64(2), w.Ack(0, "replay", held.Document, "--flow", flow("count")).Sent)
	require.Equal(t, "cancelled", w.Status(held.Document).Status)
	require.Len(t, w.Files("out"), 2)
}

func TestStartingOverTwiceSendsOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", "<all><tx>1</tx><tx>2</tx></all>")
	refused := w.Ack(1, "run", w.Write("flow.yaml", "name: f\nread: {transaction: /all/txx}\ntargets: {t: {dir: out}}"), "a.xml")
	w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx}\ntargets: {t: {dir: out}}")
	first := w.Ack(0, "replay", refused.Document, "--flow", "flow.yaml")
	require.Equal(t, first.Document, w.Ack(0, "replay", refused.Document, "--flow", "flow.yaml").Document)
	require.Len(t, w.Files("out"), 2)
}

func TestACorrectedFlowCanAddAnArchiveOfBatches(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	a := w.Ack(0, "run", w.Write("flow.yaml", "name: f\ntargets: {t: {dir: out, per: document}}"), w.Write("a.xml", "<a/>"))
	w.Ack(0, "replay", a.Document, "--flow", w.Write("flow.yaml", "name: f\ntargets: {t: {dir: out, per: document, archive: {dir: kept}}}"))
	require.Equal(t, w.Files("out"), w.Files("kept"))
}

func TestAReplayGoesOutWhileTheAlertIsStillBeingRetried(t *testing.T) {
	t.Parallel()
	w, target := web(t, 2, "    per: document\nalert: {http: {url: '${ALERTS}'}, retry: {max_delay: 1s}}")
	alerts := w.Target("ALERTS")
	alerts.Always(world.Reply{Status: 503})
	target.Always(world.Reply{Status: 403})
	w.Start("starter", "run", "flow.yaml", "batch.xml").AwaitStderr("alert: ")
	target.Always(world.Reply{})
	replay := w.Start("starter", "replay", w.Documents()[0], "--json")
	w.Await("the batch is sent", func() bool { return len(target.Taken()) == 1 })
	alerts.Always(world.Reply{})
	require.Equal(t, 2, replay.Wait(0).Ack().Revision)
	require.Len(t, alerts.Taken(), 1)
}

func TestResettingAParentThatContinuedAsNewReachesEveryChild(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	target.Always(world.Reply{Status: 400})
	w.Write("a.xml", "<all>"+strings.Repeat("<tx/>", 760)+"</all>")
	w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx}\ntargets: {t: {http: {url: '${URL}'}, when: number == 1}}")
	document := w.Ack(3, "run", "flow.yaml", "a.xml").Document
	target.Always(world.Reply{})
	w.Worker()
	require.NoError(t, w.Temporal().Reset(document))
	require.Equal(t, "complete", awaitRevision(w, document, 2).Status)
}

func TestAnyResetRedoesOnlyWhatIsOpen(t *testing.T) {
	t.Parallel()
	w, target := web(t, 6, "  file: {dir: out, per: document, format: jsonl}\nacknowledge: {dir: acks}")
	target.Answer(refuse("/2", "/5"))
	document := w.Ack(3, "run", "flow.yaml", "batch.xml").Document
	batch := w.Files("out")
	w.Worker()
	temporal := w.Temporal()
	child := func(number int) string { return fmt.Sprintf("%s-%d-%s", document, number, sample.StatementKey(number)) }
	temporal.AwaitWorkflows("ExecutionStatus = 'Failed' AND Outcome = 'failed'", 2)
	target.Answer(refuse())

	require.NoError(t, temporal.Reset(child(1)))
	require.Equal(t, int64(2), awaitRevision(w, document, 2).Failed)

	cli := testkit.Program(t, "temporal")
	for name, value := range w.TemporalEnv() {
		w.Env[name] = value
	}
	w.Start(cli, "workflow", "reset", "-w", child(2), "--type", "FirstWorkflowTask", "--reason", "test").Wait(0)
	require.Equal(t, int64(1), awaitRevision(w, document, 3).Failed)

	temporal.AwaitWorkflows("WorkflowType = 'Document' AND ExecutionStatus = 'Failed'", 3)
	require.NoError(t, temporal.Reset(document))
	require.Equal(t, "complete", awaitRevision(w, document, 4).Status)

	require.Equal(t, []string{"/2", "/5"}, paths(target.Requests()[6:]))
	require.Equal(t, batch, w.Files("out"))
	w.Await("every revision is filed", func() bool {
		return len(slices.DeleteFunc(slices.Collect(maps.Keys(w.Files("acks"))), func(name string) bool { return name[0] == '.' })) == 4
	})
}

func TestResettingTheSettlerSendsAFailedBatch(t *testing.T) {
	t.Parallel()
	w, target := web(t, 3, "    per: document\n")
	target.Always(world.Reply{Status: 403})
	document := w.Ack(3, "run", "flow.yaml", "batch.xml").Document
	w.Worker()
	temporal := w.Temporal()
	temporal.AwaitWorkflows("ExecutionStatus = 'Failed' AND WorkflowType = 'Settle'", 1)
	target.Always(world.Reply{})
	require.NoError(t, temporal.Reset(document+"-settle"))
	require.Equal(t, "complete", awaitRevision(w, document, 2).Status)
	require.Len(t, target.Taken(), 1)
}

func TestResettingARunningChildLetsTheDocumentFinish(t *testing.T) {
	t.Parallel()
	w, target := web(t, 3, "    retry: {delay: 1h}\n")
	target.Answer(func(r world.Request) world.Reply {
		if r.Path == "/2" && r.Try == 1 {
			return world.Reply{Status: 503}
		}
		return world.Reply{}
	})
	run := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json")
	run.AwaitStderr("will be tried again")
	require.NoError(t, w.Temporal().Reset(w.Documents()[0]+"-2-"+sample.StatementKey(2)))
	require.Equal(t, 1, run.Wait(0).Ack().Revision)
	requireEachOnce(t, target, 3)
}
