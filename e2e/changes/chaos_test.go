package changes_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

var chaos = flag.Duration("chaos", 6*time.Second, "how long writers write and workers are killed")

const chaosOrders = 40

// An order's vendor is its version, which rises with each commit. Its first line has the same version.
func TestWritersWorkersAndKills(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server *servers.SQL) {
		e := newERP(t, server, "every: 2s", fast, "targets:", packed)
		e.exec("CREATE TABLE versions (po_id BIGINT PRIMARY KEY, version BIGINT)")
		for id := range chaosOrders {
			e.exec(fmt.Sprintf("INSERT INTO versions VALUES (%d, 0)", id))
		}
		luck := rand.New(rand.NewPCG(1, 1))
		e.supplier.Answer(func(world.Request) world.Reply {
			return map[int]world.Reply{0: {Cut: true}, 1: {Status: http.StatusServiceUnavailable}, 2: {Status: http.StatusConflict}}[luck.IntN(60)]
		})
		workers := []*world.Process{e.Worker("flow.yaml"), e.Worker("flow.yaml")}

		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		for seed := range uint64(4) {
			writers.Go(func() {
				for random := rand.New(rand.NewPCG(2, seed)); ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
					assert.NoError(t, write(e.db, random))
				}
			})
		}
		kills := 0
		random := rand.New(rand.NewPCG(3, 1))
		for began := time.Now(); time.Since(began) < *chaos || kills == 0; kills++ {
			wanted := len(e.Documents()) + 1 + random.IntN(4)
			e.Await("polls go on", func() bool { return len(e.Documents()) >= wanted })
			time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
			victim := random.IntN(2)
			workers[victim].Kill()
			workers[victim] = e.Worker("flow.yaml")
		}
		stop()
		writers.Wait()
		e.exec("UPDATE po_headers SET status = 'APPROVED' WHERE status <> 'APPROVED'")
		e.awaitTracked(0)
		t.Logf("%d kills, %d documents, %d messages", kills, len(e.Documents()), len(e.supplier.Taken()))
		assert.Equal(t, e.orders(), apply(t, e.supplier.Taken()))
	})
}

// write changes one order, now and then in a long transaction or one that is rolled back.
func write(db *sql.DB, random *rand.Rand) error {
	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	id := random.IntN(chaosOrders)
	version := 0
	exists := 0
	if _, err := tx.Exec(fmt.Sprint("UPDATE versions SET version = version + 1 WHERE po_id = ", id)); err != nil {
		return err
	}
	state := fmt.Sprintf("SELECT version, (SELECT COUNT(*) FROM po_headers WHERE po_id = %d) FROM versions WHERE po_id = %[1]d", id)
	if err := tx.QueryRow(state).Scan(&version, &exists); err != nil {
		return err
	}
	status := []string{"DRAFT", "APPROVED"}[min(random.IntN(6), 1)]
	insert := fmt.Sprintf("INSERT INTO po_headers VALUES (%d, '%d', '%s'); INSERT INTO po_lines VALUES (%[1]d, 0, '%[2]d', 1);", id, version, status)
	statements := fmt.Sprintf("UPDATE po_headers SET vendor = '%[2]d', status = '%[3]s' WHERE po_id = %[1]d;"+
		"UPDATE po_lines SET item = '%[2]d' WHERE po_id = %[1]d AND line_no = 0;", id, version, status)
	switch choice := random.IntN(6); {
	case exists == 0:
		statements = insert
	case choice == 0:
		statements = remove(id)
	case choice == 1:
		statements = remove(id) + insert
	case choice == 2:
		statements = fmt.Sprintf("INSERT INTO po_lines VALUES (%d, %d, 'more', %[2]d.125)", id, version)
	}
	if _, err := tx.Exec(statements); err != nil {
		return err
	}
	switch random.IntN(20) {
	case 0:
		time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
	case 1:
		return nil
	}
	return tx.Commit()
}

// orders is what the database holds.
func (e *erp) orders() map[string]message {
	rows, err := e.db.Query("SELECT h.po_id, vendor, item, quantity FROM po_headers h JOIN po_lines l ON l.po_id = h.po_id ORDER BY line_no")
	require.NoError(e.T, err)
	defer func() { _ = rows.Close() }()
	orders := map[string]message{}
	for rows.Next() {
		var m message
		var l line
		require.NoError(e.T, rows.Scan(&m.Order, &m.Vendor, &l.Item, &l.Quantity))
		m.Lines = append(orders[m.Order].Lines, l)
		orders[m.Order] = m
	}
	require.NoError(e.T, rows.Err())
	return orders
}

// apply is a receiver that applies every message, and checks that no order goes back or comes torn.
func apply(t *testing.T, requests []world.Request) map[string]message {
	orders := map[string]message{}
	versions := map[string]int{}
	bodies := map[string]string{}
	for _, r := range requests {
		if body, repeat := bodies[r.Key]; repeat {
			assert.Equal(t, body, r.Body, "a repeat has the same bytes")
		}
		bodies[r.Key] = r.Body
		m := decode(r.Body)
		if m.Change == "delete" {
			if _, had := orders[m.Order]; had {
				versions[m.Order]++ // only a later commit can bring it back
			}
			delete(orders, m.Order)
			continue
		}
		version, err := strconv.Atoi(m.Vendor)
		require.NoError(t, err, r.Body)
		require.NotEmpty(t, m.Lines, r.Body)
		assert.Equal(t, m.Vendor, m.Lines[0].Item, "header and lines are of one moment")
		if len(m.Lines) > 1 {
			added, _ := m.Lines[len(m.Lines)-1].Quantity.Float64()
			version = max(version, int(added))
		}
		assert.GreaterOrEqual(t, version, versions[m.Order], "order %s went back", m.Order)
		m.Change = ""
		orders[m.Order], versions[m.Order] = m, version
	}
	return orders
}
