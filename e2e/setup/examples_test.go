package setup

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/catalog"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

// examples runs each flow under examples/ on the input that comes with it, and checks what arrives.
var examples = map[string]func(t *testing.T, w *world.World, flow string){
	"statements/flow.yaml":     statementsExample,
	"statements/exchange.yaml": exchangeExample,
	"statements/large.yaml":    largeExample,
	"invoices/flow.yaml":       invoicesExample,
	"payroll/flow.yaml":        payrollExample,
	"products/flow.yaml":       productsExample,
	"orders/flow.yaml":         ordersExample,
	"fragments/flow.yaml":      fragmentsExample,
	"custom-worker/flow.yaml":  customExample,
	"custom-plugins/flow.yaml": pluginsExample,
}

func TestEveryExampleFlowRuns(t *testing.T) {
	t.Parallel()
	var flows []string
	require.NoError(t, fs.WalkDir(os.DirFS(world.Example("")), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Base(name) == "tests" {
			return fs.SkipDir
		}
		if path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" {
			flows = append(flows, name)
		}
		return err
	}))
	require.ElementsMatch(t, flows, slices.Collect(maps.Keys(examples)), "each flow needs a function that runs it")
	for _, flow := range flows {
		require.Contains(t, readFile(t, world.Example("README.md")), "]("+flow+")")
		t.Run(flow, func(t *testing.T) {
			t.Parallel()
			examples[flow](t, world.New(t), world.Example(flow))
		})
	}
}

var statementBatch = world.Example("statements/batch.xml")

const statementsInBatch = 25

func requireSent(w *world.World, count int64, args ...string) world.Ack {
	w.T.Helper()
	a := w.Ack(0, append([]string{"run"}, args...)...)
	require.Equal(w.T, "complete", a.Status)
	require.Equal(w.T, ledger.Counts{Sent: count}, a.Counts)
	return a
}

func statementsExample(t *testing.T, w *world.World, flow string) {
	requireSent(w, statementsInBatch, flow, statementBatch)
	records := slices.Collect(strings.Lines(w.Only("out")))
	require.Len(t, records, statementsInBatch)
	require.Equal(t, `{"id":"000569490","sender":"ST_999","date":"2026-03-13","buyer":"Société Fluviale","currency":"EUR",`+
		`"lines":[{"number":1,"description":"Crème base 25 kg","amount":759.55}],"total":759.55}`+"\n", records[0])
}

func exchangeExample(t *testing.T, w *world.World, flow string) {
	exchange := w.Target("EXCHANGE_URL")
	w.Env["EXCHANGE_TOKEN"] = "t0ken"
	w.Write("inbox/batch.xml", readFile(t, statementBatch))
	id := requireSent(w, statementsInBatch, flow).Document
	var bodies string
	for _, r := range exchange.Taken() {
		require.Equal(t, "POST /statements Bearer t0ken", r.Method+" "+r.Path+" "+r.Header.Get("Authorization"))
		bodies += r.Body
	}
	for number := 1; number <= statementsInBatch; number++ {
		header := fmt.Sprintf("<Envelope><Header><Sender>ST_999</Sender><Reference>%s-%d</Reference></Header><Body><Statement ", id, number)
		require.Equal(t, 1, strings.Count(bodies, header), header)
	}
	require.Contains(t, w.Read("out/acks/AM_"+id+".txt"), "25 sent")
	require.FileExists(t, w.Path("inbox/archive/batch.xml"))
}

func largeExample(t *testing.T, w *world.World, flow string) {
	warehouse := w.Target("WAREHOUSE_URL")
	requireSent(w, statementsInBatch, flow, statementBatch)
	parts := map[string]string{} // each of these statements is one part
	for _, r := range warehouse.Taken() {
		parts[strings.NewReplacer("PUT /statements/", "", "/parts/1", ".json").Replace(r.Method+" "+r.Path)] = r.Body
	}
	require.Len(t, parts, statementsInBatch)
	require.Equal(t, w.Files("out"), parts)
	require.JSONEq(t, `{"id":"000569490","lines":[{"number":1,"amount":759.55}],"total":759.55}`, parts["000569490.json"])
}

func invoicesExample(t *testing.T, w *world.World, flow string) {
	requireSent(w, 3, flow, world.Example("invoices/invoices.csv"))
	require.Len(t, w.Files("out"), 3)
	require.JSONEq(t, `{"invoice":"00419","customer":"Northgate Tools","date":"2027-02-01","total":300.00,"lines":[
		{"item":"Hex bolt M12 x 40","quantity":1500,"amount":315.75},{"item":"Volume discount","quantity":1,"amount":-15.75}]}`, w.Read("out/books/00419.json"))
}

func payrollExample(t *testing.T, w *world.World, flow string) {
	requireSent(w, 3, flow, world.Example("payroll/payroll.txt"))
	require.Equal(t, "1PAY-0127            \n644001234560000312550\n644006543210000287000\n655001112220000264075\n900000300000000863625\n", w.Only("out/bank"))
	require.Contains(t, w.Only("out/books"), "\n000112,4400654321,Café manager,Harbour,2027-01-28,2870.00\n")
}

func productsExample(t *testing.T, w *world.World, flow string) {
	vendor := catalog.New(t, catalog.Options{})
	w.Env["VENDOR_URL"] = vendor.URL
	vendor.Set("A-200", `{"sku":"A-200","name":"Pallet wrap 500 mm","price":12.5}`)
	vendor.Set("007", `{"sku":"007","name":"Toner cartridge","price":79}`)
	require.Equal(t, ledger.Counts{Sent: 2, Skipped: 1}, w.Ack(0, "run", flow, world.Example("products/products.csv")).Counts)
	require.Equal(t, []string{"POST A-100", "PUT 007"}, vendor.Writes())
	require.Equal(t, `{"sku":"007","name":"Toner cartridge","price":89.00}`, vendor.Records()["007"])
}

func ordersExample(t *testing.T, w *world.World, flow string) {
	url, db := servers.StartPostgres(t).Database(t)
	supplier := w.Target("SUPPLIER_URL")
	w.Env["ERP_DATABASE_URL"] = url
	for _, script := range []string{
		readFile(t, world.Example("orders/schema.sql")), w.Starter(0, "ddl", flow).Stdout(), readFile(t, world.Example("orders/order.sql")),
	} {
		_, err := db.Exec(script)
		require.NoError(t, err)
	}
	requireSent(w, 1, flow)
	require.Contains(t, w.Starter(0, "run", flow).Stderr(), "nothing new")
	require.Len(t, supplier.Requests(), 1)
	require.JSONEq(t, `{"order":"4711","change":"insert","vendor":"Northgate Tools","lines":[
		{"item":"Hex bolt M12 x 40","quantity":1500},{"item":"Pallet wrap 500 mm","quantity":12.5}]}`, supplier.Requests()[0].Body)
}

func fragmentsExample(t *testing.T, w *world.World, flow string) {
	const queue = "statement-fragments"
	broker := servers.StartRabbitMQ(t)
	server := servers.StartOpenSSH(t)
	require.NoError(t, os.Mkdir(w.Path("partner"), 0o755))
	w.Env["BROKER_URL"], w.Env["SFTP_URL"] = broker.URL, server.Settings(w.Path("partner")).URL
	w.Env["SFTP_KEY"], w.Env["SFTP_KNOWN_HOSTS"] = server.KeyFile, server.KnownHosts
	broker.Queue(t, queue)
	whole := readFile(t, statementBatch)
	channel := broker.Channel(t)
	require.NoError(t, channel.Confirm(false))
	for _, piece := range []string{whole[15_000:], whole[:7_000], whole[7_000:15_000]} {
		confirmed, err := channel.PublishWithDeferredConfirm("", queue, true, false, amqp.Publishing{Body: []byte(piece)})
		require.NoError(t, err)
		require.True(t, confirmed.Wait())
	}
	id := requireSent(w, statementsInBatch, flow).Document
	require.Equal(t, map[string]string{"XMLdata-" + id + ".xml": whole}, w.Files("partner"))
	require.Empty(t, broker.Drain(t, queue))
}

func customExample(t *testing.T, w *world.World, flow string) {
	const summary = `<summary><item description="Crème base 25 kg" lines="1">759.55</item></summary>`
	starter := buildCustom(t, "custom-worker", "custom-starter", "./starter")
	require.Contains(t, w.Start(starter, "test", flow).Wait(0).Stdout(), "Passed: 1 sample.")
	require.Contains(t, w.Start(starter, "try", flow, statementBatch).Wait(0).Stdout(), summary)
	require.Equal(t, ledger.Counts{Sent: statementsInBatch}, w.Start(starter, "run", flow, statementBatch, "--json").Wait(0).Ack().Counts)
	require.Len(t, w.Files("out"), statementsInBatch)
	require.Contains(t, w.Read("out/000569490.xml"), summary)
}
