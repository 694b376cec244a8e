package propose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/flat/flatfile"
)

// The reader holds a file that has rows which may be no transactions, such as a row of totals. This file settles the
// plain cases, and leaves the others for the user to decide.

// oddRow is a row that the reader takes for a summary.
type oddRow struct {
	line int
	// adds says that it has the sum of the rows above, or the label of one. labelled says that it has such a label.
	adds, labelled bool
	// reason is the reader's explanation.
	reason string
}

// oddRows returns the first few rows that the reader takes for summaries, in order, and the line of the sample's last
// row.
func (p *plan) oddRows(reading *flat) (rows []oddRow, lastRow int) {
	note := func(summary flatfile.Summary) {
		if len(rows) < maxShortRows {
			adds := summary.Sign == flatfile.SignSum || summary.Sign == flatfile.SignTotals
			rows = append(rows, oddRow{int(summary.Line), adds, summary.Sign == flatfile.SignTotals, summary.String()})
		}
	}
	ignore := func(string, ...any) {}
	// A refusal comes again when the sample is profiled.
	_ = p.scan(reading, func(_ *flatfile.Format, s *flatfile.Scanner, _ *flatfile.Layout) error {
		var audit flatfile.Audit
		audit.Attach(s, flatfile.Reporter{Doubt: ignore, Refuse: ignore, Summary: note})
		for s.Next() {
			audit.Record()
			lastRow = int(s.Line)
		}
		audit.Finish()
		return nil
	})
	slices.SortFunc(rows, func(a, b oddRow) int { return a.line - b.line })
	return rows, lastRow
}

func (f *flat) withFooter(lines int) *flat {
	if lines == 0 {
		return f
	}
	return f.with("footer: "+strconv.Itoa(lines), "the last lines are no rows of the table")
}

// setFooter makes a footer of the lines from and up to last, of which there may be none. It also takes in a last row
// that adds up the table. A sum alone may be chance, or a payout of the rows above, so that row must also have a label
// or lack its id.
func (p *plan) setFooter(from, last int) {
	reading := p.flat.withFooter(last - from + 1)
	odd, lastRow := p.oddRows(reading)
	why := ""
	if len(odd) == 1 && odd[0].adds && odd[0].line == lastRow && (odd[0].labelled || p.lastRowLacksID(reading)) {
		from = lastRow
		last = max(last, lastRow)
		why = " (" + odd[0].reason + ")"
	}
	if from <= last {
		p.flat = p.flat.withFooter(last - from + 1)
		p.unsent = append(p.unsent, fmt.Sprintf("the footer under the table, from line %d%s", from, why))
	}
}

// lastRowLacksID reports whether the last row has nothing or a label where the others have their id, which is their
// first column that always has digits, or has nothing in their first column.
func (p *plan) lastRowLacksID(reading *flat) bool {
	var table []row
	var last row
	// A refusal comes again when the sample is profiled.
	_ = p.scan(reading, func(_ *flatfile.Format, s *flatfile.Scanner, _ *flatfile.Layout) error {
		tree := record.New()
		for s.Next() {
			if last.cells != nil {
				table = appendUpTo(table, last, openingLines)
			}
			last = rowOf(s, tree)
		}
		return nil
	})
	for i, cell := range last.cells {
		always := func(test func(string) bool) bool {
			return !slices.ContainsFunc(table, func(r row) bool { return i >= len(r.cells) || !test(r.cells[i]) })
		}
		if i == 0 && cell == "" && always(func(value string) bool { return value != "" }) {
			return true
		}
		if always(digits.MatchString) {
			return !digits.MatchString(cell) || always(isID) && !isID(cell)
		}
	}
	return false
}

// rowOf returns the beginning of each value in the scanner's record.
func rowOf(s *flatfile.Scanner, tree *record.Tree) row {
	tree.Reset()
	id := s.Open(tree, s.Type, s.Line)
	tree.Close()
	found := row{line: int(s.Line)}
	for cell := tree.Nodes[id].First; cell != record.None; cell = tree.Nodes[cell].Next {
		value := tree.String(cell)
		found.cells = append(found.cells, strings.TrimSpace(string(value[:min(len(value), maxKeyBytes)])))
	}
	return found
}

// keepSparseLines lets JSON lines that lack most keys be transactions, if they have one that all lines have.
func (p *plan) keepSparseLines(haveCommonKey bool) {
	odd, _ := p.oddRows(p.flat)
	if haveCommonKey && odd != nil && !slices.ContainsFunc(odd, func(r oddRow) bool { return r.adds }) {
		p.flat = p.flat.with("totals: keep", "lines differ in their keys, so one with few is a transaction too")
	}
}
