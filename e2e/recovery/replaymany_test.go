package recovery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

const ordersFlow = "name: orders\nread: {format: csv, key: id}\nfanout: packed\ntargets:\n  web: {http: {url: '${URL}/{key}'}, format: json}\n"

func TestOneCommandMendsAHundredDocumentsAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	target.Answer(func(r world.Request) world.Reply {
		if strings.HasSuffix(r.Path, "b") {
			return world.Reply{Status: 422}
		}
		return world.Reply{}
	})
	run := []string{"run", w.Write("flow.yaml", ordersFlow)}
	for i := range 100 {
		run = append(run, w.Write(fmt.Sprintf("in/%d.csv", i), fmt.Sprintf("id,n\n%da,1\n%[1]db,2\n", i)))
	}
	w.Starter(3, run...)

	target.Always(world.Reply{})
	acks := w.Starter(0, "replay", "--all", "--json").Acks()
	require.Len(t, acks, 100)
	for _, a := range acks {
		require.Equal(t, []any{"complete", ledger.Counts{Sent: 2}}, []any{a.Status, a.Counts})
	}
	require.Equal(t, "No document was replayed.\n", w.Starter(0, "replay", "--all").Stdout())
	requireEachOnce(t, target, 200)
	require.Len(t, target.Requests(), 300)
}

func TestOneDocumentsTroubleStopsNoOtherReplay(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	target.Always(world.Reply{Status: 422})
	w.Write("flow.yaml", ordersFlow)
	w.Write("other.yaml", strings.Replace(ordersFlow, "orders", "other", 1))
	var ids []string
	run := []string{"run", "flow.yaml", "--json"}
	for _, key := range []string{"a", "b", "c"} {
		run = append(run, w.Write(key+".csv", "id,n\n"+key+",1\n"))
	}
	for _, a := range w.Starter(3, run...).Acks() {
		ids = append(ids, a.Document)
	}
	other := w.Ack(3, "run", "other.yaml", "a.csv").Document
	w.Starter(0, "cancel", ids[0])

	target.Always(world.Reply{})
	w.Write("corrected.yaml", strings.Replace(ordersFlow, "{key}", "new/{key}", 1))
	lines := w.Starter(1, "replay", "no-such", ids[0], other, ids[1], ids[1], "--flow", "corrected.yaml").Stdout()
	require.Contains(t, lines, "no-such  error     no such document")
	require.Contains(t, lines, ids[0]+" was cancelled, which is final")
	require.Contains(t, lines, "but the document belongs to other")
	require.Contains(t, lines, ids[1]+"  complete  1 sent\n")
	require.Contains(t, lines, "Documents: 1 complete, 3 with an error.")

	require.Equal(t, ids[2], w.Ack(0, "replay", "--all", "--flow", "corrected.yaml").Document)
	require.Equal(t, []string{"/new/b", "/new/c"}, paths(target.Taken()))
	require.Equal(t, 1, w.Status(other).Revision)

	require.Empty(t, w.Starter(0, "replay", "--all", "--until", "1h", "--json").Stdout())
	for _, wrong := range [][]string{
		{}, {"--all", other}, {other, "--since", "1h"}, {"--all", "--key", "a"}, {"--all", "--status", "broken"},
		{"--all", "--name", "other", "--flow", "corrected.yaml"},
	} {
		w.Starter(2, append([]string{"replay"}, wrong...)...)
	}
}

func TestAStartOverThatIsKilledIsFinishedByTheSameCommand(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	acks := w.Target("ACKS")
	w.Write("a.xml", "<all><groups>1</groups><count>2</count><tx>1</tx><tx>2</tx></all>")
	const flow = "name: f\nread: {transaction: /all/tx, expect: {count: /all/%s}}\ntargets: {t: {dir: out}}\nacknowledge: {http: {url: '${ACKS}'}}"
	held := w.Ack(3, "run", w.Write("flow.yaml", fmt.Sprintf(flow, "groups")), "a.xml").Document
	w.Write("flow.yaml", fmt.Sprintf(flow, "count"))
	require.Contains(t, w.Starter(0, "replay", "--all", "--flow", "flow.yaml").Stderr(), "Left alone: 1 held")

	// The successor is made only once the cancellation is acknowledged, so a slow receiver holds the command in between.
	acks.Always(world.Reply{Delay: time.Hour})
	command := []string{"replay", "--all", "--status", "held", "--flow", "flow.yaml"}
	killed := w.Start("starter", command...)
	w.Await("the cancellation is being acknowledged", func() bool { return len(acks.Requests()) == 2 })
	killed.Kill()
	require.Equal(t, []string{held}, w.Documents())

	acks.Always(world.Reply{})
	successor := w.Ack(0, command...)
	require.EqualValues(t, 2, successor.Sent)
	require.Equal(t, successor.Document, w.Ack(0, "replay", held, "--flow", "flow.yaml").Document)
	require.Len(t, w.Documents(), 2)
	require.Len(t, w.Files("out"), 2)
}

func TestDocumentsWithTheSameContentEachGetASuccessor(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", "<all><groups>2</groups><count>1</count><tx>1</tx></all>")
	const flow = "name: f\nread: {transaction: /all/tx, expect: {count: /all/%s}}\ntargets: {t: {dir: out}}"
	w.Starter(3, "run", w.Write("flow.yaml", fmt.Sprintf(flow, "groups")), "a.xml", "a.xml", "--again")
	w.Starter(0, "replay", "--all", "--status", "held", "--flow", w.Write("flow.yaml", fmt.Sprintf(flow, "count")))
	require.Len(t, w.Files("out"), 2)
}
