package propose

import (
	"encoding/csv"
	"fmt"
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
	// cells leaves out the empty fields at the end.
	cells []string
	// fields is the number of all fields, and filled the number that are not empty.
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

// describeDelimited finds the settings for a delimited file.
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
	if !named || top == 0 && len(rows[0].cells) < usualCellCount(rows[1:]) {
		typed, err := p.describeTypedRows(text)
		if typed || err != nil {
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

// describeHeader lets the reader find the header and its names, unless the flow must name the columns itself.
func (p *plan) describeHeader(text *opening, rows []row, top int) {
	header := rows[top]
	names, renamed := usableNames(header.cells)
	why := "the header has a name twice, or one that a path cannot spell"
	body := rows[top+1:]
	if !header.standsOut(body) {
		p.flat.toDo(fmt.Sprintf("Line %d is taken for the header, but nothing tells it from the rows below. If it is a row, name the columns in read.csv.columns.", header.line))
	}
	if len(body) > 1 && usualCellCount(body) > header.fields && !slices.ContainsFunc(body, func(r row) bool { return r.fields != body[0].fields }) {
		renamed = true
		why = "every row has more values than the header has names"
		p.flat.toDo("Every row has more values than the header has names: check that no value has the delimiter in it, as 1,50 has.")
	}
	if !renamed {
		p.flat.header = slices.DeleteFunc(slices.Clone(header.cells), func(name string) bool { return name == "" })
		return
	}
	names = append(names, numberedColumns(max(len(names), usualCellCount(body), maxCellCount(body, header.fields)))[len(names):]...)
	names, _ = usableNames(names)
	p.stateTableStart(text, header, top)
	p.flat = p.flat.with("header: true", why+", so read.csv.columns names the columns by their places")
	p.flat = p.flat.with("columns: "+sequence(names), "")
}

// maxCellCount returns the last column with a value, in the rows that have no more than some fields.
func maxCellCount(rows []row, fields int) (reach int) {
	for _, r := range rows {
		if r.fields <= fields {
			reach = max(reach, len(r.cells))
		}
	}
	return reach
}

// stateTableStart states the delimiter and the lines to skip. The reader works these out only if it finds the header
// itself.
func (p *plan) stateTableStart(text *opening, first row, titles int) {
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
	p.stateTableStart(text, rows[top], top)
	p.flat.toDo("The sample has no header, so its columns are numbered: give them names.")
	p.flat = p.flat.with("columns: "+sequence(numberedColumns(min(width, flatfile.MaxColumns))), "")
}
