package flatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
)

// headRows is the number of rows among which the header is sought.
const headRows = 100

// Layout is what one file shows of itself.
type Layout struct {
	// Start is the place after the header.
	Start Location `json:"start"`
	// Returns says that lines end in a carriage return alone.
	Returns  bool             `json:"returns,omitempty"`
	Notation decimal.Notation `json:"notation"`
	// Mixed has the columns that the flow names, and that have several currency signs.
	Mixed []ColumnRef `json:"mixed,omitempty"`
	// Padded has the fixed-width types whose records keep the spaces at their end.
	Padded []int `json:"padded,omitempty"`
	// Lengths has, for each fixed-width type, the length that nearly all its records have, or 0.
	Lengths []int `json:"lengths,omitempty"`

	// Blocked says that a line may hold several fixed-width records, which their lengths tell apart.
	Blocked bool `json:"blocked,omitempty"`
	// Unsorted says that the values of read.group_by neither rise nor fall throughout, so one may come again.
	Unsorted bool `json:"unsorted,omitempty"`

	Delimiter string `json:"delimiter,omitempty"`
	// Unwraps says that ="text" is read as text. A layout that was stored without it keeps such values whole.
	Unwraps bool `json:"unwraps,omitempty"`
	// Refined switches on three rules: a repeated header may have unnamed columns, a row with more data than the header
	// is no header, and the amounts of a totals row may have letters. An index that was stored without it has counted
	// its rows without them, so it must be read that way too.
	Refined bool `json:"refined,omitempty"`
	// Spaced says that spaces around a delimiter are no part of the values.
	Spaced bool `json:"spaced,omitempty"`
	// Columns are the header's names, and Aliases the flow's other spellings of them.
	Columns []string       `json:"columns,omitempty"`
	Aliases map[int]string `json:"aliases,omitempty"`
	// Fields is the number in a row. Those past Columns are empty.
	Fields int `json:"fields,omitempty"`
	// HeaderEnd is where the header's text ends, and HeaderFields the number of its fields.
	HeaderEnd    int64 `json:"headerEnd,omitempty"`
	HeaderFields int   `json:"headerFields,omitempty"`
}

func (l *Layout) lineEnd() byte {
	if l.Returns {
		return '\r'
	}
	return '\n'
}

// placeName is the name of a column that the header gives none.
func placeName(i int) string { return fmt.Sprintf("column%d", i+1) }

// nameUpTo makes columns of the fields that the header ends with, and does not name.
func (l *Layout) nameUpTo(count int) {
	for len(l.Columns) < count {
		l.Columns = append(l.Columns, placeName(len(l.Columns)))
	}
}

func (l *Layout) columns() []column {
	columns := make([]column, len(l.Columns))
	for i, name := range l.Columns {
		columns[i] = (column{name: record.Column(name), at: i})
		if l.Aliases[i] != "" {
			columns[i].name.Local = record.Column(l.Aliases[i]).Local
		}
	}
	return columns
}

// detect reads the layout from the start of a file, which is all of it if final is set.
func (f *Format) detect(head []byte, final bool) (*Layout, error) {
	if err := f.checkKind(head); err != nil {
		return nil, err
	}
	l := &Layout{Start: Location{Line: 1}, Returns: bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n"))+bytes.Count(head, []byte("\r\r\n"))}
	skip := f.read.CSV.Skip
	if skip != nil {
		for range *skip {
			end := bytes.IndexByte(head[l.Start.Offset:], l.lineEnd())
			if end < 0 && final {
				return nil, problem.Refuse("the file does not have the %d lines that read.csv.skip passes over", *skip)
			} else if end < 0 {
				return nil, problem.Refuse("the %d lines that read.csv.skip passes over are longer than the limit of %d MiB", *skip, headBytes>>20)
			}
			l.Start = Location{l.Start.Offset + int64(end) + 1, l.Start.Line + 1}
		}
	}
	if f.read.hasObjects() {
		return l, nil
	}
	if f.read.Format == CSV {
		l.Unwraps = true
		l.Refined = true
		if err := f.readHeader(l, head, final); err != nil {
			return nil, err
		}
	}
	// A file whose delimiter is not a comma may well use the comma as its decimal mark.
	mark := f.read.CSV.Decimal
	switch {
	case mark == ".":
		l.Notation = decimal.Point
	case mark == ",":
		l.Notation = decimal.Comma
	case f.read.Format == Fixed || l.Delimiter == ",":
		l.Notation = decimal.Unstated
	default:
		l.Notation = decimal.Doubtful
	}
	l.Notation |= decimal.WithCurrency | sides[f.read.CSV.Negative]
	l.Blocked = f.longest > 0 && f.NewParser(l).findsBlocks(head[l.Start.Offset:])
	f.NewParser(l).observe(l, head[l.Start.Offset:], final)
	return l, nil
}

var sides = map[string]decimal.Notation{"CR": decimal.NegativeCR, "DR": decimal.NegativeDR}

var prettyJSON = regexp.MustCompile(`^(\[|\{[ \t]*[\r\n])`)

// checkKind refuses a file that is of another kind altogether.
func (f *Format) checkKind(head []byte) error {
	text := bytes.TrimSpace(head[:min(len(head), 1024)])
	switch {
	case hasPrefix(head, "PK\x03\x04") || hasPrefix(head, "\xD0\xCF\x11\xE0"):
		return problem.Refuse("the file is a workbook or a zip archive: save the sheet as CSV, or unpack it")
	case bytes.Count(text, []byte{0}) > len(text)/4:
		return problem.Refuse("the file is not plain text: if it is UTF-16, set read.encoding to UTF-16LE or UTF-16BE")
	case hasPrefix(text, "<?xml"):
		return problem.Refuse("the file is XML, and read.format is %s", f.read.Format)
	case f.read.Format == CSV && hasPrefix(text, `{"`):
		return problem.Refuse("the file is JSON, and read.format is csv; for one object on each line, set it to jsonl")
	case !f.read.holdsLists() || len(text) == 0:
	case prettyJSON.Match(text):
		return problem.Refuse("the file is not JSON Lines, which has one whole object on each line; jq -c '.[]' makes that of a list, and jq -c . of objects")
	case bytes.IndexByte(text, '{') < 0:
		return problem.Refuse("the file starts with %.20q, and read.format jsonl takes one JSON object on each line", text)
	}
	return nil
}

// row is one of a file's first rows that is not blank, as some delimiter splits it.
type row struct {
	Location
	after       Location
	end         int64 // of its text
	cells       []string
	count, full int // of all fields, and of those that are not blank
	spaced      bool
}

// reading is the first rows under one delimiter.
type reading struct {
	delimiter string
	rows      []row
	// width is the most common number of fields, and agreeing the number of rows that have it.
	width, agreeing int
}

func (f *Format) tryDelimiter(l Layout, head []byte, final bool) (r reading) {
	l.Spaced = true
	r.delimiter = l.Delimiter
	p := f.NewParser(&l)
	counts := map[int]int{}
	for at := l.Start; len(r.rows) < headRows; {
		p.Fault = (Fault{})
		if at.Offset == int64(len(head)) || !p.split(head[at.Offset:], final) {
			break
		}
		found := row{Location: at, after: Location{at.Offset + int64(len(p.Raw)), at.Line + p.Lines}, end: at.Offset + int64(len(p.text)), count: p.count}
		at = found.after
		if p.reach() == 0 {
			continue
		}
		for i := range min(p.reach(), MaxColumns) {
			found.cells = append(found.cells, strings.TrimSpace(string(p.field(i))))
			if found.cells[i] != "" {
				found.full++
			}
		}
		found.spaced = p.count > 1 && bytes.Count(p.text, []byte(l.Delimiter+" ")) >= p.count-1 && bytes.Contains(head[at.Offset:], []byte(l.Delimiter+" "))
		r.rows = append(r.rows, found)
		if p.Fault.Code != "" {
			continue
		}
		counts[p.count]++
		if counts[p.count] > r.agreeing || counts[p.count] == r.agreeing && p.count > r.width {
			r.width = p.count
			r.agreeing = counts[p.count]
		}
	}
	return r
}

var excelDelimiter = regexp.MustCompile(`^"?sep=([^"\r\n])"?[ ,;\t]*(\r?\n|\r)`)

// readings returns the ways to split the first rows, the likeliest first.
func (f *Format) readings(l *Layout, head []byte, final bool) (readings []reading) {
	delimiters := []string{",", ";", "\t", "|"}
	stated := excelDelimiter.FindSubmatch(head)
	if stated != nil && l.Start.Offset == 0 {
		delimiters = []string{string(stated[1])}
		l.Start = Location{int64(len(stated[0])), 2}
	}
	if f.read.CSV.Delimiter != "" {
		delimiters = []string{f.read.CSV.Delimiter}
	}
	for _, l.Delimiter = range delimiters {
		readings = append(readings, f.tryDelimiter(*l, head, final))
	}
	score := func(r reading) (splitRows int) {
		for _, row := range r.rows {
			if row.count > 1 {
				splitRows++
			}
		}
		if r.width > 1 {
			splitRows += r.agreeing
		}
		return splitRows
	}
	slices.SortStableFunc(readings, func(a, b reading) int {
		// Shares are compared, since a wrong delimiter misses quotes, and so makes rows of the lines inside them.
		return cmp.Or(score(b)*max(len(a.rows), 1)-score(a)*max(len(b.rows), 1), b.width-a.width)
	})
	return readings
}

func (f *Format) readHeader(l *Layout, head []byte, final bool) error {
	readings := f.readings(l, head, final)
	r := readings[0]
	l.Delimiter = r.delimiter
	if !slices.ContainsFunc(f.Types, func(t Type) bool { return t.columns == nil }) {
		header := f.read.CSV.Header
		if header != nil && *header && len(r.rows) > 0 {
			l.Start = r.rows[0].after
		}
		return nil
	}
	var header *row
	most := 0
	for _, other := range readings {
		for i := range f.candidates(other) {
			found := f.matches(other.rows[i].cells)
			if found > most {
				r = other
				header = &other.rows[i]
				most = found
			}
		}
	}
	if header == nil {
		header = f.likelyHeader(r)
		if header == nil && final {
			return problem.Refuse("the file is empty; one without records still needs its header")
		} else if header == nil {
			return problem.Refuse("the file's first %d MiB hold no whole header; a line end or a closing quote may be missing", headBytes>>20)
		}
	}
	if !utf8.Valid(head[header.Offset:header.end]) {
		return notText(header.Line)
	}
	line := r.dataAbove(header)
	if line != 0 {
		return problem.Refuse("line %d looks like data, and stands above the header on line %d: move the header up, or set read.csv.skip to %d",
			line, header.Line, header.Line-1)
	}
	line = r.tableAbove(header)
	if line != 0 && f.read.CSV.Skip == nil {
		return problem.Refuse("line %d looks like part of another table, above the header on line %d: send each table as a file of its own, "+
			"or set read.csv.skip to %d to pass over the first", line, header.Line, header.Line-1)
	}
	l.Delimiter = r.delimiter
	l.Start = header.after
	l.Spaced = header.spaced
	l.Fields = header.count
	l.HeaderFields = header.count
	l.HeaderEnd = header.end
	return f.nameColumns(l, header)
}

// dataAbove returns the first line above a header that is too much like it to be dropped as a title, or 0. A title may
// be a label and a value, so a narrow file needs several such lines.
func (r reading) dataAbove(header *row) (line int64) {
	const several = 3
	alike := 0
	for _, above := range r.rows {
		if above.Line >= header.Line || above.count != header.count || above.full*2 <= header.full {
			continue
		}
		line = cmp.Or(line, above.Line)
		alike++
		if alike == several || above.full >= max(header.full, several) {
			return line
		}
	}
	return 0
}

// tableAbove returns the line of a table that stands above the header, or 0. Such a table has most of the header's names
// and a row, or it has rows that begin with a code, a date or a number, where the lines of a title begin with a label.
// One such row is enough if it has an amount, and stands under names of its own.
func (r reading) tableAbove(header *row) int64 {
	names := map[string]bool{}
	for _, name := range header.cells {
		names[loosely(name)] = name != ""
	}
	for i := 1; i < len(r.rows) && r.rows[i].Line < header.Line; i++ {
		upper := &r.rows[i-1]
		lower := &r.rows[i]
		if upper.count != lower.count || upper.full < 2 || lower.full < 2 {
			continue
		}
		shared := 0
		for _, cell := range upper.cells {
			if names[loosely(cell)] {
				shared++
			}
		}
		named := upper.full == len(upper.cells) && upper.full >= lower.full && !slices.ContainsFunc(upper.cells, isCode)
		hasRows := isCode(lower.cells[0]) && (isCode(upper.cells[0]) || named && slices.ContainsFunc(lower.cells[1:], isFraction))
		if 2*shared > header.full && 2*shared > upper.full || hasRows {
			return upper.Line
		}
	}
	return 0
}

func isCode(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && !strings.Contains(cell, " ")
}

func isFraction(cell string) bool {
	_, fraction, _ := decimal.Unstated.Estimate([]byte(cell))
	return fraction
}

// candidates is the number of rows that may be the header.
func (f *Format) candidates(r reading) int {
	if f.read.CSV.Skip != nil {
		return min(len(r.rows), 1)
	}
	return len(r.rows)
}

// loosely returns a name without what people spell differently: letter case, and spaces, dashes and underscores.
func loosely(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// matches counts the wanted columns that a row names.
func (f *Format) matches(cells []string) (count int) {
	names := map[string]bool{}
	for _, cell := range cells {
		names[loosely(cell)] = true
	}
	for _, name := range f.wanted {
		if names[loosely(name)] {
			count++
		}
	}
	return count
}

var dataCell = regexp.MustCompile(`^[-+]?\d[\d.,:/ T-]*$`)

// likelyHeader finds the header by its shape: it is the first row that is not much emptier than those below.
func (f *Format) likelyHeader(r reading) *row {
	fullest := 0
	for _, row := range r.rows {
		if row.count == r.width {
			fullest = max(fullest, row.full)
		}
	}
	for i := range f.candidates(r) {
		row := &r.rows[i]
		typed := slices.ContainsFunc(f.read.Records, func(t RecordType) bool { return t.Starts == row.cells[0] && t.Starts != "" })
		title := row.full*2 <= fullest || strings.HasPrefix(row.cells[0], "# ") && row.count != r.width
		if !title && !typed {
			return row
		}
	}
	if len(r.rows) == 0 {
		return nil
	}
	return &r.rows[0]
}

// looksLikeData reports whether a row is data and so no header. A header may have years and other whole numbers as
// names, but not in its first column.
func looksLikeData(cells []string) bool {
	return dataCell.MatchString(cells[0]) || slices.ContainsFunc(cells, func(cell string) bool {
		return dataCell.MatchString(cell) && strings.ContainsAny(cell, ".,:/-")
	})
}

func (f *Format) nameColumns(l *Layout, header *row) error {
	if header.count > MaxColumns {
		return problem.Refuse("line %d has %d columns, and the limit is %d", header.Line, header.count, MaxColumns)
	}
	if f.matches(header.cells) == 0 && f.read.CSV.Skip == nil && looksLikeData(header.cells) {
		return problem.Refuse("line %d looks like data, not a header: name the columns in read.csv.columns, "+
			"or set read.csv.skip to the number of lines above the header", header.Line)
	}
	places := map[string]int{}
	for i, name := range header.cells {
		if name == "" {
			name = placeName(i)
		}
		local := record.Column(name).Local
		earlier, twice := places[local.Value()]
		if twice && (f.whole || f.used[local]) {
			return problem.Refuse("line %d: columns %d and %d are both called %.40q; rename one, or name them all in read.csv.columns with header: true",
				header.Line, earlier+1, i+1, name)
		}
		places[local.Value()] = i
		l.Columns = append(l.Columns, name)
	}
	for i := len(l.Columns); i < header.count; i++ {
		if slices.ContainsFunc(f.wanted, func(name string) bool { return strings.EqualFold(name, placeName(i)) }) {
			places[placeName(i)] = i
			l.nameUpTo(i + 1)
		}
	}
	for _, name := range f.wanted {
		_, found := places[strings.ToLower(name)]
		if !found && !f.alias(l, name) {
			hint := f.columnHint(name, l.Columns)
			if len(l.Columns) == 1 {
				hint += "; if that is several columns, set read.csv.delimiter"
			}
			return problem.Refuse("the flow reads the column %s, which the header on line %d lacks%s", problem.Structure(name), header.Line, hint)
		}
	}
	return nil
}

// alias gives a wanted name to the one column that is spelt nearly like it.
func (f *Format) alias(l *Layout, name string) bool {
	alike := func(other string) bool { return loosely(other) == loosely(name) }
	i := slices.IndexFunc(l.Columns, alike)
	if i < 0 || slices.ContainsFunc(l.Columns[i+1:], alike) || f.used[record.Column(l.Columns[i]).Local] ||
		l.Aliases[i] != "" && !strings.EqualFold(l.Aliases[i], name) {
		return false
	}
	if l.Aliases == nil {
		l.Aliases = map[int]string{}
	}
	l.Aliases[i] = name
	return true
}
