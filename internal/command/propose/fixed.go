package propose

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/tranche/internal/format/flat/flatfile"
)

const (
	// longestCode is the most characters of a fixed-width type code.
	longestCode = 3
	// maxColumns keeps the flow readable. The last column takes all that is left.
	maxColumns = 150

	guessedColumns = "A fixed-width file does not say where its columns are. These are guessed from spaces and digits: correct them from its specification."
)

// abbreviation is a code such as HDR, whose first letter alone would tell the type too.
var abbreviation = regexp.MustCompile(`^[A-Z]{3}$`)

// fixedCensus groups fixed-width lines by their first one, two and three characters, since a type code may have any of
// these lengths.
type fixedCensus struct {
	all    lineType
	byCode [longestCode]census
	// filler is a line of one repeated character, which was read last, fillerLines times. Such lines pad a file's last
	// block, so they count as records only if a real one follows.
	filler      string
	fillerLines int
	// common is the greatest common divisor of the lines' lengths, and first is the first line's length.
	common, first int
	// longer counts the lines that are longer than the first.
	longer  int64
	line    []class
	letters []bool
}

// describeFixed finds the settings for a fixed-width file. It reads the whole sample, so that no character of any line
// is left outside a column. length is the length of records that have no line ends, or 0.
func (p *plan) describeFixed(text *opening, length int) error {
	if length == 0 {
		done, err := p.describeReport(text)
		if done || err != nil {
			return err
		}
	}
	var c fixedCensus
	err := p.eachLine(text, length, c.add)
	if err != nil {
		return err
	}
	if length == 0 && c.lacksLineEnds() {
		return p.describeFixed(text, c.all.shortest)
	}
	types := c.recordTypes()
	if c.fillerLines > 0 && c.all.count == 2 && types != nil {
		return errNoRecords // filler follows a trailer, so the other record is the header
	}
	if c.fillerLines > 0 && countFraming(types) == 0 {
		c.addFiller()
	}
	if types == nil {
		types = []recordType{{lineType: &c.all, name: "detail"}}
	}
	p.flat = &flat{format: flatfile.Fixed}
	p.flat.toDo(guessedColumns)
	if length != p.Length {
		p.flat.toDo(fmt.Sprintf("Records stand end to end, with no line end between them. Their length of %d is guessed from how the columns repeat; init --length sets another.", length))
	} else if c.all.count == 1 {
		p.flat.toDo("The sample is taken for one record. If it is several without line ends, give init their --length.")
	}
	p.flat.describeNesting(types)
	for _, r := range types {
		p.flat.records = append(append(p.flat.records, r.name+":"), r.settings()...)
		if length > 0 {
			p.flat.records = append(p.flat.records, fmt.Sprintf("  length: %d", length))
		}
		p.flat.records = append(p.flat.records, r.fixedColumns(r.columnEnds(), nil)...)
	}
	if length == 0 && len(types) == 1 {
		p.setFooter(1, 0)
	}
	return nil
}

// describeReport describes records of one type under a heading that names their columns, and reports whether the sample
// is such.
func (p *plan) describeReport(text *opening) (bool, error) {
	head := text.findHeading()
	if head == nil {
		return false, nil
	}
	var c fixedCensus
	lines := 0
	err := p.eachLine(text, 0, func(line string) {
		lines++
		if lines > head.filled {
			c.addRecord(line)
		}
	})
	if err != nil {
		return false, err
	}
	detail := recordType{lineType: &c.all, name: "detail"}
	ownColumns := len(detail.columnEnds())
	hasTypes := c.recordTypes() != nil
	ends := head.columnEnds(&c.all)
	if ends == nil {
		c.addRecord(string(head.names)) // so that no name is cut
		ends = detail.columnEnds()
	}
	named := head.namesOf(ends)
	// Without a ruler, a line of words may as well be a header record, unless it names every column.
	if head.strokes == "" && (len(named) < max(ownColumns, 2) || hasTypes) {
		return false, nil
	}
	p.flat = &flat{format: flatfile.Fixed}
	p.flat.toDo(guessedColumns)
	p.flat = p.flat.with(fmt.Sprintf("skip: %d", head.lines), "a heading stands above the records")
	p.flat.records = append([]string{"detail:"}, detail.fixedColumns(ends, named)...)
	p.unsent = append(p.unsent, fmt.Sprintf("the heading above the records, up to line %d", head.lines))
	p.setFooter(1, 0)
	return true, nil
}

// recordTypes returns the types by the shortest code that tells them, or nil.
func (c *fixedCensus) recordTypes() (types []recordType) {
	isUnabbreviated := func(r recordType) bool { return !abbreviation.MatchString(r.starts()) }
	for i := range c.byCode {
		// A longer code may be the beginning of a value, so it must show a header or a trailer that a shorter one
		// hides.
		found := c.byCode[i].recordTypes((*lineType).differsAsFixed)
		abbreviated := i == longestCode-1 && len(found) == len(types) && !slices.ContainsFunc(found, isUnabbreviated)
		if i == 0 || countFraming(found) > countFraming(types) || abbreviated {
			types = found
		}
	}
	return types
}

// eachLine visits the lines that are not blank, or the records of a length.
func (p *plan) eachLine(text *opening, length int, visit func(line string)) error {
	return p.read(func(in io.Reader) error {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, flatfile.MaxRow)
		lines.Split(func(data []byte, final bool) (int, []byte, error) {
			end := lineEnd(data, text.lineEnd(), length)
			if end == 0 && final {
				end = len(data)
			}
			if end == 0 {
				return 0, nil, nil
			}
			return end, data[:end], nil
		})
		for lines.Scan() {
			line := trimLineEnd(lines.Bytes())
			if len(bytes.TrimSpace(line)) > 0 {
				visit(string(line))
			}
		}
		if err := lines.Err(); err != nil {
			return fmt.Errorf("reading the lines, of which each may have %d MiB: %w", flatfile.MaxRow>>20, err)
		}
		return nil
	})
}

// lineEnd returns the size of the first line with its end, or of the first record of a length. It is 0 if data has no
// whole one.
func lineEnd(data []byte, end byte, length int) int {
	if length == 0 {
		return bytes.IndexByte(data, end) + 1
	}
	size := len(data) - len(bytes.TrimLeft(data, "\r\n"))
	if size > 0 {
		return size
	}
	for range length {
		if !utf8.FullRune(data[size:]) {
			return 0
		}
		r, width := utf8.DecodeRune(data[size:])
		size += width
		if r == rune(end) {
			break
		}
	}
	return size
}

func (c *fixedCensus) add(line string) {
	isFiller := len(line) >= shortestRecord && strings.Trim(line, line[:1]) == ""
	if line != c.filler {
		c.addFiller()
	}
	if isFiller && c.all.count > 0 {
		c.filler = line
		c.fillerLines++
		return
	}
	c.addRecord(line)
}

// lacksLineEnds reports whether a few line ends seem to be missing: those lines are exact multiples of the others'
// length.
func (c *fixedCensus) lacksLineEnds() bool {
	return c.common == c.first && c.first >= shortestRecord && c.longer > 0 && 10*c.longer < c.all.count
}

func (c *fixedCensus) addFiller() {
	for ; c.fillerLines > 0; c.fillerLines-- {
		c.addRecord(c.filler)
	}
}

func (c *fixedCensus) addRecord(line string) {
	c.line = c.line[:0]
	c.letters = c.letters[:0]
	for _, r := range line {
		c.line = append(c.line, classOf(r))
		c.letters = append(c.letters, unicode.IsLetter(r))
	}
	c.all.add(c.line, c.letters)
	c.common = commonDivisor(c.common, len(c.line))
	c.first = cmp.Or(c.first, len(c.line))
	c.longer += int64(oneIf(len(c.line) > c.first))
	for i := range c.byCode {
		code := line[:min(i+1, len(line))]
		if len(code) <= i || strings.ContainsFunc(code, func(r rune) bool { return r <= ' ' || r > '~' }) {
			code = ""
		}
		sorted := &c.byCode[i]
		sorted.add(code, c.line, c.letters)
		next, _ := utf8.DecodeRuneInString(line[len(code):])
		if !sorted.full && unicode.IsLower(next) {
			sorted.last.wordy++
		}
	}
}

// codeWidth is the width of the column for the type's code. It leaves at least one character for another column.
func (r recordType) codeWidth() int { return min(len(r.starts()), r.longest-1) }

// fixedColumns returns the YAML of columns that end at the given positions. Without names they are numbered.
func (r recordType) fixedColumns(ends []int, names []string) []string {
	if names == nil {
		names = numberedColumns(len(ends))
	}
	columns := []string{"  columns:"}
	start := r.codeWidth()
	if start > 0 {
		columns = append(columns, fmt.Sprintf("    type: {at: [1, %d]}", start))
	}
	for i, end := range ends {
		columns = append(columns, fmt.Sprintf("    %s: {at: [%d, %d]}", scalar(names[i]), start+1, end-start))
		start = end
	}
	return columns
}

// columnEnds guesses where the columns end, so that they cover every character after the code. A column begins where
// nearly all lines begin a value or end a number, or in the middle of a gap before values that are aligned to the
// right. It never begins inside any line's value.
func (r recordType) columnEnds() (ends []int) {
	start := r.codeWidth()
	cut := func(end int) {
		ends = append(ends, end)
		start = end
	}
	nearlyAll := func(lines int64) bool { return 10*lines >= 9*r.count }
	// gap counts the positions just before at that are blank in every line.
	gap := 0
	for at := start; at < min(r.longest, maxPositions) && len(ends) < maxColumns-1; at++ {
		here := r.positions[at]
		empty := here.filled[digit]+here.filled[other] == 0
		switch {
		case gap >= at-start || here.joined > 0 || empty:
		case nearlyAll(here.starts) && (gap > 0 || r.positions[at-1].filled[other] == 0):
			cut(at)
		case gap > 1:
			cut(at - gap/2)
		case gap == 1 && r.positions[at-2].filled[other] == 0:
			cut(at)
		}
		gap = (gap + 1) * oneIf(empty)
	}
	return append(ends, r.longest)
}
