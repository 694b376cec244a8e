package changes_test

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func TestTheExampleAsWritten(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server *servers.SQL) {
		e := newERP(t, server)
		e.exec(add(1) + add(2) + add(3) + remove(3) + "INSERT INTO po_headers VALUES (4, NULL, 'DRAFT')")
		a := e.Ack(0, "run", "flow.yaml")
		assert.EqualValues(t, 2, a.Sent)
		assert.Equal(t, "/orders", e.supplier.Taken()[0].Path)
		assert.JSONEq(t, `{"order":"1","change":"insert","vendor":"Acme","lines":[{"item":"bolt","quantity":2.500}]}`, e.supplier.Taken()[0].Body)
		assert.Equal(t, []string{"insert 1 Acme", "insert 2 Acme"}, e.news())
		assert.Equal(t, 1, e.tracked())

		e.exec(remove(1) + remove(2) + add(2) + "UPDATE po_headers SET status = 'APPROVED' WHERE po_id = 4")
		e.Worker("flow.yaml")
		e.awaitTracked(0)
		assert.Equal(t, []string{"insert 4", "delete 1", "update 2 Acme"}, e.news())
		assert.JSONEq(t, `{"order":"1","change":"delete"}`, e.supplier.Taken()[3].Body)

		assert.Empty(t, e.Starter(0, "run", "flow.yaml").Stdout())
		assert.Len(t, e.Documents(), 2, "an idle poll makes no document")
		for name, content := range e.Files("data") {
			assert.NotContains(t, content, servers.DatabasePassword, name)
		}
	})
}

const (
	fast   = "every: 100ms"
	packed = "fanout: packed\ntargets:"
	alerts = "alert: {dir: alerts}\ntargets:"
)

func TestOnPostgres(t *testing.T) {
	t.Parallel()
	server := startPostgres(t)
	for name, test := range map[string]func(*testing.T, *servers.SQL){
		"failures come again":         failuresComeAgain,
		"bad objects flood nothing":   badObjectsFloodNothing,
		"a crash and a foreign lock":  crashAndForeignLock,
		"a target that is down":       targetDown,
		"a frozen poll sends nothing": frozenWorker,
		"polls outlast the clean-up":  cleanUp,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func failuresComeAgain(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "targets:", packed)
	e.Worker() // hosts the server for all the runs
	e.exec(add(1) + add(2) + add(3) + add(4))
	e.answer(map[string]world.Reply{"2": {Status: http.StatusBadRequest}, "3": {Status: http.StatusBadRequest}, "4": {Cut: true}})
	first := e.Ack(3, "run", "flow.yaml")
	assert.EqualValues(t, 3, first.Failed)
	assert.Equal(t, 6, e.tracked())
	assert.Contains(t, e.news(), "insert 4 Acme", "it arrived, and only the answer was lost")

	e.answer(nil)
	e.exec(rename(1, "Bolt") + rename(2, "Bolt") + remove(3) + remove(4))
	second := e.Ack(0, "run", "flow.yaml")
	assert.Equal(t, []string{"insert 2 Bolt", "delete 4", "update 1 Bolt"}, e.news())
	assert.EqualValues(t, 1, second.Skipped)
	assert.Zero(t, e.tracked())
	e.Start("starter", "replay", first.Document).Wait(world.AnyStatus)
	assert.Empty(t, e.news(), "the older attempt is superseded")

	e.exec(add(5))
	e.answer(map[string]world.Reply{"5": {Status: http.StatusBadRequest}})
	third := e.Ack(3, "run", "flow.yaml")
	e.answer(nil)
	e.Ack(0, "replay", third.Document)
	e.exec(rename(5, "Bolt"))
	e.Ack(0, "run", "flow.yaml")
	assert.Equal(t, []string{"insert 5 Acme", "update 5 Bolt"}, e.news(), "what a replay delivered counts")
}

func badObjectsFloodNothing(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "every: 2s", fast, "vendor: vendor", "vendor: {path: vendor, required: true}\n  ref: {expr: '\"PO-\" + value(\"po_id\")'}",
		"ordered: true", "ordered: true\n    when: value(\"vendor\") != nil && value(\"vendor\") != \"Other\"",
		"targets:", "read: {rules: [{assert: 'total(\"lines/quantity\") > 0'}]}\n"+alerts)
	e.answer(map[string]world.Reply{"2": {Status: http.StatusBadRequest}})
	e.exec(add(1) + add(2) + add(3) + add(4) + rename(4, "Other") + "UPDATE po_lines SET quantity = 0 WHERE po_id = 1")
	began := time.Now()
	e.Worker("flow.yaml")
	e.Await("the refused order has come again", func() bool { return len(e.supplier.Requests()) >= 3 })
	e.exec(remove(3))
	e.Await("the delete is sent", func() bool { return len(e.supplier.Taken()) == 2 })
	assert.JSONEq(t, `{"order":"3","change":"delete","ref":"PO-3"}`, e.supplier.Taken()[1].Body)
	e.awaitTracked(5)
	time.Sleep(time.Second)
	assert.LessOrEqual(t, len(e.Documents()), 3+2*int(time.Since(began)/(15*time.Second)))
	assert.Len(t, e.Files("alerts"), 1)

	e.answer(nil)
	e.exec("UPDATE po_lines SET quantity = 1 WHERE po_id IN (1, 2)")
	e.awaitTracked(0)
	assert.Equal(t, []string{"insert 3 Acme", "delete 3", "insert 1 Acme", "insert 2 Acme"}, e.news())
}

func crashAndForeignLock(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "targets:", alerts)
	e.Worker()
	e.exec(add(1) + add(2) + "UPDATE tranche_control SET status = 'IN PROCESS'")
	for range 2 {
		assert.Contains(t, e.Starter(1, "run", "flow.yaml").Stderr(), "another program holds the lock")
	}
	assert.Contains(t, e.Only("alerts"), "IN PROCESS")
	assert.Empty(t, e.Documents())

	e.exec("UPDATE tranche_control SET status = 'READY'")
	e.answer(map[string]world.Reply{"2": {Delay: time.Hour}})
	run := e.Start("starter", "run", "flow.yaml")
	e.Await("the second order is in flight", func() bool { return len(e.supplier.Requests()) == 2 })
	assert.Contains(t, e.With("TRANCHE_DATA", e.Path("other")).Starter(0, "run", "flow.yaml").Stderr(), "another poll holds the lock")
	run.Kill()
	e.answer(nil)
	e.exec(rename(1, "Bolt"))
	e.Await("a poll has had the lock", func() bool { return len(e.Start("starter", "run", "flow.yaml", "--json").Wait(0).Acks()) > 0 })
	assert.Equal(t, []string{"insert 1 Acme", "insert 2 Acme", "insert 2 Acme", "update 1 Bolt"}, e.news())
	assert.Equal(t, 2, e.supplier.Taken()[2].Try, "only what was in flight repeats, under the same key")
	assert.Zero(t, e.tracked())
}

func targetDown(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "every: 2s", fast+"\n  timeout: 3s", "    ordered: true\n", "", "attempts: 3", "attempts: 1000, max_delay: 500ms",
		"targets:", alerts+"\n  books: {http: {url: '${BOOKS_URL}'}, format: json}")
	books := e.Target("BOOKS_URL")
	e.supplier.Always(world.Reply{Status: http.StatusServiceUnavailable})
	e.exec(add(1) + add(2))
	e.Worker("flow.yaml")
	e.Await("the books have both", func() bool { return len(books.Taken()) == 2 })
	e.exec(rename(2, "Bolt"))
	e.Await("the books have the change, although the supplier is down", func() bool { return len(books.Taken()) == 3 })
	e.supplier.Always(world.Reply{})
	e.awaitTracked(0)
	assert.ElementsMatch(t, []string{"insert 1 Acme", "insert 2 Acme", "update 2 Bolt"}, gist(books.Taken()))
	assert.ElementsMatch(t, []string{"insert 1 Acme", "insert 2 Bolt"}, e.news())
	e.Await("support has heard", func() bool { return len(e.Files("alerts")) > 0 })
}

func cleanUp(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "targets:", "keep: 0s\ntargets:")
	e.exec(add(1))
	e.Ack(0, "run", "flow.yaml")
	e.Starter(0, "purge")
	assert.Empty(t, e.Files("data/store/payloads"))
	e.exec(rename(1, "Bolt"))
	e.Ack(0, "run", "flow.yaml")
	assert.Equal(t, []string{"insert 1 Acme", "update 1 Bolt"}, e.news())
}

// The frozen poll has read an insert, which the next poll finds deleted and drops.
func frozenWorker(t *testing.T, server *servers.SQL) {
	e := newERP(t, server, "every: 2s", "timeout: 3s")
	e.Worker()
	e.exec(add(1))
	gate, err := e.db.Begin()
	require.NoError(t, err)
	_, err = gate.Exec("LOCK TABLE po_lines")
	require.NoError(t, err)
	frozen := e.Start("starter", "run", "flow.yaml")
	e.Await("the poll is at its last query", func() bool {
		var waiting int
		require.NoError(t, e.db.QueryRow("SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waiting))
		return waiting > 0
	})
	require.NoError(t, frozen.Signal(syscall.SIGSTOP))
	require.NoError(t, gate.Rollback())
	e.exec(remove(1))
	e.Await("another poll has had the lock", func() bool {
		e.Start("starter", "run", "flow.yaml").Wait(world.AnyStatus)
		return e.tracked() == 0
	})
	require.NoError(t, frozen.Signal(syscall.SIGCONT))
	frozen.Wait(world.AnyStatus)
	assert.Empty(t, e.Documents())
	assert.Empty(t, e.supplier.Requests())
}

func TestWithoutADatabase(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := world.Example("orders/flow.yaml")
	assert.Contains(t, w.Starter(2, "ddl", flow).Stderr(), "--dialect")
	assert.Contains(t, w.Starter(0, "ddl", flow, "--dialect", "oracle").Stdout(), "VARCHAR2")
	out := w.Starter(0, "try", flow, w.Write("orders.jsonl", `{"po_id":7,"vendor":"Acme","lines":[]}`+"\n")).Stdout()
	assert.Contains(t, out, `{"order":"7","change":"update","vendor":"Acme","lines":[]}`)
}
