// Package setup tests what people use to set a flow up and to look after it.
package setup

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

// show opens a page from a server that counts what else the browser asks it for.
func show(t *testing.T, page *rod.Page, source string) (others *atomic.Int32) {
	others = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write([]byte(source))
		} else if r.URL.Path != "/favicon.ico" {
			others.Add(1)
		}
	}))
	t.Cleanup(server.Close)
	page.MustNavigate(server.URL).MustWaitLoad()
	return others
}

func texts(page *rod.Page, selector string) (all []string) {
	for _, text := range page.MustEval(`s => [...document.querySelectorAll(s)].map(e => e.textContent)`, selector).Arr() {
		all = append(all, text.Str())
	}
	return all
}

func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	page := browser.Open(t)
	w.Worker()

	t.Run("counts, progress, causes and links", func(t *testing.T) {
		w.Target("LEDGER").Answer(func(r world.Request) world.Reply {
			if strings.HasSuffix(r.Path, "00") {
				return world.Reply{Status: http.StatusUnprocessableEntity}
			}
			return world.Reply{}
		})
		w.Statements("batch.xml", sample.Statements{Count: 3000, Invalid: []int{7, 146, 2900}})
		flow := w.StatementsFlow("flow.yaml", `
  expect: {count: /StatementBatch/Trailer/Count}
targets:
  books: {dir: out, per: document, max: 1000, format: jsonl}
  ledger: {http: {url: "${LEDGER}/{key}"}, format: json}
acknowledge: {dir: acks, format: html}`)
		a := w.Ack(3, "run", flow, "batch.xml")
		for _, source := range []string{w.Only("acks"), w.Starter(3, "status", a.Document, "--html").Stdout()} {
			show(t, page, source)
			require.Equal(t, []string{"partial"}, texts(page, "#status"))
			require.Equal(t, []string{"2,967", "0", "3", "30", "0"}, texts(page, "#counts b"))
			require.Equal(t, []string{"checked and mapped: 3,000", "sent to books: 2,997", "sent to ledger: 2,967"}, texts(page, ".legend span"))
			require.Equal(t, []string{"30", "3", "3", "3", "3"}, texts(page, "#causes td:first-child"))
			require.Len(t, texts(page, "#transactions .key"), 33)
			require.InDelta(t, 0.98, page.MustEval(`() => { const e = document.querySelector("#counts i.sent"); return e.offsetWidth / e.parentNode.offsetWidth }`).Num(), 0.02)
		}
		page.MustSetViewport(1200, 1500, 1, false)
		browser.Screenshot(t, page, "acknowledgement")
		owner := w.LoggedIn()
		for _, link := range []string{"a.open", "#causes a", "#transactions tr:last-child a"} {
			url := page.MustElement(link).MustProperty("href").Str()
			reply, err := owner.Get(strings.Replace(url, "/namespaces/", "/api/v1/namespaces/", 1))
			require.NoError(t, err)
			require.NoError(t, reply.Body.Close())
			require.Equal(t, http.StatusOK, reply.StatusCode, "the web UI knows %s", url)
		}
	})

	t.Run("hostile text stays text", func(t *testing.T) {
		hostile := []string{
			`<script>document.title="taken"</script>`, `"><img src=/x onerror="document.title='taken'">`, `</style><link rel=stylesheet href=/y>`,
			`javascript:document.title='taken'`, `{{.Document}} &amp; ' onmouseover='x`, `</td></table><iframe src=/z>`,
		}
		var items strings.Builder
		for _, text := range append(hostile, "\u202etxt.exe", strings.Repeat("W", 900)) {
			_, _ = fmt.Fprintf(&items, "<item><id>%s</id><n>%[1]s</n></item>", html.EscapeString(text))
		}
		name := w.Write("<b onclick=x>'&.xml", "<all>"+items.String()+"</all>")
		flow := w.Write("hostile.yaml", "name: hostile\nread: {transaction: /all/item, key: id}\nmap: {n: {path: n, as: integer}}\ntargets: {out: {dir: out}}")
		others := show(t, page, w.Starter(3, "status", w.Ack(3, "run", flow, name).Document, "--html").Stdout())
		browser.Screenshot(t, page, "hostile")
		require.Equal(t, name+": partial", page.MustInfo().Title)
		require.Equal(t, append(hostile, " txt.exe"), texts(page, "#transactions .key")[:7])
		require.Contains(t, texts(page, "#transactions td:last-child")[0], "<script>")
		require.Empty(t, texts(page, "script, img, link, iframe, [onclick], [onerror], [onmouseover], a:not([href^='http://127.0.0.1:'])"))
		require.True(t, page.MustEval(`() => [document.documentElement, ...document.querySelectorAll("section")].every(e => e.scrollWidth <= e.clientWidth)`).Bool())
		require.Zero(t, others.Load())
	})
}
