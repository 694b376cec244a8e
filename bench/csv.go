package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	csvRows        = 10_000_000
	productColumns = `sku: 'VARCHAR', name: 'VARCHAR', price: 'DECIMAL(18,2)'`
	// duckQuery leaves DuckDB its default of a thread for each core.
	duckQuery = `SET autoinstall_known_extensions = false;
COPY (FROM read_csv(%s, header = true, auto_detect = false, columns = {%s})) TO %s (FORMAT json)`
)

func init() {
	workloads = append(workloads, workload{9, "csv", func(l *lab) (*match, error) {
		in, err := l.products(l.scaled(csvRows))
		ours := l.priceList("Tranche", in)
		duck := l.duck(in, productColumns)
		camel := l.java("Camel", in, expectedFile, func(t *trial) []string {
			return []string{"ProductsPeer", "lines", in.path, filepath.Join(t.out, "products.jsonl")}
		})
		return &match{
			title:       fmt.Sprintf("%d rows of CSV into one file of JSON Lines", in.count),
			contestants: []*contestant{ours, duck, camel},
			targets:     []target{faster(ours, duck, 1), smallStore(ours)},
		}, err
	}})
}

func (l *lab) priceList(name string, in input) *contestant {
	return l.tranche(name, "bench/products.yaml", in, expectedFile)
}

// duck is DuckDB, which turns CSV of these typed columns into JSON Lines.
func (l *lab) duck(in input, columns string) *contestant {
	return &contestant{name: "DuckDB", input: in, check: expectedFile, command: func(t *trial) ([]string, error) {
		program, err := l.duckDB()
		query := fmt.Sprintf(duckQuery, sqlText(in.path), columns, sqlText(filepath.Join(t.out, "rows.jsonl")))
		return []string{program, "-no-init", "-bail", "-c", query}, err
	}}
}

func sqlText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// smallStore has each run's store measured, and wants it to be no larger than the input.
func smallStore(ours *contestant) target {
	var stored int64
	output := ours.check
	ours.check = func(t *trial, in input) error {
		_, bytes, err := t.storeUsage()
		stored = max(stored, bytes)
		return errors.Join(err, output(t, in))
	}
	return func() verdict {
		ratio := float64(stored) / float64(ours.input.bytes)
		return verdict{fmt.Sprintf("the store: %.0f MB, %.2fx the size of the input (at most 1x)", float64(stored)/megabyte, ratio), ratio <= 1}
	}
}
