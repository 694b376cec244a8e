package flatfile

import (
	"bytes"
	"unicode"
)

// checkQuotes finds a quoted value whose lines would be rows if its quotes were ordinary text.
//
// The first such row has the record's fields before the value, and the last one those after it. So each line of the
// value must bring just the fields that its row lacks, and those must be of the kind that the record has there.
func (a *Audit) checkQuotes() {
	s := a.scanner
	if s.format.read.CSV.Multiline {
		return
	}
	line := s.Line
	for i, f := range s.fields {
		value := s.Raw[f.from:f.to]
		breaks := int64(bytes.Count(value, []byte{s.end}))
		if f.quoted && breaks > 0 && s.holdsRows(i, value) {
			a.report.Doubt("the quote in field %d on line %d closes on line %d, and takes in what look like whole rows; "+
				"if quotes are ordinary text in this file, set read.csv.quote to none, or if that is one value, set read.csv.multiline to true",
				i+1, line, line+breaks)
			return
		}
		line += breaks
	}
}

// holdsRows reports whether the lines of the value in a field look like rows.
func (p *Parser) holdsRows(at int, value []byte) bool {
	first, rest, _ := bytes.Cut(value, []byte{p.end})
	cut := bytes.LastIndexByte(rest, p.end)
	middle := rest[:max(cut, 0)]
	last := rest[cut+1:]
	ragged := p.format.read.CSV.Ragged
	width := p.count
	if p.Fault.Code == codeFields || ragged {
		width = max(p.format.Types[p.Type].fields, p.layout.Fields)
	}
	if width == 1 {
		return isCode(string(first)) && isCode(string(last))
	}
	for line := range bytes.SplitSeq(middle, []byte{p.end}) {
		fields, typed := p.fieldsLike(line, 0, at)
		if fields == width && (typed || width > 2) || ragged && typed && fields > 1 && fields < width {
			return true
		}
	}
	// A value may well end in a line break, unless its quotes are ditto marks.
	if len(last) == 0 && !hasPrefix(first, p.layout.Delimiter) {
		return false
	}
	opening, openingTyped := p.fieldsLike(first, at, at)
	closing, closingTyped := p.fieldsLike(last, 0, at)
	if ragged && closing == at+1 && opening > 0 && at+opening <= width {
		return closing > 1 && closingTyped || opening > 1 && openingTyped || at+opening == width
	}
	return at+opening == width && closing+p.count-at-1 == width && opening > 0 && closing > 0
}

// fieldsLike returns the number of fields in a line of the value at a field, if they can stand from a field on, or else 0.
// typed says that some of them have digits where the record has.
func (p *Parser) fieldsLike(line []byte, from, at int) (fields int, typed bool) {
	delimiter := []byte(p.layout.Delimiter)
	line = trimLineEnd(line)
	fields = bytes.Count(line, delimiter) + 1
	// People put a space after a comma, and programs do not.
	prose := fields > 1 && !p.layout.Spaced && bytes.Count(line, append(delimiter, ' ')) == fields-1
	if prose || fields > MaxColumns {
		return 0, false
	}
	agree := 0
	differ := 0
	column := from
	for cell := range bytes.SplitSeq(line, delimiter) {
		own := p.field(column)
		switch {
		// Where the quotes open and close in different fields, the record's own have moved.
		case column == at || p.Fault.Code == codeFields || isBlank(cell) || isBlank(own):
		case isFigure(cell) != isFigure(own):
			differ++
		case hasDigit(cell) && hasDigit(own):
			agree++
		}
		column++
	}
	if differ > 0 && differ >= agree {
		return 0, false
	}
	return fields, agree > 0
}

func hasDigit(text []byte) bool { return bytes.ContainsAny(text, "0123456789") }

// isFigure reports whether a value is a number, a date or a time.
func isFigure(text []byte) bool { return hasDigit(text) && !bytes.ContainsFunc(text, unicode.IsLetter) }
