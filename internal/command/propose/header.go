package propose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file tells the names of columns from a first row of data.

var (
	mailAddress = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)
	// longCode is capitals with many digits, as an IBAN is.
	longCode = regexp.MustCompile(`^\p{Lu}+([ -]?\p{Lu}*\d){6}[\p{Lu}\d -]*$`)
	capitals = regexp.MustCompile(`\p{Lu}+`)
	smalls   = regexp.MustCompile(`\p{Ll}+`)
)

// formOf is like outline, but keeps capitals apart. All mail addresses have one form, and so have all long codes.
func formOf(value string) string {
	switch {
	case mailAddress.MatchString(value):
		return "@"
	case longCode.MatchString(value):
		return "A0"
	}
	value = capitals.ReplaceAllString(value, "A")
	value = smalls.ReplaceAllString(value, "a")
	return digits.ReplaceAllString(value, "0")
}

// isWords reports whether a value has neither a digit nor the form of a mail address.
func isWords(value string) bool { return !strings.ContainsAny(formOf(value), "0@") }

// mostIn reports whether a test holds for more than half of the values that a column has.
func mostIn(rows []row, column int, test func(string) bool) bool {
	filled := 0
	passed := 0
	for _, r := range rows {
		if column < len(r.cells) && r.cells[column] != "" {
			filled++
			passed += oneIf(test(r.cells[column]))
		}
	}
	return 2*passed > filled
}

// standsOut reports whether some cell is plainly a name for what is below it, as a word above numbers is.
func (r row) standsOut(below []row) bool {
	for i, cell := range r.cells {
		differs := func(value string) bool {
			if year.MatchString(cell) {
				return !year.MatchString(value)
			}
			return isWords(cell) && !isWords(value) || !numberOrDate.MatchString(cell) && numberOrDate.MatchString(value)
		}
		if cell != "" && mostIn(below, i, differs) {
			return true
		}
	}
	return false
}

// blendsIn reports whether no cell stands out, and something shows the row to be data: a code or an address of the form
// of those below, a value that comes again in its column, or a missing number beside names like the others.
func (r row) blendsIn(below []row) bool {
	// A header may come again on each page.
	below = slices.DeleteFunc(slices.Clone(below), func(other row) bool { return slices.Equal(other.cells, r.cells) })
	if r.standsOut(below) {
		return false
	}
	allAlike := true
	hasPhrase := false
	for i, cell := range r.cells {
		if cell == "" {
			continue
		}
		form := formOf(cell)
		alike := mostIn(below, i, func(value string) bool { return formOf(value) == form })
		comesAgain := slices.ContainsFunc(below, func(other row) bool { return i < len(other.cells) && other.cells[i] == cell })
		if comesAgain || alike && !isWords(cell) {
			return true
		}
		allAlike = allAlike && alike
		hasPhrase = hasPhrase || strings.Contains(cell, " ")
	}
	lacksNumber := r.fields > len(r.cells) && mostIn(below, len(r.cells), numberOrDate.MatchString)
	return allAlike && hasPhrase && lacksNumber
}

// ruler is the line under a report's heading, with a stroke for each column or one for all.
var ruler = regexp.MustCompile(`^ *[-=_]{2,}( +[-=_]+)* *$`)

// heading is the lines above the records of a fixed-width report.
type heading struct {
	// lines counts them, and filled those that are not blank.
	lines, filled int
	names         []rune
	// strokes is the ruler, or empty.
	strokes string
}

// findHeading returns the lines down to a ruler under words, or else a first line of words above lines with digits, or nil.
func (o *opening) findHeading() *heading {
	const longestTitle = 10
	var first *heading
	filled := 0
	for i, line := range o.lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		filled++
		if filled > longestTitle || filled == len(o.filled) {
			break
		}
		if filled == 1 {
			first = &heading{lines: i + 1, filled: 1, names: []rune(line)}
			continue
		}
		above := o.filled[filled-2]
		if ruler.MatchString(line) && !digits.MatchString(above) && len(strings.Fields(above)) > 1 {
			return &heading{lines: i + 1, filled: filled, names: []rune(above), strokes: line}
		}
	}
	lacksDigits := func(line string) bool { return !digits.MatchString(line) }
	if first == nil || !lacksDigits(o.filled[0]) || slices.ContainsFunc(o.filled[1:], lacksDigits) {
		return nil
	}
	return first
}

// columnEnds returns where the ruler ends the columns of some records, or nil if it has one stroke. No value is cut.
func (h *heading) columnEnds(records *lineType) (ends []int) {
	for at := strings.IndexAny(h.strokes, "-=_") + 1; at < min(len(h.strokes), records.longest); at++ {
		if h.strokes[at-1] == ' ' && h.strokes[at] != ' ' && records.at(at).joined == 0 {
			ends = append(ends, at)
		}
	}
	if ends == nil {
		return nil
	}
	return append(ends, records.longest)
}

// namesOf returns the words that stand above each column, or nil if some column has none or a word stands above two.
func (h *heading) namesOf(ends []int) []string {
	var found []string
	start := 0
	for i, end := range ends {
		if i == len(ends)-1 || end > len(h.names) {
			end = len(h.names)
		}
		name := strings.TrimSpace(string(h.names[start:end]))
		if name == "" || end < len(h.names) && !unicode.IsSpace(h.names[end-1]) && !unicode.IsSpace(h.names[end]) {
			return nil
		}
		found = append(found, name)
		start = end
	}
	usable, _ := usableNames(found)
	return usable
}
