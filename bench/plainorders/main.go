// Plainorders is the peer of the orders workload: the job as one would write it by hand, with the same driver and the
// same queries. It reads the tracking rows and their orders from one snapshot, writes the orders as JSON Lines to the
// file that its argument names, syncs that file, and deletes the tracking rows by their ids. It takes no lock, keeps no
// record, and takes every change for an update.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"
)

const ordersPerQuery = 10_000

type order struct {
	ID     int64  `json:"order,string"`
	Change string `json:"change"`
	Vendor string `json:"vendor"`
	Lines  []line `json:"lines"`
}

type line struct {
	Item     string      `json:"item"`
	Quantity json.Number `json:"quantity"`
}

func main() {
	if err := poll(context.Background(), os.Getenv("ERP_DATABASE_URL"), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func poll(ctx context.Context, url, path string) error {
	db, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	return pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		tracking, changed, err := readTracking(ctx, tx)
		if err != nil {
			return err
		}
		if err := writeFile(ctx, tx, changed, path); err != nil {
			return err
		}
		for some := range slices.Chunk(tracking, ordersPerQuery) {
			if _, err := tx.Exec(ctx, "DELETE FROM tranche_changes WHERE web_transaction_id = ANY($1)", some); err != nil {
				return err
			}
		}
		return nil
	})
}

// readTracking returns the ids of the open tracking rows, and those of their orders, each once.
func readTracking(ctx context.Context, tx pgx.Tx) (tracking, changed []int64, err error) {
	// ForEachRow reports the error of a query.
	rows, _ := tx.Query(ctx, "SELECT web_transaction_id, transaction_id::bigint FROM tranche_changes "+
		"WHERE transaction_type = 'PO' AND processed_flag = 'N' ORDER BY web_transaction_id")
	seen := map[int64]bool{}
	var row, id int64
	_, err = pgx.ForEachRow(rows, []any{&row, &id}, func() error {
		tracking = append(tracking, row)
		if !seen[id] {
			seen[id] = true
			changed = append(changed, id)
		}
		return nil
	})
	return tracking, changed, err
}

func writeFile(ctx context.Context, tx pgx.Tx, changed []int64, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	out := bufio.NewWriterSize(file, 1<<20)
	encoder := json.NewEncoder(out)
	for ids := range slices.Chunk(changed, ordersPerQuery) {
		orders, err := readOrders(ctx, tx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if orders[id] == nil {
				continue
			}
			if err := encoder.Encode(orders[id]); err != nil {
				return err
			}
		}
	}
	return errors.Join(out.Flush(), file.Sync())
}

func readOrders(ctx context.Context, tx pgx.Tx, ids []int64) (map[int64]*order, error) {
	orders := make(map[int64]*order, len(ids))
	var id int64
	var vendor string
	rows, _ := tx.Query(ctx, "SELECT po_id, vendor FROM po_headers WHERE po_id = ANY($1) AND status = 'APPROVED'", ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &vendor}, func() error {
		orders[id] = &order{ID: id, Change: "update", Vendor: vendor}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var number int32
	var item, quantity string
	// A decimal that comes as text needs no converting.
	formats := pgx.QueryResultFormats{pgx.BinaryFormatCode, pgx.BinaryFormatCode, pgx.TextFormatCode, pgx.TextFormatCode}
	rows, _ = tx.Query(ctx, "SELECT po_id, line_no, item, quantity FROM po_lines WHERE po_id = ANY($1) ORDER BY line_no", formats, ids)
	_, err = pgx.ForEachRow(rows, []any{&id, &number, &item, &quantity}, func() error {
		if o := orders[id]; o != nil {
			o.Lines = append(o.Lines, line{item, json.Number(quantity)})
		}
		return nil
	})
	return orders, err
}
