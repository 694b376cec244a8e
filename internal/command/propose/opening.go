package propose

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"example.com/tranche/internal/format/flat/flatfile"
)

// openingLines is the number of lines that tell a delimited file from a fixed-width one, and show its header.
const openingLines = 200

// opening is the first lines of a text file, from which its layout is guessed.
type opening struct {
	// lines includes the blank ones, so that a line's index gives its number. filled leaves them out.
	lines, filled []string
	// whole says that these are all the lines.
	whole bool
	// returns says that lines end in a carriage return alone.
	returns bool
	// delimiter is the likeliest, and unusual says that the reader would not find it.
	delimiter string
	unusual   bool
}

func newOpening(head []byte, l *flatfile.Layout) *opening {
	o := &opening{whole: len(head) < headBytes, returns: l.Returns, delimiter: l.Delimiter}
	lines := bytes.SplitN(head, []byte{o.lineEnd()}, openingLines+1)
	if len(lines) > openingLines || !o.whole && len(lines) > 1 {
		lines = lines[:len(lines)-1]
		o.whole = false
	}
	for i, line := range lines {
		text := string(trimLineEnd(line))
		if int64(i+1) < l.Start.Line {
			text = "" // it only states the delimiter
		}
		o.lines = append(o.lines, text)
		if strings.TrimSpace(text) != "" {
			o.filled = append(o.filled, text)
		}
	}
	o.findUnusualDelimiter()
	return o
}

func (o *opening) lineEnd() byte {
	if o.returns {
		return '\r'
	}
	return '\n'
}

func trimLineEnd(line []byte) []byte { return bytes.TrimRight(line, "\r\n\x1A") }

// mostlyHave reports whether more than half of the lines have a text.
func (o *opening) mostlyHave(text string) bool {
	having := 0
	for _, line := range o.filled {
		having += oneIf(strings.Contains(line, text))
	}
	return 2*having > len(o.filled)
}

// findUnusualDelimiter takes a character that is rare in values for the delimiter, if every line has it equally often.
func (o *opening) findUnusualDelimiter() {
	if len(o.filled) < 2 {
		return
	}
	inEvery := func(sign string) int {
		count := strings.Count(o.filled[0], sign)
		return count * oneIf(!slices.ContainsFunc(o.filled, func(line string) bool { return strings.Count(line, sign) != count }))
	}
	for _, r := range "~^¦§!\x01\x1F" {
		if inEvery(string(r)) > inEvery(o.delimiter) && !o.isPadded() {
			o.delimiter = string(r)
			o.unusual = true
		}
	}
}

func (o *opening) isPadded() bool { return o.mostlyHave("  ") }

// isFixed reports whether the file is fixed-width, and not delimited.
func (o *opening) isFixed() bool {
	if o.mostlyHave(o.delimiter) {
		// Commas in padded lines may be decimal marks, or stand in names.
		return o.delimiter == "," && o.isPadded() && (o.hasOnlyDecimalCommas() || o.hasOneLength() && !o.hasCommasInOnePlace())
	}
	if len(o.filled) > 1 && o.hasOneLength() && len(o.filled[0]) > shortestRecord {
		return true
	}
	// A table under a long title has its rows at the end.
	last := o.filled[max(len(o.filled)-2, 0):]
	count := strings.Count(last[0], o.delimiter)
	if len(last) == 2 && count > 1 && count == strings.Count(last[1], o.delimiter) && !o.isPadded() {
		return false
	}
	hasDigits := len(o.filled) > 0 && strings.ContainsAny(o.filled[0], "0123456789")
	return slices.ContainsFunc(o.filled, func(line string) bool { return strings.Contains(line, "  ") || len(line) > 24 && hasDigits })
}

func (o *opening) hasOneLength() bool {
	length := len([]rune(o.filled[0]))
	return len(o.filled) > 1 && !slices.ContainsFunc(o.filled, func(line string) bool { return len([]rune(line)) != length })
}

func (o *opening) hasCommasInOnePlace() bool {
	position := func(line string) int { return slices.Index([]rune(line), ',') }
	return !slices.ContainsFunc(o.filled, func(line string) bool { return position(line) != position(o.filled[0]) })
}

func (o *opening) hasOnlyDecimalCommas() bool {
	for _, line := range o.filled {
		cells := strings.Split(line, ",")
		for i := 1; i < len(cells); i++ {
			if strings.TrimRightFunc(cells[i-1], unicode.IsDigit) == cells[i-1] || strings.TrimLeftFunc(cells[i], unicode.IsDigit) == cells[i] {
				return false
			}
		}
	}
	return true
}
