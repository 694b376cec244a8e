// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate nearest to word, or "" if none is near enough to be a slip of the hand.
func Closest(word string, candidates []string) string {
	best := ""
	limit := min(len(word)/3+2, 5)
	for _, candidate := range candidates {
		gap := len(word) - len(candidate)
		if gap >= limit || -gap >= limit {
			continue
		}
		if isOtherWord(difference(word, candidate)) {
			continue
		}
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if d < limit && d < len(word) {
			best = candidate
			limit = d
		}
	}
	return best
}

// isOtherWord reports whether a difference puts a whole syllable in the place of another. That changes the meaning, as
// from Dbtr to Cdtr or from Import to Export.
func isOtherWord(a, b []rune) bool {
	return len(a) == 2 && len(b) == 2 && !isSwap(a, b)
}

func isSwap(a, b []rune) bool { return len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0] }

// IsSlip reports whether two different names are the same but for letter case and one slip of the hand: a character
// that is missing, added or wrong, or two that have changed places. Another digit or first letter makes another name, as
// from Line1 to Line2 or from Rate to Date, and so does a character that is half of the name.
func IsSlip(name, other string) bool {
	a, b := difference(name, other)
	shorter := min(len([]rune(name)), len([]rune(other)))
	switch {
	case len(a)+len(b) == 0:
		return name != other
	case slices.ContainsFunc(slices.Concat(a, b), unicode.IsDigit):
		return false
	case isSwap(a, b):
		return true
	case firstLetter(name) != firstLetter(other):
		return false
	case len(a)+len(b) == 1:
		return shorter >= 2
	case len(a) == 1 && len(b) == 1:
		return shorter >= 3
	}
	return false
}

func firstLetter(name string) rune {
	for _, r := range name {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
	}
	return 0
}

// difference returns two names in lower case, without the beginning and the end that they share.
func difference(name, other string) (a, b []rune) {
	a = []rune(strings.ToLower(name))
	b = []rune(strings.ToLower(other))
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	return a, b
}

// Hint returns `; did you mean "x"?` for the end of a message, or "".
func Hint(word string, candidates []string) string {
	best := Closest(word, candidates)
	if best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// List joins the first few names for a message, and says if there are more.
func List(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", and more"
	}
	return strings.Join(names, ", ")
}
