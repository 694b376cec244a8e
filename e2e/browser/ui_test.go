// Package browser_test uses the embedded web UI as an operator does.
package browser_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestAnOperatorFindsAFailedTransactionAndResetsIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exchange := w.Target("EXCHANGE_URL")
	w.Env["EXCHANGE_TOKEN"] = "t0ken"
	exchange.Answer(func(r world.Request) world.Reply {
		if r.Try == 1 && strings.Contains(r.Body, sample.StatementKey(7)) {
			return world.Reply{Status: 409}
		}
		return world.Reply{}
	})
	w.Statements("batch.xml", sample.Statements{Count: 12})
	w.Worker()
	run := w.Starter(3, "run", world.Example("statements/exchange.yaml"), "batch.xml", "--json")
	document := run.Ack().Document
	failed := document + "-7-" + sample.StatementKey(7)
	w.Temporal().AwaitWorkflows("ExecutionStatus != 'Running' AND Document = '"+document+"'", 14)

	page := browser.Open(t)
	workflows := "http://" + w.Address().UI + "/namespaces/default/workflows?query="
	page.MustNavigate(workflows)
	page.MustElementR("body", "To log in")
	printed := regexp.MustCompile(`http://\S+`).FindString(run.Stderr())
	page.MustNavigate(printed)
	page.MustElementR("h1", document)
	require.NotContains(t, page.MustInfo().URL, "token")

	page.MustNavigate(workflows + url.QueryEscape("Document='"+document+"'"))
	page.MustElementR("td", document+"-12-"+sample.StatementKey(12))
	page.MustElementR("td", "/Failed/i")
	browser.Screenshot(t, page, "workflows")

	page.MustNavigate(printed)
	page.MustElementR("h1", document)
	page.MustElementR("a", `Relationships\s*12`)
	page.MustElementR("body", "Transaction 7 of 12, key "+sample.StatementKey(7))
	browser.Screenshot(t, page, "document")
	page.MustElementR("a", `^\s*Memo\s*$`).MustClick()
	page.MustElementR("body", "11 sent, 0 skipped, 0 invalid, 1 failed")

	page.MustNavigate(workflows + url.QueryEscape("BusinessKey='"+sample.StatementKey(7)+"'"))
	page.MustElementR("td a", failed).MustClick()
	page.MustElementR("h1", failed)
	page.MustElementR("body", "redoes only what is open")
	(&operator{page: page}).resets()

	w.Await("the acknowledgement turns complete", func() bool { return w.Status(document).Status == "complete" })
	require.Equal(t, 2, w.Status(document).Revision)
	require.Len(t, exchange.Requests(), 13)
	require.Contains(t, exchange.Requests()[12].Body, sample.StatementKey(7))
}
