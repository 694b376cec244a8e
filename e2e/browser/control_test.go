package browser_test

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

func TestTroubleStandsOutAndAnyWorkerServesAHeldDocument(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	shop := w.Target("URL")
	flow := writeFlow(w, toShop+", retry: {delay: 1h}")
	partial := w.Ack(3, "run", flow, writeOrders(w, "partial.xml", 3, 3, 2)).Document
	held := w.Ack(3, "run", flow, writeOrders(w, "held.xml", 2, 3)).Document
	other := w.Ack(3, "run", flow, writeOrders(w, "other.xml", 2, 4)).Document
	shop.Always(world.Reply{Status: 503})
	run := w.Start("starter", "run", flow, writeOrders(w, "paused.xml", 1, 1))
	run.AwaitStderr("will be tried again")
	require.NoError(t, run.Signal(os.Interrupt))
	run.Wait(1)
	w.Ack(0, "pause", "paused")

	// This worker lacks the flow's variable, so it hosts the web UI and serves none of the documents.
	bare := w.With("URL", "")
	delete(bare.Env, "URL")
	bare.Worker()
	o := logIn(t, w)
	o.until(o.workflows, "the front page shows all trouble", matchesAll([]string{
		"FAILED " + partial + " Document partial",
		"partial: Transaction 2, key K2, is invalid",
		held + "-attention NeedsAttention held: mismatch",
		"paused: nothing is sent",
		"Saved Views 2",
	}))
	o.screenshot("front")
	o.sees(partial+"-attention", "starter replay")
	o.screenshot("attention")

	o.cancels(held)
	o.awaitStatus(held, "cancelled")
	o.sees(held, "CANCELED")

	w.Worker()
	o.until(o.workflows+"/"+other, "a worker polls", func(text string) bool {
		return strings.Contains(text, "held:") && !strings.Contains(strings.ToLower(text), "no workers")
	})
	o.cancels(other)
	o.awaitStatus(other, "cancelled")
	o.finds(needsPerson, 2, partial, "paused")
}

func TestAllOfALargeDocumentIsReachedFromIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	worker := w.Worker()
	o := logIn(t, w)
	run := w.Start("starter", "run", writeFlow(w, "dir: out, per: document"), writeOrders(w, "a.xml", 1000, 1000, 7))
	w.Await("it has begun", func() bool { return len(w.Documents()) == 1 })
	document := w.Documents()[0]
	o.sees(document, `Transaction \d+ of 1000|Revision 1`)
	o.screenshot("progress")
	run.Wait(3)

	// The queue of the command is not served any more, so nothing here comes from a query.
	o.sees(document, "Revision 1 is partial: 999 sent", "Transaction 7, key K7", "User Metadata links")
	links := o.links()
	o.screenshot("links")
	require.Contains(t, links, o.workflows+"/"+document+"-settle")
	require.Contains(t, links[0], "NeedsAttention")
	o.until(links[1], "the failures are listed", matchesAll([]string{document + "-7-K7"}))
	o.until(links[3], "all transactions are listed", matchesAll([]string{`1,?000 Workflows`}))
	o.sees(document+"-attention", "partial")
	require.Contains(t, o.links(), o.workflows+"/"+url.PathEscape(document+"-7-K7"))
	require.NotContains(t, worker.Stderr(), "WARN")
}

func TestTerminateAndCancelStopTheSending(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	shop := w.Target("URL")
	shop.Always(world.Reply{Status: 503})
	w.Worker()
	o := logIn(t, w)
	flow := writeFlow(w, toShop+", retry: {delay: 1s, max_delay: 1s, attempts: 1000}")
	document := w.Ack(0, "run", flow, writeOrders(w, "three.xml", 3, 3), "--detach").Document
	o.cancels(document + "-1-K1")
	o.sees(document+"-1-K1", "has failed: cancelled at target shop")
	o.terminates(document + "-2-K2")
	o.sees(document+"-2-K2", "has failed: cancelled at target shop")
	shop.Always(world.Reply{})
	a := o.awaitStatus(document, "partial")
	require.Equal(t, ledger.Counts{Sent: 1, Failed: 2}, a.Counts)
	require.Equal(t, "cancelled", a.Errors[0].Problems[0].Code)
	require.Len(t, shop.Taken(), 1)
	require.Equal(t, int64(3), w.Ack(0, "replay", document).Sent)

	document = w.Ack(0, "run", writeFlow(w, toShop+", rate: 5/s"), writeOrders(w, "many.xml", 5000, 5000), "--detach").Document
	w.Await("it is under way", func() bool { return len(shop.Taken()) > 3 })
	o.terminates(document)
	a = o.awaitStatus(document, "cancelled")
	o.sees(document, "CANCELED", fmt.Sprintf(`"sent": %d\b`, a.Sent))
	o.screenshot("terminated")
	require.Len(t, shop.Taken(), 3+int(a.Sent))
}
