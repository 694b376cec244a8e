package flowtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// One change to a mapping can change every message, so only the first differences of a sample are shown.
const (
	maxShownSections = 5
	maxShownLines    = 40
)

// difference is a section as it was recorded and as it is now. Either may be nil.
type difference struct{ recorded, now *section }

// describeDifferences returns the lines that explain how a result differs from the text in its recording's file.
func describeDifferences(path, recorded string, now *recording) []string {
	if !strings.HasPrefix(recorded, formatLine+"\n") {
		return []string{path + " is not a recording in the format that this starter writes"}
	}
	differences := compare(parseSections(recorded), now.sections)
	if differences == nil {
		return []string{path + " has the same results in another order or layout, as after an edit by hand"}
	}
	var lines []string
	for _, d := range differences[:min(len(differences), maxShownSections)] {
		lines = append(lines, d.describe(path)...)
	}
	if len(differences) > maxShownSections {
		lines = append(lines, fmt.Sprintf("and %d more; to see all, record them and use git diff", len(differences)-maxShownSections))
	}
	if strings.ReplaceAll(recorded, carriageReturn, "") == strings.ReplaceAll(now.text(), carriageReturn, "") {
		lines = append(lines, `Only line ends differ. If git has converted those of the sample, put "* -text" in tests/.gitattributes and check it out again`)
	}
	return lines
}

// compare pairs sections by their headings, and returns those that differ.
func compare(recorded, now []*section) (differences []difference) {
	// Two documents that are made of one set of pieces can have the same headings.
	byHeading := map[string][]*section{}
	for _, s := range recorded {
		byHeading[s.heading] = append(byHeading[s.heading], s)
	}
	paired := map[*section]bool{}
	for _, s := range now {
		waiting := byHeading[s.heading]
		if len(waiting) == 0 {
			differences = append(differences, difference{now: s})
			continue
		}
		byHeading[s.heading] = waiting[1:]
		paired[waiting[0]] = true
		if !slices.Equal(waiting[0].lines, s.lines) {
			differences = append(differences, difference{recorded: waiting[0], now: s})
		}
	}
	for _, s := range recorded {
		if !paired[s] {
			differences = append(differences, difference{recorded: s})
		}
	}
	return differences
}

func (d difference) describe(path string) []string {
	var title string
	var lines []string
	switch {
	case d.recorded == nil:
		title = d.now.title() + " is new"
		lines = marked("+", d.now.lines)
	case d.now == nil:
		title = fmt.Sprintf("%s is gone; it is recorded at %s:%d", d.recorded.title(), path, d.recorded.recordedLine)
		lines = marked("-", d.recorded.lines)
	default:
		var first int
		lines, first = d.changedLines()
		title = fmt.Sprintf("%s differs from %s:%d", d.now.title(), path, first)
	}
	if len(lines) > maxShownLines {
		lines = append(lines[:maxShownLines], fmt.Sprintf("    and %d more lines", len(lines)-maxShownLines))
	}
	return append([]string{title}, lines...)
}

func (s *section) title() string {
	if s.sampleLine == 0 {
		return s.heading
	}
	return fmt.Sprintf("%s (line %d of the sample)", s.heading, s.sampleLine)
}

func marked(sign string, lines []string) (result []string) {
	for _, line := range lines {
		result = append(result, "  "+sign+" "+line)
	}
	return result
}

// changedLines returns the lines that differ with some around them, and the recording's line of the first difference.
func (d difference) changedLines() (lines []string, first int) {
	same := 0
	for same < min(len(d.recorded.lines), len(d.now.lines)) && d.recorded.lines[same] == d.now.lines[same] {
		same++
	}
	text := func(s *section) []byte { return []byte(strings.Join(s.lines, "\n") + "\n") }
	unified := string(diff.Diff("recorded", text(d.recorded), "now", text(d.now)))
	// The first three lines name the two sides, and the fourth begins the first hunk.
	const headerLines = 4
	for _, line := range strings.Split(strings.TrimSuffix(unified, "\n"), "\n")[headerLines:] {
		if strings.HasPrefix(line, "@@") {
			lines = append(lines, "    ...")
		} else {
			lines = append(lines, "  "+line[:1]+" "+line[1:])
		}
	}
	return lines, d.recorded.recordedLine + 1 + same
}
