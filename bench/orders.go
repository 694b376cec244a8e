package main

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/testkit/servers"
)

const linesPerOrder = 5

func init() {
	workloads = append(workloads, workload{10, "orders", func(l *lab) (*match, error) {
		count := l.scaled(100_000)
		in, err := l.generate("orders", count, func(_, expected io.Writer) error { return writeOrders(expected, count) })
		if err != nil {
			return nil, err
		}
		in.bytes, err = size(in.expected)
		if err != nil {
			return nil, err
		}
		erp, err := l.startERP(count)
		if err != nil {
			return nil, err
		}
		delivered := func(t *trial, in input) error { return errors.Join(expectedFile(t, in), erp.drained()) }
		ours := l.tranche("Tranche", "bench/orders.yaml", in, delivered)
		run := ours.command
		ours.command = func(t *trial) ([]string, error) {
			line, err := run(t)
			return slices.DeleteFunc(line, func(word string) bool { return word == in.path }), errors.Join(err, erp.changeAll(l, t))
		}
		plain := &contestant{name: "a plain client", input: in, check: delivered, command: func(t *trial) ([]string, error) {
			program, err := l.goProgram("./bench/plainorders")
			return []string{program, filepath.Join(t.out, "orders.jsonl")}, errors.Join(err, erp.changeAll(l, t))
		}}
		return &match{
			title:       fmt.Sprintf("%d changed orders of %d lines, from PostgreSQL into one file", count, linesPerOrder),
			contestants: []*contestant{ours, plain},
			targets:     []target{noLonger(ours, plain, 1.5)},
		}, nil
	}})
}

func writeOrders(to io.Writer, count int) error {
	w := bufio.NewWriter(to)
	for id := 1; id <= count; id++ {
		var lines []string
		for n := 1; n <= linesPerOrder; n++ {
			lines = append(lines, fmt.Sprintf(`{"item":"Item %d","quantity":%d.125}`, id*n%9973, id%100+n))
		}
		_, _ = fmt.Fprintf(w, `{"order":"%d","change":"update","vendor":"Vendor %d","lines":[%s]}`+"\n", id, id%997, strings.Join(lines, ","))
	}
	return w.Flush()
}

// erp is a PostgreSQL server with its default settings, and the orders of writeOrders.
type erp struct {
	*sql.DB
	url string
}

func (l *lab) startERP(count int) (*erp, error) {
	cluster, err := servers.NewPostgresCluster()
	if err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _ = os.RemoveAll(cluster.Dir) })
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := cluster.Command(free.Addr().(*net.TCPAddr).Port)
	if err := errors.Join(free.Close(), server.Start()); err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	e := &erp{url: (&servers.SQL{Scheme: "postgres", Address: free.Addr().String()}).URL("postgres")}
	e.DB, err = sql.Open("pgx", e.url)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); e.Ping() != nil && time.Since(began) < time.Minute; {
		time.Sleep(50 * time.Millisecond)
	}
	schema, err := os.ReadFile("examples/orders/schema.sql")
	if err != nil {
		return nil, err
	}
	return e, e.run(l, string(schema),
		fmt.Sprintf("INSERT INTO po_headers SELECT id, 'Vendor ' || id %% 997, 'APPROVED' FROM generate_series(1, %d) id", count),
		fmt.Sprintf("INSERT INTO po_lines SELECT id, n, 'Item ' || id * n %% 9973, id %% 100 + n + 0.125 "+
			"FROM generate_series(1, %d) id, generate_series(1, %d) n ORDER BY id, n", count, linesPerOrder))
}

func (e *erp) run(l *lab, statements ...string) error {
	for _, statement := range statements {
		if _, err := e.ExecContext(l.ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// changeAll installs the triggers, changes each order once, and tells the trial where the database is.
func (e *erp) changeAll(l *lab, t *trial) error {
	t.env = append(t.env, "ERP_DATABASE_URL="+e.url)
	starter, err := l.goProgram("./starter")
	if err != nil {
		return err
	}
	ddl, err := exec.CommandContext(l.ctx, starter, "ddl", "bench/orders.yaml", "--dialect", "postgres").Output()
	if err != nil {
		return err
	}
	// Clustering puts the rows in order of id, so that the next update goes through them in that order.
	return e.run(l, string(ddl), "UPDATE po_headers SET status = status", "CLUSTER po_headers USING po_headers_pkey", "VACUUM ANALYZE", "CHECKPOINT")
}

func (e *erp) drained() error {
	var left int
	if err := e.QueryRow("SELECT COUNT(*) FROM tranche_changes").Scan(&left); err != nil {
		return fmt.Errorf("counting the tracking rows: %w", err)
	}
	if left > 0 {
		return fmt.Errorf("%d tracking rows are left", left)
	}
	return nil
}
