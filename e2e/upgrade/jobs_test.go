package upgrade_test

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func serveListing(t *testing.T, w *world.World, listing string) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = out.Write([]byte(listing)) }))
	t.Cleanup(server.Close)
	w.Env["LISTING"] = server.URL
}

func TestAReconcileThatEndedPartial(t *testing.T) {
	scenario{
		leave: func(t *testing.T, w *world.World, api *world.Target) {
			w.Write("flow.yaml", `name: prices
keep: 36500d
read: {format: csv, key: sku}
reconcile: {http: {url: "${LISTING}"}, key: sku, deletes: true, max_deletes: 5}
targets: {api: {http: {url: "${API}/{change}/{key}"}, format: json}}`)
			serveListing(t, w, `[{"sku":"same","price":"1"},{"sku":"dearer","price":"1"},{"sku":"gone","price":"1"}]`)
			api.Answer(func(r world.Request) world.Reply {
				return map[string]world.Reply{"/update/dearer": {Status: 422}, "/delete/gone": {Status: 422}}[r.Path]
			})
			w.Ack(3, "run", "flow.yaml", w.Write("prices.csv", "sku,price\nsame,1\ndearer,2\nnew,3\n"))
		},
		finish: func(t *testing.T, w *world.World, api *world.Target, before []request) {
			serveListing(t, w, `[{"sku":"same","price":"1"},{"sku":"dearer","price":"2"},{"sku":"new","price":"3"}]`)
			replayed := w.Ack(0, "replay", documentOf(t, w, "prices"))
			require.Equal(t, &ledger.ChangeCounts{Insert: 1, Update: 1, Unchanged: 1, Delete: 1}, replayed.Changes)
			require.Equal(t, int64(3), w.Ack(0, "run", "flow.yaml", "prices.csv").Skipped, "the next night")
			requireOnce(t, before, taken(api), []string{"/insert/new", "/update/dearer", "/delete/gone"})
		},
	}.run(t, "reconcile")
}

// twoChangedOrders sets up the same database for each release.
func twoChangedOrders(t *testing.T, w *world.World) *sql.DB {
	address, db := servers.StartPostgres(t).Database(t)
	// Tranche knows a database by the host and path of its URL, so those stay the same, and the real ones go in the query.
	u, err := url.Parse(address)
	require.NoError(t, err)
	query := u.Query()
	query.Set("host", u.Hostname())
	query.Set("port", u.Port())
	query.Set("dbname", u.Path[1:])
	u.RawQuery = query.Encode()
	u.Host = "localhost"
	u.Path = "/orders"
	w.Env["DATABASE"] = u.String()
	for _, statement := range []string{
		"CREATE TABLE orders (id int PRIMARY KEY, vendor text)",
		w.Starter(0, "ddl", "flow.yaml").Stdout(),
		"INSERT INTO orders VALUES (1, 'a'), (2, 'b')",
	} {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
	return db
}

func TestAPollOfChangesThatWasKilled(t *testing.T) {
	scenario{
		leave: func(t *testing.T, w *world.World, api *world.Target) {
			w.Write("flow.yaml", `name: orders
keep: 36500d
source: {changes: {url: "${DATABASE}", type: PO, track: {orders: id}, query: {sql: "SELECT * FROM orders WHERE id IN (:ids)", id: id}}}
targets: {api: {http: {url: "${API}/{key}"}, format: json, ordered: true}}`)
			twoChangedOrders(t, w)
			api.Answer(func(r world.Request) world.Reply { return map[string]world.Reply{"/2": {Delay: time.Hour}}[r.Path] })
			run := w.Start("starter", "run", "flow.yaml")
			w.Await("the second order is in flight", func() bool { return len(api.Requests()) == 2 })
			run.Kill()
		},
		finish: func(t *testing.T, w *world.World, api *world.Target, before []request) {
			db := twoChangedOrders(t, w)
			w.Worker("flow.yaml")
			w.Await("the tracking rows are gone", func() bool {
				var left int
				return db.QueryRow("SELECT COUNT(*) FROM tranche_changes").Scan(&left) == nil && left == 0
			})
			requireOnce(t, before, taken(api), []string{"/1", "/2"}, "/2")
		},
	}.run(t, "changes")
}

func TestPiecesThatWereHeld(t *testing.T) {
	scenario{
		leave: func(t *testing.T, w *world.World, _ *world.Target) {
			w.Write("flow.yaml", `name: pieces
keep: 36500d
read: {transaction: /all/tx, key: id, expect: {count: /all/count}}
targets: {api: {http: {url: "${API}/{key}"}, format: json}}`)
			w.Write("late", "d>1</id></tx><tx><id>2</id></t")
			w.Starter(3, "run", "flow.yaml", "--fragments", w.Write("end", "x><count>2</count></all>"), w.Write("start", "<all><tx><i"))
		},
		finish: func(t *testing.T, w *world.World, api *world.Target, before []request) {
			require.Contains(t, w.Starter(0, "list").Stdout(), "held")
			w.Ack(0, "run", "flow.yaml", "--fragments", "late")
			requireOnce(t, before, taken(api), []string{"/1", "/2"})
		},
	}.run(t, "fragments")
}
