package propose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ruler is the line under a report's heading, with a stroke for each column or one for all.
var ruler = regexp.MustCompile(`^ *[-=_]{2,}( +[-=_]+)* *$`)

// heading is the lines above the records of a fixed-width report.
type heading struct {
	// lines is the number of its lines, and filled the number that are not blank.
	lines, filled int
	names         []rune
	// strokes is the ruler, or empty.
	strokes string
}

// findHeading returns the lines down to a ruler under words, or else a first line of words above lines with digits, or
// nil.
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

// columnEnds returns where the ruler ends the columns, or nil if it is a single stroke. It ends none inside a value of
// the records.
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
