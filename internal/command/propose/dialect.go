package propose

import (
	"regexp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/flat/flatfile"
)

// This file tries the settings that a delimited sample may need, each with the real reader. A setting is kept only if
// the sample plainly needs it, because a needless one would hide faults.

const (
	longestFooter = 10
	maxShortRows  = 100
)

// fit is how well one way of reading suits the whole sample.
type fit struct {
	refusal error
	// good, short and broken count the rows without a fault, those that lack fields, and those with another fault.
	good, short, broken int
	// endsEmpty says that a good row ends with an empty field, and quoted that one has a value inside two quotes.
	endsEmpty, quoted bool
	// shortRows has the first few short rows, and tail the short ones after the last good row.
	shortRows, tail []row
	// lastLine is the number of the last line that is not blank.
	lastLine int
}

func (f *fit) isClean() bool { return f.refusal == nil && f.broken == 0 }

// try reads the whole sample with some settings.
func (p *plan) try(reading *flat) *fit {
	f := new(fit)
	f.refusal = p.scan(reading, func(_ *flatfile.Format, s *flatfile.Scanner, _ *flatfile.Layout) error {
		tree := record.New()
		for s.Next() {
			f.add(s, tree)
		}
		if s.Fault.Short && !s.Fault.Runs && !s.Ended() {
			f.add(s, tree) // a last line without its end may be a footer
			return nil
		}
		return s.Err()
	})
	return f
}

func (f *fit) add(s *flatfile.Scanner, tree *record.Tree) {
	tree.Reset()
	id := s.Open(tree, s.Type, s.Line)
	tree.Close()
	f.lastLine = int(s.Line + s.Lines - int64(oneIf(s.Ended())))
	var value []byte
	for cell := tree.Nodes[id].First; cell != record.None; cell = tree.Nodes[cell].Next {
		value = tree.String(cell)
		f.quoted = f.quoted || len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"'
	}
	switch {
	case s.Fault.Code == "":
		f.good++
		f.endsEmpty = f.endsEmpty || len(value) == 0
		f.tail = nil
	case !s.Fault.Short || s.Lines > 1 || s.Lines == 1 && !s.Ended(): // a quote may have taken in rows
		f.broken++
	default:
		found := rowOf(s, tree)
		f.short++
		f.shortRows = appendUpTo(f.shortRows, found, maxShortRows)
		f.tail = appendUpTo(f.tail, found, maxShortRows)
	}
}

func appendUpTo(rows []row, r row, most int) []row {
	if len(rows) == most {
		return rows
	}
	return append(rows, r)
}

// fitRows adds the settings that the table's rows need. first has the first of those rows.
func (p *plan) fitRows(first []row) error {
	found := p.try(p.flat)
	if !found.isClean() {
		found = p.fitQuoting(found)
	}
	if found.refusal != nil {
		return found.refusal
	}
	lastLine := found.lastLine
	footerLine := lastLine + 1
	footer := found.footer(first)
	if footer != nil {
		footerLine = footer[0].line
		first = slices.DeleteFunc(first, func(r row) bool { return r.line >= footerLine })
		found = p.try(p.flat.withFooter(lastLine - footerLine + 1))
	}
	if found.isRagged(first) {
		p.flat = p.flat.with("ragged: true", "rows leave out their last fields when those are empty")
	}
	p.setFooter(footerLine, lastLine)
	return nil
}

// fitQuoting switches to another way of quoting if that reads the whole sample without a fault.
func (p *plan) fitQuoting(before *fit) *fit {
	escaped := p.flat.with("escape: backslash", "a backslash keeps a quote or a delimiter inside a value")
	found := p.try(escaped)
	if found.isClean() && found.short <= before.short {
		p.flat = escaped
		return found
	}
	unquoted := p.flat.with("quote: none", "quotes are ordinary text in this file")
	found = p.try(unquoted)
	if found.isClean() && found.short <= before.short && !found.quoted {
		p.flat = unquoted
		return found
	}
	return before
}

var letters = regexp.MustCompile(`\pL+`)

// patternOfRuns replaces each run of letters with a and each run of digits with 0, so that values of one form become
// equal.
func patternOfRuns(value string) string {
	return digits.ReplaceAllString(letters.ReplaceAllString(value, "a"), "0")
}

// footer returns the short rows at the end that do not begin as any row of the table does, or nil.
func (f *fit) footer(first []row) []row {
	if len(f.tail) == 0 || len(f.tail) == maxShortRows || f.good == 0 {
		return nil
	}
	table := slices.DeleteFunc(slices.Clone(first), func(r row) bool { return r.line >= f.tail[0].line })
	// If the rows begin with names, which have no common form, only a line with a single value stands out as a footer.
	patterned := !slices.ContainsFunc(table, func(r row) bool { return !digits.MatchString(r.cells[0]) })
	isText := func(r row) bool {
		if isID(r.cells[0]) || r.hasValuesOf(table) {
			return false
		}
		alone := !slices.ContainsFunc(r.cells[1:], func(cell string) bool { return cell != "" })
		// A row that is cut off has the beginning of a value.
		beginsAlike := func(other row) bool {
			rest, begins := strings.CutPrefix(patternOfRuns(other.cells[0]), patternOfRuns(r.cells[0]))
			return begins && (alone || rest == "")
		}
		return (patterned || alone && f.short == len(f.tail)) && !slices.ContainsFunc(table, beginsAlike)
	}
	start := len(f.tail)
	for start > 0 && isText(f.tail[start-1]) {
		start--
	}
	if start == len(f.tail) || f.lastLine-f.tail[start].line >= longestFooter {
		return nil
	}
	return f.tail[start:]
}

// isID reports whether a value is a code, a number or a date, and so no label.
func isID(value string) bool { return digits.MatchString(value) && !strings.Contains(value, " ") }

// hasValuesOf reports whether a row has, after its first cell, both a word and a number where the table's rows have
// such. A footer has a label with numbers, or only text.
func (r row) hasValuesOf(table []row) bool {
	var fitting [classes]bool
	for i := 1; i < len(r.cells); i++ {
		own := classOfCell(r.cells[i])
		if mostIn(table, i, func(value string) bool { return classOfCell(value) == own }) {
			fitting[own] = true
		}
	}
	return fitting[digit] && fitting[other]
}

// isRagged reports whether the file leaves out empty last fields as a rule. That is so if it never writes an empty last
// field, short rows are no rare exception, and their values suit their columns, so that none has moved.
func (f *fit) isRagged(first []row) bool {
	const rare = 5
	if f.short == 0 || f.endsEmpty || f.short == 1 && (f.good >= rare || len(f.tail) == 1) {
		return false
	}
	width := maxCellCount(first, flatfile.MaxColumns)
	whole := slices.DeleteFunc(slices.Clone(first), func(r row) bool { return len(r.cells) != width })
	for _, short := range f.shortRows {
		for i, cell := range short.cells {
			if cell != "" && i < width && !suitsColumn(cell, i, whole) {
				return false
			}
		}
	}
	return true
}

// suitsColumn reports whether a column is empty, or has a value of a cell's class, or one that begins with a number of
// the cell's form, as "6.06 LTS" does for 4.10.
func suitsColumn(cell string, column int, rows []row) bool {
	ownFirstWord, _, _ := strings.Cut(cell, " ")
	empty := true
	for _, r := range rows {
		value := r.cells[column]
		firstWord, _, _ := strings.Cut(value, " ")
		if classOfCell(value) == classOfCell(cell) || patternOfRuns(firstWord) == patternOfRuns(ownFirstWord) {
			return true
		}
		empty = empty && value == ""
	}
	return empty
}
