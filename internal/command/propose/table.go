package propose

import (
	"regexp"
	"slices"
	"strings"
)

var (
	numberOrDate = regexp.MustCompile(`^[-+(]?\p{Sc}?\d[\d.,:/' T-]*\)?$`)
	year         = regexp.MustCompile(`^(19|20)\d\d$`)
	// longNumber has more digits than the number of a column, and does not begin as a year does.
	longNumber = regexp.MustCompile(`(^|\D)([03-9]\d{3}|\d{5})`)
	digits     = regexp.MustCompile(`\d+`)
)

// hasData reports whether a row has a number or a date. Years may be the names of all columns but the first.
func (r row) hasData() bool {
	for i, cell := range r.cells {
		if numberOrDate.MatchString(cell) && (i == 0 || !year.MatchString(cell)) {
			return true
		}
	}
	return false
}

// isLike reports whether a row is plainly data like the rows below: in some column, most of them differ from it only in
// their digits. A year does not count unless those below are years too, since it may name a column of numbers.
func (r row) isLike(below []row) bool {
	for i, cell := range r.cells {
		patternOf := func(value string) string { return digits.ReplaceAllString(value, "0") }
		if longNumber.MatchString(cell) && !strings.Contains(cell, " ") {
			patternOf = patternOfRuns // a code, whose letters may differ too
		}
		pattern := patternOf(cell)
		alike := 0
		for _, other := range below {
			if i < len(other.cells) && !slices.Equal(other.cells, r.cells) && patternOf(other.cells[i]) == pattern {
				alike += oneIf(!year.MatchString(cell) || year.MatchString(other.cells[i]))
			}
		}
		if cell != "" && 2*alike > len(below) {
			return true
		}
	}
	return false
}

// findTable returns the first row of the table, below any title, and whether that row names the columns.
func findTable(rows []row) (top int, named bool) {
	fullest := 0
	usual := usualCellCount(rows)
	for _, r := range rows {
		if len(r.cells) <= usual {
			fullest = max(fullest, r.filled)
		}
	}
	top = slices.IndexFunc(rows, func(r row) bool { return 2*r.filled > fullest })
	isHeader := func(i int) bool {
		return !rows[i].hasData() && !rows[i].isLike(rows[i+1:]) && !rows[i].blendsIn(rows[i+1:])
	}
	// A title may consist of labels with values, and be nearly as wide as the table under it, or longer.
	above := 0
	for i, r := range rows[:len(rows)-1] {
		if i > top && r.filled > above && r.filled >= fullest && isHeader(i) && rows[i+1].hasData() && len(rows[i+1].cells) > above {
			top = i
		}
		above = max(above, len(r.cells))
	}
	// If a supposed title has a row that begins like those of the table, it is a table of its own. Start there, and the
	// reader will report the second table.
	for i := 1; i < top && top+1 < len(rows); i++ {
		first := rows[i].cells[0]
		if isHeader(i-1) && rows[i].filled > 1 && digits.MatchString(first) && (row{cells: []string{first}}).isLike(rows[top+1:]) {
			top = i - 1
		}
	}
	if isHeader(top) {
		return top, true
	}
	// Without a header, a row with few values is a row all the same. Only a line with no delimiter is a title.
	for top > 0 && (rows[top-1].fields > 1 || rows[top-1].hasData()) {
		top--
	}
	return top, false
}

// usualCellCount returns the number of cells that most rows have, or the greatest of several such.
func usualCellCount(rows []row) (reach int) {
	counts := map[int]int{}
	for _, r := range rows {
		counts[len(r.cells)]++
		c := counts[len(r.cells)]
		if c > counts[reach] || c == counts[reach] && len(r.cells) > reach {
			reach = len(r.cells)
		}
	}
	return reach
}
