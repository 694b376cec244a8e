package flatfile

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// checkAbove finds a transaction that is taken for what stands above the first one, as where a file comes without that.
func (a *Audit) checkAbove() {
	s := a.scanner
	line := max(s.layout.Start.Line-1, 1)
	if a.Records == 0 && s.format.read.CSV.Skip == nil && slices.ContainsFunc(s.layout.Columns, dataCell.MatchString) {
		a.report.Doubt("line %d is taken for the header of a file without rows, but it holds numbers, so line ends may be missing; "+
			"if it is the header, set read.csv.skip to the number of lines above it", line)
	}
	if !s.Parse(a.Above, true) || s.Type == None || s.kind == delimited && a.checkOwnHeader(line) {
		return
	}
	if a.isTransaction(a.Table.mayBeFirstRow) {
		a.report.Doubt("line %d looks like a transaction, and read.csv.skip or read.csv.header passes over it; "+
			"change that, or if the line is no transaction, name it in read.csv.summaries", line)
	}
}

// checkFooter finds a transaction among the lines that read.csv.footer passes over, as where a file comes without its footer.
func (a *Audit) checkFooter() {
	s := a.scanner
	t := &a.Table
	line := s.After.Line
	gap := line != a.NextLine && a.Records > 0
	first := true
	mayBeRow := func(passed *passedLine) bool {
		setOff := gap && !t.Spaced
		if first && !setOff {
			return t.mayBeRow(passed)
		}
		// A blank line or another line has ended the table, so it takes more to be a row.
		return (first || !setOff) && t.isOwnRow(passed.shape) && (!setOff || t.proves(passed.shape) < fewTerms)
	}
	for rest := s.Footer(); s.Parse(rest, true); rest = rest[len(s.Raw):] {
		if a.isTransaction(mayBeRow) {
			a.report.Doubt("line %d looks like a transaction, and read.csv.footer passes over it; "+
				"lower that number, or if the line is no transaction, name it in read.csv.summaries", line)
			return
		}
		gap = gap || s.Type == None
		first = first && s.Type == None
		line += s.Lines
	}
}

// passedLine is a line that the flow passes over, outside the table.
type passedLine struct {
	oddRow
	cells [][]byte
	// full says that it has the width of a row, shifted that it has more fields, and loose that it is a JSON line.
	full, shifted, loose bool
}

// isTransaction reports whether the line that the scanner has parsed outside the table may be a transaction.
func (a *Audit) isTransaction(mayBeRow func(*passedLine) bool) bool {
	s := a.scanner
	t := &a.Table
	if s.Type < 0 || !s.format.Types[s.Type].Transaction || s.Fault.totals || !utf8.Valid(s.Raw) {
		return false
	}
	cells := a.cellsOf(s.Parser)
	row := t.measure(cells)
	if s.Type != s.format.fallback {
		// A title may well begin with the letter of a type.
		return row.Numbers != 0 && (s.Fault.Code == "" || s.kind == delimited && s.count > s.format.Types[s.Type].fields)
	}
	row = t.markPhrase(row, cells)
	passed := passedLine{oddRow: t.describe(row, cells, 0, false, false), cells: cells, loose: s.kind == jsonLines}
	passed.full = s.Fault.Code == "" && t.Usual.Filled&^row.Filled == 0
	if s.kind == delimited {
		width := len(s.columns[s.Type])
		passed.full = passed.full && t.Rows > 0 || s.count >= width
		passed.shifted = s.Fault.Code == codeFields && !s.Fault.Short
	}
	return mayBeRow(&passed)
}

// isOwnRow reports whether a row has an id or a date in front, and every kind of value that the others have.
func (t *table) isOwnRow(row shape) bool {
	return t.Usual.Digits&t.leadColumn() != 0 && row.covers(t.Usual) && t.Usual.Numbers&^row.Numbers == 0 &&
		row.Numbers&^t.EverDigits == 0 && !t.Balance.onlyBalance(row, t.Previous)
}

// mayBeRow reports whether a line next to the table has a row's kinds of values or its width, and no sign of a summary.
func (t *table) mayBeRow(line *passedLine) bool {
	if t.Rows == 0 {
		return t.mayBeOnlyRow(line)
	}
	s := t.compare(&line.oddRow)
	amounts := t.Usual.Numbers &^ t.leadColumn()
	hasAmount := line.Numbers&^t.leadColumn() != 0 || amounts == 0 && countOf(line.Filled) > 1
	line.Balance = t.Balance.onlyBalance(line.shape, t.Previous)
	switch {
	case t.isOwnRow(line.shape):
		return true
	case !line.full && (!s.identified || !hasAmount):
		return false
	case !s.identified && amounts != 0 && (!hasAmount || !line.shifted && line.Numbers&amounts == 0):
		return false
	case line.shifted:
		return s.identified || !s.labelled && !s.anonymous
	case line.Sum == sureSum || line.Sum != noSum && !s.identified:
		return false
	case s.anonymous && countOf(s.empty) == 1 && countOf(line.Filled) > 2 && !line.Balance:
		return true // it lacks only its id
	case s.labelled && (s.empty != 0 || strings.Contains(line.Label, " ") || countOf(line.words()) == 1 && line.codes() == 0):
		return false
	}
	return t.judgeEdge(&line.oddRow, line.loose) == ""
}

// mayBeOnlyRow is mayBeRow where there is no other row to compare with. The total of no rows is zero.
func (t *table) mayBeOnlyRow(line *passedLine) bool {
	if line.Digits&1 != 0 && line.Numbers&^1 != 0 {
		return true
	}
	for numbers := line.Numbers; numbers != 0; numbers &= numbers - 1 {
		if t.values[firstOf(numbers)] == 0 {
			return false
		}
	}
	return line.full && countOf(line.Filled) == len(line.cells) && len(line.cells) > 1
}

// mayBeFirstRow is mayBeRow for the line above the table. A header has a row's width too, so words alone are a row only
// if they have the punctuation that rows share, as e-mail addresses do.
func (t *table) mayBeFirstRow(line *passedLine) bool {
	if t.Rows == 0 {
		return line.Digits&1 != 0 && t.mayBeOnlyRow(line)
	}
	alike := line.Digits&t.Usual.Digits != 0
	for i, cell := range line.cells {
		alike = alike || t.Usual.Digits == 0 && t.Marks[i]&marksOf(cell) != 0
	}
	return alike && t.mayBeRow(line)
}

// noteMarks keeps the punctuation that the first rows share in each column.
func (t *table) noteMarks(cells [][]byte) {
	for i, cell := range cells {
		if t.Rows == 1 {
			t.Marks[i] = marksOf(cell)
		} else if len(cell) > 0 {
			t.Marks[i] &= marksOf(cell)
		}
	}
}

// marksOf has a bit for each kind of punctuation in a value, apart from what the names of columns often have.
func marksOf(cell []byte) (marks uint16) {
	for i, mark := range []byte(`@:\+=;|~`) {
		if bytes.IndexByte(cell, mark) >= 0 {
			marks |= 1 << i
		}
	}
	return marks
}
