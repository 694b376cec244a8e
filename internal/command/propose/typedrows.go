package propose

import (
	"slices"
	"strings"

	"example.com/tranche/internal/format/flat/flatfile"
)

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
	p.stateTableStart(text, row{}, 0)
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
	const maxSingles = 6 // headers and trailers, of the file and of two levels of groups
	return repeated > 0 && len(c.types)-repeated <= maxSingles || len(c.types) == 3 && numbered == 0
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
