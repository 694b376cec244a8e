package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/world"
)

// showAcknowledgement opens what status --html prints.
func showAcknowledgement(w *world.World, page *rod.Page, document string) {
	page.MustSetDocumentContent(w.Start("starter", "status", document, "--html").Wait(world.AnyStatus).Stdout())
}

func TestASmallRunSaysHowToSeeItsDocument(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("flow.yaml", "name: small\nread: {format: csv, key: id}\ntargets: {out: {dir: out}}")
	run := w.Starter(0, "run", "flow.yaml", w.Write("small.csv", "id,n\na,1\n"), "--json")
	document := run.Ack().Document
	advice := "leave worker running and open the link from: starter ui " + document
	require.Contains(t, run.Stderr(), advice)
	status := w.Starter(0, "status", document).Stderr()
	require.Contains(t, status, advice)
	require.NotContains(t, status, "http://")

	w.Worker()
	page := browser.Open(t)
	page.MustNavigate(strings.TrimSpace(w.Starter(0, "ui", document).Stdout()))
	page.MustElementR("h1", document)

	for _, args := range [][]string{{"run", "flow.yaml", "small.csv", "--again"}, {"status", document}} {
		said := w.Starter(0, args...).Stderr()
		require.Regexp(t, `Watch \S+ at http://\S+\n`, said)
		require.NotContains(t, said, "starter ui", "the worker keeps the link alive")
	}
}

func TestARunningAcknowledgementShowsOnlyWhatIsBeingRetried(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("BOOKS")
	target.Answer(func(r world.Request) world.Reply {
		if r.Path == "/0" {
			return world.Reply{Status: http.StatusUnprocessableEntity}
		}
		return world.Reply{Status: http.StatusServiceUnavailable}
	})
	w.Write("flow.yaml", `name: retried
read: {format: csv, key: id}
fanout: packed
targets: {books: {http: {url: "${BOOKS}/{key}"}, concurrency: 1, retry: {delay: 2m, max_delay: 2m}}}`)
	rows := "id,n\n"
	for i := range 40 {
		rows += fmt.Sprintf("%d,1\n", i)
	}
	w.Worker()
	page := browser.Open(t)
	// The first document shows that the target is down, the next two probe it, and the last is left without a try.
	for i, content := range []string{rows, "id,n\na,1\na,2\na,3\n", "id,n\nb,2\n", "id,n\nc,3\n"} {
		document := w.Ack(0, "run", "flow.yaml", w.Write("orders.csv", content), "--detach").Document
		w.Await("the acknowledgement gives the cause", func() bool { return strings.Contains(w.Status(document).Reason, "503") })
		showAcknowledgement(w, page, document)
		browser.Screenshot(t, page, fmt.Sprint("running-", i))
		reason := page.MustElement("#notes").MustText()
		require.Regexp(t, `^(retrying|waiting for) books: .*answered 503`, reason)
		require.NotContains(t, reason, "answered 422")
		require.Equal(t, 1, strings.Count(reason, "books: "), reason)
		if i == 0 {
			require.Contains(t, page.MustElement("#transactions").MustText(), "answered 422")
		}
	}
	for _, r := range target.Requests() {
		require.NotEqual(t, "/c", r.Path)
	}
}

func TestTheAcknowledgementFitsAPhoneAndADesktop(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := "name: wide\nread: {format: csv, key: id}\nfanout: packed\nmap: {amount: {path: amount, as: decimal}}\ntargets:\n"
	for _, name := range []string{"books", "archive", "warehouse", "tax", "bank", "crm", strings.Repeat("general_ledger_", 4)} {
		flow += fmt.Sprintf("  %s: {dir: out, per: document, format: jsonl}\n", name)
	}
	keys := []string{"000569635", "INV-2027-000123", "3f2b8c1e-9a4d-4e7b-b1c6-5d8e2f7a9c30"}
	rows := "id,amount\n" + strings.Repeat("fine,1\n", 12_000)
	for _, key := range append(keys, strings.Repeat("K", 150)) {
		rows += key + "," + strings.Repeat("twelve_thousand_", 20) + "\n"
	}
	name := w.Write("orders_from_the_northern_region_2027_01_04_final.csv", rows)
	page := browser.Open(t)
	showAcknowledgement(w, page, w.Ack(3, "run", w.Write("flow.yaml", flow), name).Document)

	for _, width := range []int{390, 910, 1200} {
		page.MustSetViewport(width, 1100, 1, false)
		page.MustElement("#links").MustScrollIntoView()
		browser.Screenshot(t, page, fmt.Sprint("acknowledgement-", width))
		outside := page.MustEval(`() => [...document.querySelectorAll("main *")].filter(e => {
			const box = e.getBoundingClientRect(), frame = (e.closest("section") ?? document.body).getBoundingClientRect()
			return box.width > 0 && (box.left < frame.left || box.right > frame.right)
		}).map(e => e.outerHTML.slice(0, 80))`)
		require.Empty(t, outside.Arr(), "at %d px", width)
		whole := page.MustEval(`() => [...document.querySelectorAll(".key code")].filter(e => e.offsetHeight < 25).map(e => e.textContent)`)
		require.Equal(t, strings.Join(keys, " "), whole.Join(" "), "at %d px each key that can has one line", width)
		require.GreaterOrEqual(t, page.MustEval(`() => document.querySelector("svg text").getBoundingClientRect().height`).Num(), 12.0)
	}
}
