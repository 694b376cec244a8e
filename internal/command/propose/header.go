package propose

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells a header, which has the names of the columns, from a first row of data.

var (
	mailAddress = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)
	// longCode is capitals with many digits, as an IBAN is.
	longCode = regexp.MustCompile(`^\p{Lu}+([ -]?\p{Lu}*\d){6}[\p{Lu}\d -]*$`)
	capitals = regexp.MustCompile(`\p{Lu}+`)
	smalls   = regexp.MustCompile(`\p{Ll}+`)
)

// formOf is like patternOfRuns, but tells capitals from small letters. All mail addresses have one form, and so have
// all long codes.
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
