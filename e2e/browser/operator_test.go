package browser_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/world"
)

// needsPerson is the search that the manual gives.
const needsPerson = `WorkflowType = "NeedsAttention" AND ExecutionStatus = "Running"`

// operator is a person in front of the web UI of a world.
type operator struct {
	*world.World
	t    *testing.T
	page *rod.Page
	// workflows is the address of the list of workflows.
	workflows string
}

// logIn opens the embedded web UI, which some command of the world must be hosting.
func logIn(t *testing.T, w *world.World) *operator {
	o := &operator{World: w, t: t, page: browser.Open(t)}
	o.page.MustNavigate(strings.TrimSpace(w.Starter(0, "ui").Stdout())).MustWaitLoad()
	o.workflows = "http://" + w.Address().UI + "/namespaces/default/workflows"
	return o
}

func (o *operator) text() string { return o.page.MustElement("body").MustText() }

// until loads a page again and again until its text is as wanted, since Temporal's search lags behind.
func (o *operator) until(address, what string, wanted func(text string) bool) {
	o.t.Helper()
	// A busy machine may need longer to draw the page, so each load gets more time.
	patience := time.Second
	var loaded time.Time
	text := ""
	defer func() {
		if o.t.Failed() {
			o.t.Log("the page has:", text)
		}
	}()
	o.Await(what, func() bool {
		if time.Since(loaded) > patience {
			o.page.MustNavigate(address).MustWaitLoad()
			loaded = time.Now()
			patience *= 2
		}
		time.Sleep(100 * time.Millisecond)
		text = o.text()
		return wanted(text)
	})
}

func matchesAll(patterns []string) func(string) bool {
	return func(text string) bool {
		// A long line is wrapped on the page.
		text = strings.Join(strings.Fields(text), " ")
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(text) })
	}
}

// sees opens the first page of a workflow, and waits until it matches all patterns.
func (o *operator) sees(id string, patterns ...string) {
	o.t.Helper()
	o.until(o.workflows+"/"+url.PathEscape(id), fmt.Sprint(id, " shows ", patterns), matchesAll(patterns))
}

// finds searches, and waits until the list has so many rows and matches all patterns.
func (o *operator) finds(query string, rows int, patterns ...string) {
	o.t.Helper()
	patterns = append(patterns, fmt.Sprintf(`\b%d Workflows?\b`, rows))
	o.until(o.workflows+"?query="+url.QueryEscape(query), fmt.Sprint(query, " finds ", patterns), matchesAll(patterns))
}

func (o *operator) press(label string) {
	const find = `label => [...document.querySelectorAll("button, [role=menuitem]")].findLast(b => b.checkVisibility() && b.innerText.trim() == label) ?? null`
	o.page.MustElementByJS(find, label).MustClick()
}

// confirm waits until the dialog has closed, since leaving the page sooner would break its request off.
func (o *operator) confirm() {
	o.page.MustElementR("dialog[open] button", "Confirm|Terminate").MustClick()
	o.page.MustWait(`() => !document.querySelector("dialog[open]")`)
}

// resets resets the open workflow to its last event, where a plain workflow would only repeat its recorded failure.
func (o *operator) resets() {
	o.press("Reset")
	o.page.MustElement("dialog[open] button:has(#reset-event-id)").MustClick()
	o.page.MustElementByJS(`() => [...document.querySelectorAll("[role=option]")].findLast(o => o.checkVisibility()) ?? null`).MustClick()
	o.confirm()
}

func (o *operator) cancels(id string) {
	o.sees(id, "Request Cancellation")
	o.press("Request Cancellation")
	o.confirm()
}

func (o *operator) terminates(id string) {
	o.sees(id, "More Actions")
	o.press("More Actions")
	o.press("Terminate")
	o.confirm()
}

// links returns where the links in the tab User Metadata of the open workflow lead, in order.
func (o *operator) links() (all []string) {
	o.page.MustElementR("a", `^\s*User Metadata\s*$`).MustClick()
	o.Await("the details have links", func() bool {
		const read = `() => [...document.querySelectorAll("iframe")].flatMap(f => [...f.contentDocument?.querySelectorAll("a") ?? []]).map(a => a.href)`
		for _, link := range o.page.MustEval(read).Arr() {
			all = append(all, link.Str())
		}
		return len(all) > 0
	})
	return all
}

func (o *operator) screenshot(name string) { browser.Screenshot(o.t, o.page, name) }

func (o *operator) awaitStatus(document, status string) world.Ack {
	o.t.Helper()
	var a world.Ack
	o.Await(document+" is "+status, func() bool {
		a = o.Status(document)
		return a.Status == status
	})
	return a
}

// writeOrders writes a file with an order on each line from the second on. The amount of an invalid one is a secret.
func writeOrders(w *world.World, name string, count, stated int, invalid ...int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "<all><count>%d</count>\n", stated)
	for number := 1; number <= count; number++ {
		amount := "1.50"
		if slices.Contains(invalid, number) {
			amount = "s3cret"
		}
		fmt.Fprintf(&text, "<order><id>K%d</id><amount>%s</amount></order>\n", number, amount)
	}
	return w.Write(name, text.String()+"</all>")
}

// writeFlow writes a flow for such files, whose one target has the given settings.
func writeFlow(w *world.World, target string) string {
	return w.Write("flow.yaml", `name: orders
read: {transaction: /all/order, key: id, expect: {count: /all/count}}
map: {id: id, amount: {path: amount, as: decimal}}
targets: {shop: {format: json, `+target+"}}")
}

const toShop = "http: {url: '${URL}/{number}'}"

func requestsTo(target *world.Target, path string) int {
	return len(slices.DeleteFunc(target.Requests(), func(r world.Request) bool { return r.Path != path }))
}

func (o *operator) requireNoPayload() { require.NotContains(o.t, o.text(), "s3cret") }
