package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const wideFlow = `name: wide
read: {format: csv}
map: {%s}
targets:
  lines: {dir: "${OUT}", format: jsonl, per: document}
`

// column is one of the wide file's. The flow reads it as one type, and DuckDB as the matching one.
type column struct {
	name, as string
	value    func(dice) string
}

var duckTypes = map[string]string{"string": "VARCHAR", "integer": "BIGINT", "decimal": "DECIMAL(18,2)", "date": "DATE"}

// wideColumns is three groups of eight.
func wideColumns() (columns []column) {
	for _, party := range []string{"buyer", "seller", "agent"} {
		columns = append(columns,
			column{party + "_id", "string", dice.id},
			column{party + "_name", "string", func(d dice) string { return d.words(4) }},
			column{party + "_address", "string", func(d dice) string { return d.words(3) + cmp.Or(d.sometimes(50, "\n"), ", ") + d.words(2) }},
			column{party + "_since", "date", dice.date},
			column{party + "_orders", "integer", func(d dice) string { return strconv.Itoa(d.IntN(100_000)) }},
			column{party + "_balance", "decimal", func(d dice) string { return d.sometimes(5, "-") + money(1+d.IntN(10_000_000)) }},
			column{party + "_limit", "decimal", func(d dice) string { return d.sometimes(2, money(d.IntN(10_000_000))) }},
			column{party + "_note", "string", func(d dice) string { return d.words(8) }},
		)
	}
	return columns
}

func init() {
	workloads = append(workloads, workload{15, "wide", func(l *lab) (*match, error) {
		columns := wideColumns()
		count := l.scaled(750_000)
		in, errInput := l.generate("wide.csv", count, func(document, expected io.Writer) error { return writeWide(document, expected, columns, count) })
		var fields, typed []string
		for _, c := range columns {
			fields = append(fields, fmt.Sprintf("%s: {path: %[1]s, as: %s}", c.name, c.as))
			typed = append(typed, c.name+": "+sqlText(duckTypes[c.as]))
		}
		flow := filepath.Join(l.dir, "wide.yaml")
		errFlow := os.WriteFile(flow, fmt.Appendf(nil, wideFlow, strings.Join(fields, ", ")), 0o644)
		ours := l.tranche("Tranche", flow, in, expectedFile)
		narrow, err := l.products(l.scaled(csvRows))
		reference := l.priceList("workload 9", narrow)
		return &match{
			title:       fmt.Sprintf("a second shape of CSV: %d rows of %d quoted columns, with random ids and text", count, len(columns)),
			contestants: []*contestant{ours, reference, l.duck(in, strings.Join(typed, ", "))},
			targets:     []target{nearly(ours, reference)},
		}, errors.Join(errInput, errFlow, err)
	}})
}

// writeWide quotes every field, and ends each row with CRLF, as many exports do.
func writeWide(document, expected io.Writer, columns []column, count int) error {
	d := newDice()
	rows := bufio.NewWriterSize(document, 1<<20)
	records := bufio.NewWriterSize(expected, 1<<20) // which keep the first error
	fields := make([]string, len(columns))
	members := make([]string, len(columns))
	writeRow := func() { put(rows, `"`, strings.Join(fields, `","`), "\"\r\n") }
	for i, c := range columns {
		fields[i] = c.name
	}
	writeRow()
	for range count {
		for i, c := range columns {
			value := c.value(d)
			fields[i] = csvEscapes.Replace(value)
			if c.as == "string" || c.as == "date" {
				value = jsonText(value)
			}
			members[i] = `"` + c.name + `":` + cmp.Or(value, "null")
		}
		writeRow()
		put(records, "{", strings.Join(members, ","), "}\n")
	}
	return errors.Join(rows.Flush(), records.Flush())
}
