package propose

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/flat/flatfile"
)

// longestFieldCode is the most characters of a type code in a delimited file.
const longestFieldCode = 10

// row is one of a delimited file's first rows that is not blank.
type row struct {
	line int
	// cells leaves out the empty fields at the end, which fields counts too. filled is the number that are not empty.
	cells          []string
	fields, filled int
}

// rows splits the opening loosely, because the file's way of quoting is not yet known.
func (o *opening) rows() (rows []row) {
	reader := csv.NewReader(strings.NewReader(strings.Join(o.lines, "\n")))
	reader.Comma, _ = utf8.DecodeRuneInString(o.delimiter)
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = o.delimiter != "\t" && o.delimiter != " "
	for {
		cells, err := reader.Read()
		if err != nil {
			return rows // a loose reader fails only at the end
		}
		found := row{fields: len(cells)}
		found.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
			if cells[i] != "" {
				found.filled++
				found.cells = cells[:i+1]
			}
		}
		if found.filled > 0 {
			rows = append(rows, found)
		}
	}
}

func (p *plan) describeDelimited(text *opening) error {
	rows := text.rows()
	if len(rows) == 0 {
		return errNoRecords
	}
	p.flat = &flat{format: flatfile.CSV}
	if text.unusual {
		p.flat = p.flat.with("delimiter: "+scalar(text.delimiter), "every line has it equally often")
	}
	if isSingleQuoted(rows) {
		p.flat = p.flat.with(`quote: "'"`, "values stand in single quotes")
		unquote(rows)
	}
	top, named := findTable(rows)
	if !named || top == 0 && len(rows[0].cells) < commonestReach(rows[1:]) {
		if typed, err := p.describeTypedRows(text); typed || err != nil {
			return err
		}
	}
	if named {
		p.describeHeader(text, rows, top)
	} else {
		p.describeHeadless(text, rows, top)
	}
	if top > 0 {
		p.unsent = append(p.unsent, fmt.Sprintf("the title above the table, up to line %d", rows[top].line-1))
	}
	return p.fitRows(rows[top+oneIf(named):])
}

func inSingleQuotes(cell string) bool {
	return len(cell) > 1 && cell[0] == '\'' && cell[len(cell)-1] == '\''
}

func isSingleQuoted(rows []row) bool {
	quoted := 0
	for _, r := range rows {
		quoted += oneIf(slices.ContainsFunc(r.cells, inSingleQuotes))
	}
	return quoted > 1 && 2*quoted > len(rows)
}

func unquote(rows []row) {
	for _, r := range rows {
		for i, cell := range r.cells {
			if inSingleQuotes(cell) {
				r.cells[i] = strings.ReplaceAll(cell[1:len(cell)-1], "''", "'")
			}
		}
	}
}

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

// isLike reports whether a row is plainly one more of those below: in some column, most of them differ from it in
// nothing but digits. Years as names are no such sign, since any numbers may stand under them.
func (r row) isLike(below []row) bool {
	for i, cell := range r.cells {
		patternOf := func(value string) string { return digits.ReplaceAllString(value, "0") }
		if longNumber.MatchString(cell) && !strings.Contains(cell, " ") {
			patternOf = outline // a code, whose letters may differ too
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
	usual := commonestReach(rows)
	for _, r := range rows {
		if len(r.cells) <= usual {
			fullest = max(fullest, r.filled)
		}
	}
	top = slices.IndexFunc(rows, func(r row) bool { return 2*r.filled > fullest })
	isHeader := func(i int) bool {
		return !rows[i].hasData() && !rows[i].isLike(rows[i+1:]) && !rows[i].blendsIn(rows[i+1:])
	}
	// Labels with their values may be nearly as wide as the table under them, or outnumber its rows.
	above := 0
	for i, r := range rows[:len(rows)-1] {
		if i > top && r.filled > above && r.filled >= fullest && isHeader(i) && rows[i+1].hasData() && len(rows[i+1].cells) > above {
			top = i
		}
		above = max(above, len(r.cells))
	}
	// A title has no row that begins as those of the table do. The reader will tell of the second table.
	for i := 1; i < top && top+1 < len(rows); i++ {
		if first := rows[i].cells[0]; isHeader(i-1) && rows[i].filled > 1 && digits.MatchString(first) && (row{cells: []string{first}}).isLike(rows[top+1:]) {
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

// commonestReach returns the number of cells that most rows have, or the greatest of several such.
func commonestReach(rows []row) (reach int) {
	counts := map[int]int{}
	for _, r := range rows {
		counts[len(r.cells)]++
		if c := counts[len(r.cells)]; c > counts[reach] || c == counts[reach] && len(r.cells) > reach {
			reach = len(r.cells)
		}
	}
	return reach
}

// describeHeader lets the reader find the header and its names, unless the flow must name the columns itself.
func (p *plan) describeHeader(text *opening, rows []row, top int) {
	header := rows[top]
	names, renamed := usableNames(header.cells)
	why := "the header has a name twice, or one that a path cannot spell"
	body := rows[top+1:]
	if !header.standsOut(body) {
		p.flat.toDo(fmt.Sprintf("Line %d is taken for the header, but nothing tells it from the rows below. If it is a row, name the columns in read.csv.columns.", header.line))
	}
	if len(body) > 1 && commonestReach(body) > header.fields && !slices.ContainsFunc(body, func(r row) bool { return r.fields != body[0].fields }) {
		renamed = true
		why = "every row has more values than the header has names"
		p.flat.toDo("Every row has more values than the header has names: check that no value has the delimiter in it, as 1,50 has.")
	}
	if !renamed {
		p.flat.header = slices.DeleteFunc(slices.Clone(header.cells), func(name string) bool { return name == "" })
		return
	}
	names = append(names, numberedColumns(max(len(names), commonestReach(body), reachWithin(body, header.fields)))[len(names):]...)
	names, _ = usableNames(names)
	p.placeTable(text, header, top)
	p.flat = p.flat.with("header: true", why+", so read.csv.columns names the columns by their places")
	p.flat = p.flat.with("columns: "+sequence(names), "")
}

// reachWithin returns the last column with a value, in the rows that have no more than some fields.
func reachWithin(rows []row, fields int) (reach int) {
	for _, r := range rows {
		if r.fields <= fields {
			reach = max(reach, len(r.cells))
		}
	}
	return reach
}

// placeTable states what the reader cannot work out without a header of its own finding.
func (p *plan) placeTable(text *opening, first row, titles int) {
	if !text.unusual {
		p.flat = p.flat.with("delimiter: "+scalar(text.delimiter), "")
	}
	if titles > 0 {
		p.flat = p.flat.with("skip: "+strconv.Itoa(first.line-1), "a title stands above the table")
	}
}

// usableNames returns names that paths can spell and tell apart, and whether any had to change.
func usableNames(cells []string) (usable []string, renamed bool) {
	taken := names{}
	for i, name := range cells {
		wanted := name
		if name == "" {
			wanted = columnName(i)
		} else if !canSpellName(flatfile.CSV, name, record.Column(name).Local) {
			wanted = camel(append(words(name[:min(len(name), longestName)]), columnName(i)))
		}
		lower := record.Column(wanted).Local.Value()
		claimed := taken.claim(lower)
		usable = append(usable, wanted+claimed[len(lower):])
		renamed = renamed || claimed != lower || name != "" && wanted != name
	}
	return usable, renamed
}

func (p *plan) describeHeadless(text *opening, rows []row, top int) {
	// One row with a value too many is a fault. Rows of many widths leave out their last fields.
	counts := map[int]int{}
	width := 0
	for _, r := range rows[top:] {
		counts[r.fields]++
	}
	for fields, count := range counts {
		if count > 1 || len(counts) == len(rows[top:]) || len(counts) > 2 {
			width = max(width, fields)
		}
	}
	p.placeTable(text, rows[top], top)
	p.flat.toDo("The sample has no header, so its columns are numbered: give them names.")
	p.flat = p.flat.with("columns: "+sequence(numberedColumns(min(width, flatfile.MaxColumns))), "")
}

// describeTypedRows describes a file whose first field is a code for the type of record, and reports whether it is one.
func (p *plan) describeTypedRows(text *opening) (bool, error) {
	var c census
	var line []class
	longCodes := false
	err := p.eachLine(text, 0, func(raw string) {
		if c.full || longCodes {
			return
		}
		one := opening{lines: []string{raw}, delimiter: text.delimiter}
		for _, r := range one.rows() {
			line = append(line[:0], make([]class, r.fields)...)
			for i, cell := range r.cells {
				line[i] = classOfCell(cell)
			}
			longCodes = len(r.cells[0]) > longestFieldCode || strings.ContainsAny(r.cells[0], " \"") || strings.Contains(r.cells[0], text.delimiter)
			c.add(r.cells[0], line, nil)
		}
	})
	if err != nil || longCodes || !c.hasFieldCodes() {
		return false, err
	}
	types := c.recordTypes((*lineType).differsAsDelimited)
	if types == nil {
		return false, nil
	}
	p.placeTable(text, row{}, 0)
	p.flat.toDo("The sample has no header, so its columns are numbered: give them names.")
	p.flat.describeNesting(types)
	for _, r := range types {
		p.flat.records = append(append(p.flat.records, r.name+":"), r.settings()...)
		p.flat.records = append(p.flat.records, "  columns: "+sequence(numberedColumns(min(r.longest, flatfile.MaxColumns))))
	}
	if slices.ContainsFunc(types, func(r recordType) bool { return r.shortest < r.longest }) {
		p.flat = p.flat.with("ragged: true", "records of one type differ in their number of fields")
	}
	return true, nil
}

// hasFieldCodes reports whether the first fields are a few codes that come again, and not values such as keys.
func (c *census) hasFieldCodes() bool {
	repeated := 0
	numbered := 0
	for _, t := range c.types {
		repeated += oneIf(t.count > 1)
		numbered += oneIf(digits.MatchString(t.codes[0]))
	}
	uneven := slices.ContainsFunc(c.types, func(t *lineType) bool { return len(t.codes[0]) != len(c.types[0].codes[0]) })
	if numbered > 0 && uneven {
		return false
	}
	const mostSingles = 6 // headers and trailers, of the file and of two levels of groups
	return repeated > 0 && len(c.types)-repeated <= mostSingles || len(c.types) == 3 && numbered == 0
}

func classOfCell(cell string) class {
	switch {
	case cell == "":
		return blank
	case numberOrDate.MatchString(cell):
		return digit
	default:
		return other
	}
}
