package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/tranche/internal/testkit/sample"
)

// expressions has four for the statement, and two for each of its lines, of which it has three on average.
const expressions = `map:
  reference: {expr: 'kind + "-" + string(number) + "/" + key'}
  buyer: {expr: 'upper(trim(value("StatementHeader/Buyer")))'}
  size: {expr: 'decimal("StatementSummary/TotalAmount") > 10000 ? "large" : "small"'}
  net: {expr: 'total("StatementDetail/Amount") / 1.25', as: decimal, scale: 2}
  lines:
    each: StatementDetail
    fields:
      gross: {expr: 'decimal("Amount") * 1.19', as: decimal, scale: 2}
      short: {expr: 'split(value("Description"), " ")[0]'}
targets:
  books: {dir: "${OUT}", per: document, format: jsonl}
`

func init() {
	workloads = append(workloads, workload{13, "expressions", func(l *lab) (*match, error) {
		plain, computed, errInput := l.computedStatements(l.scaled(booksCount))
		flow, errFlow := l.statementsFlow("expressions", expressions)
		ours := l.tranche("Tranche", flow, computed, expectedFile)
		reference := l.books("workload 1", plain)
		return &match{
			title:       "workload 1 with ten expressions a statement",
			contestants: []*contestant{ours, reference},
			targets:     []target{noLonger(ours, reference, 1.5)},
		}, errors.Join(errInput, errFlow)
	}})
}

// computedStatements writes one document, with what the plain map and the expressions must each make of it.
func (l *lab) computedStatements(count int) (plain, computed input, err error) {
	expected := filepath.Join(l.dir, "computed.expected")
	err = create(expected, func(file io.Writer) (err error) {
		records := bufio.NewWriterSize(file, 1<<20) // which keeps the first error
		each := func(s sample.Statement) { _, _ = records.Write(appendComputed(records.AvailableBuffer(), s)) }
		plain, err = l.generate("plain.xml", count, sample.Statements{Count: count, Seed: 1, Each: each}.Write)
		return errors.Join(err, records.Flush())
	})
	computed = plain
	computed.expected = expected
	return plain, computed, err
}

func appendComputed(out []byte, s sample.Statement) []byte {
	percent := func(cents, rate int64) int { return int((cents*rate + 50) / 100) }
	size := "small"
	if s.TotalCents > 10_000_00 {
		size = "large"
	}
	out = fmt.Appendf(out, `{"reference":"Statement-%d/%s","buyer":"%s","size":"%s","net":`, s.Number, s.Key, strings.ToUpper(s.Buyer), size)
	out = append(appendPrice(out, percent(s.TotalCents, 80)), `,"lines":[`...)
	for i, line := range s.Lines {
		if i > 0 {
			out = append(out, ',')
		}
		short, _, _ := strings.Cut(line.Item, " ")
		out = appendPrice(append(out, `{"gross":`...), percent(line.Cents, 119))
		out = fmt.Appendf(out, `,"short":"%s"}`, short)
	}
	return append(out, "]}\n"...)
}
