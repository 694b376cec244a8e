package browser_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	ui "github.com/temporalio/ui-server/v2/server"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func TestCausesAndMendsOnTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	shop := w.Target("URL")
	w.Worker()
	o := logIn(t, w)
	readsCauses(o, shop)
	mendsOneOfAPack(o, shop)
}

func TestCausesAndMendsOnACluster(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	shop := w.Target("URL")
	cluster := servers.StartTemporal(t, servers.StartPostgres(t))
	for _, setting := range cluster.Environment() {
		name, value, _ := strings.Cut(setting, "=")
		w.Env[name] = value
	}
	port := servers.FreePort(t)
	settings := &config.Config{TemporalGRPCAddress: cluster.Address, Host: "127.0.0.1", Port: port, EnableUI: true, HideLogs: true, DisableNewsFetch: true}
	settings.CORS.CookieInsecure = true
	pages := ui.NewServer(server_options.WithConfigProvider(settings))
	go func() { _ = pages.Start() }()
	t.Cleanup(pages.Stop)
	w.Worker()

	workflows := fmt.Sprintf("http://127.0.0.1:%d/namespaces/%s/workflows", port, servers.TemporalNamespace)
	o := &operator{World: w, t: t, page: browser.Open(t), workflows: workflows}
	readsCauses(o, shop)
	mendsOneOfAPack(o, shop)
}

func readsCauses(o *operator, shop *world.Target) {
	shop.Answer(func(r world.Request) world.Reply {
		return world.Reply{Status: map[string]int{"/2": 422, "/4": 503}[r.Path], Body: "s3cret"}
	})
	flow := writeFlow(o.World, toShop+", retry: {delay: 1h}")
	document := o.Ack(0, "run", flow, writeOrders(o.World, "few.xml", 4, 4, 3), "--detach").Document
	o.sees(document+"-2-K2", `key K2, has failed: refused at target shop \(answered 422\), line 3`)
	o.requireNoPayload()
	o.screenshot("transaction")
	o.sees(document+"-3-K3", `key K3, is invalid: \w+ at /amount, line 4`)
	o.requireNoPayload()
	o.sees(document+"-4-K4", `Pending Activities 1`)
	o.page.MustElementR("a", "Pending Activities").MustClick()
	o.page.MustElementR("body", `shop: the message is still open after try 1 of \d+\s+\(answered\s+503\)`)
	o.requireNoPayload()
	o.sees(document, `running: 1 sent, 0 skipped, 1 invalid, 1 failed, 1 pending; retrying target shop \(answered 503\)`)
	o.screenshot("waiting")

	held := o.Ack(3, "run", flow, writeOrders(o.World, "short.xml", 2, 3)).Document
	o.sees(held, `held: .* mismatch, a stated count or total is not met at /all/count, line 1`)
	o.screenshot("held")
	refused := o.Ack(1, "run", flow, o.Write("broken.xml", "<all>\n<order>s3cret</all>")).Document
	o.sees(refused, `Nothing was sent: line 2, column \d+: the XML is not well-formed`)
	o.requireNoPayload()
	o.finds(needsPerson, 2, held, refused)

	o.Ack(0, "cancel", held)
	o.cancels(refused + "-attention")
	o.finds(needsPerson, 0)
}

func mendsOneOfAPack(o *operator, shop *world.Target) {
	var mended atomic.Bool
	shop.Answer(func(r world.Request) world.Reply {
		if !mended.Load() && (r.Path == "/700" || r.Path == "/701" || r.Path == "/4500") {
			return world.Reply{Status: 422}
		}
		return world.Reply{}
	})
	document := o.Ack(3, "run", writeFlow(o.World, toShop), writeOrders(o.World, "many.xml", 5000, 5000)).Document
	o.sees(document, "FAILED", `Revision 1 is partial: 4997 sent, .* 3 failed, .* Transaction 700, key K700`)
	o.screenshot("partial")
	o.finds(needsPerson, 1, document)
	o.finds(`BusinessKey = "K701"`, 1, "FAILED", document+"-701-K701")

	mended.Store(true)
	o.sees(document+"-701-K701", `answered 422\), line 702`)
	o.resets()
	o.sees(document, `Revision 2 is partial: 4998 sent, .* 2 failed`)
	o.sees(document+"-701-K701", "COMPLETED")
	require.Equal(o.t, []int{1, 2, 1}, []int{requestsTo(shop, "/700"), requestsTo(shop, "/701"), requestsTo(shop, "/4500")})

	o.Ack(0, "replay", document)
	o.sees(document, "COMPLETED", `"revision": 3`, `"sent": 5000`)
	o.sees(document+"-700-K700", "COMPLETED")
	o.finds(needsPerson, 0)
}
