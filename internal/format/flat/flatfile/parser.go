package flatfile

import (
	"bytes"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// Unknown is the type of a record that none of the flow's types claims.
const Unknown = -2

// Codes of faults.
const (
	codeSyntax = "syntax"
	codeFields = "fields"
	codeValue  = "value"
	codeLimit  = "limit"
)

// Fault is what is wrong with a record.
type Fault struct {
	Code, Message string
	// Column is set if the fault is in one.
	Column string
	// Short says that the record may be cut off, and Runs that it may have swallowed the records after it.
	Short, Runs bool
	// Shifts says that other transactions cannot be trusted either.
	Shifts bool

	totals bool // the record has a spreadsheet's label for totals
}

type kind uint8

const (
	delimited kind = iota
	fixed
	jsonLines
)

// Parser reads one record at a time. It is not safe for concurrent use.
type Parser struct {
	// Raw is the record with its line end, and Lines the number of line ends in it. Where records have none, each counts as a line.
	Raw   []byte
	Lines int64
	// Type is None for a blank line, a repeated header, or a summary that the flow passes over.
	Type int
	// Fault has a Code if the record is malformed. Open may find one that Parse did not.
	Fault Fault

	// MixedSigns says that Open has added a currency sign from a column that has several, so none may be dropped.
	MixedSigns bool

	format  *Format
	layout  *Layout
	kind    kind
	end     byte       // of a line
	columns [][]column // by type
	built   [][]column // those that the flow reads
	text    []byte     // Raw without its line end

	dialect
	fields     []field
	hasQuoted  bool    // one of the fields is in quotes
	plainWidth int     // of a row that isPlainRow can vouch for, or 0
	count      int     // of fields, also past MaxColumns
	characters []int32 // where each starts, if some take several bytes
	json       jsonParser
	room       []byte
	block      [blockSize]byte // see padded

	chosen []column // see Choose
	cells  []record.Cell
	kept   []byte // the cells that are not spelt as in Raw

	convert   Converter // nil unless lines are converted to JSON
	converted []byte
}

// NewParser returns a parser for the records of a file.
func (f *Format) NewParser(l *Layout) *Parser {
	p := &Parser{format: f, layout: l, convert: lineFormats[f.read.Format], end: l.lineEnd()}
	if f.read.Format == Fixed {
		p.kind = fixed
	} else if f.read.hasObjects() {
		p.kind = jsonLines
	}
	p.set(&f.read.CSV, l)
	p.plainWidth = f.plainWidth(l)
	for _, t := range f.Types {
		if t.columns == nil {
			t.columns = l.columns()
		}
		var built []column
		for _, c := range t.columns {
			if f.whole || f.used[c.name.Local] {
				built = append(built, c)
			}
		}
		p.columns = append(p.columns, t.columns)
		p.built = append(p.built, built)
	}
	return p
}

// Parse reads the record that data starts with. It reports false if data is empty, or if the record may go on after it
// and final is not set. What it gives is valid as long as data is, and until the next call.
func (p *Parser) Parse(data []byte, final bool) bool {
	if p.Fault.Code != "" {
		p.Fault = Fault{}
	}
	if len(data) == 0 {
		return false
	}
	if p.kind == delimited {
		quick := p.simple && p.splitSimple(data)
		if !quick && !p.split(data, final) {
			return false
		}
		p.Type = p.format.Detail
		if !p.isPlainRow() {
			p.classifyDelimited()
		}
		return true
	}
	if p.layout.Blocked {
		return p.parseBlocked(data, final)
	}
	p.Raw = data
	p.Lines = 0
	end := bytes.IndexByte(data, p.end)
	if end >= 0 {
		p.Raw = data[:end+1]
		p.Lines = 1
	} else if !final {
		return false
	}
	p.text = trimLineEnd(p.Raw)
	switch {
	case isBlank(p.text):
		p.Type = None
	case p.kind == fixed:
		p.parseFixed()
	case p.convert != nil:
		p.parseConverted()
	default:
		p.parseJSON(p.text)
	}
	if p.Type >= 0 && p.isDeclaredSummary() {
		p.Type = None
	}
	return true
}

// Ended reports whether the record has a line end.
func (p *Parser) Ended() bool {
	for _, c := range p.Raw[len(p.text):] {
		if c == '\n' || c == '\r' {
			return true
		}
	}
	return false
}

// endOfFile is the mark that DOS programs leave.
const endOfFile = 0x1A

func trimLineEnd(line []byte) []byte {
	for n := len(line) - 1; n >= 0 && (line[n] == '\n' || line[n] == '\r' || line[n] == endOfFile); n-- {
		line = line[:n]
	}
	return line
}

func isBlank(text []byte) bool {
	return len(text) == 0 || (text[0] <= ' ' || text[0] >= 0x80) && len(bytes.TrimSpace(text)) == 0
}

func (p *Parser) fail(fault Fault, format string, args ...any) {
	if p.Fault.Code == "" {
		p.Fault = fault
		p.Fault.Message = fmt.Sprintf(format, args...)
	}
}

// typeOf returns the type that claims the record with the longest starts.
func (p *Parser) typeOf(claims func(*Parser, *RecordType) bool) int {
	f := p.format
	best := f.fallback
	longest := -1
	for i := range f.read.Records {
		spec := &f.read.Records[i]
		if i != f.fallback && len(spec.Starts) > longest && claims(p, spec) {
			best = i
			longest = len(spec.Starts)
		}
	}
	if best == None {
		return Unknown
	}
	return best
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// DescribeUnknown says what to do about a record whose type is Unknown.
func (p *Parser) DescribeUnknown() string {
	var known []string
	for _, t := range p.format.read.Records {
		known = append(known, fmt.Sprintf("%s (%q)", t.Name, t.Starts+t.Has))
	}
	return fmt.Sprintf("the record that starts with %.12q is none of %s; correct it, or add its type to read.records", p.text, strings.Join(known, ", "))
}

// Open adds the record to a tree as one of a type, and leaves it open for the records that are in it.
// The type is the record's own, or Format.Lines.
func (p *Parser) Open(tree *record.Tree, as int, where int64) record.ID {
	f := p.format
	id := tree.Open(f.Types[as].Name, record.Object, where)
	var hidden record.Symbol // a column that the lines would be mistaken for
	if as == f.Detail && f.Lines != None {
		hidden = f.Types[f.Lines].Name.Local
	}
	if p.kind == jsonLines {
		p.buildJSON(tree, where, hidden, f.Types[as].Transaction)
		return id
	}
	if p.layout.Mixed != nil && p.hasMixedSign() {
		p.MixedSigns = true
		tree.Notation &^= decimal.WithCurrency
	}
	for i := range p.built[as] {
		c := &p.built[as][i]
		switch {
		case c.name.Local == hidden:
		case p.kind == delimited && c.scale == 0:
			tree.Value(c.name, record.Text, p.field(c.at), where)
		default:
			text, kind := p.value(c)
			tree.Value(c.name, kind, text, where)
		}
	}
	return id
}

// Choose says which columns of the type Detail Chosen is to give. It reports false unless each
// name is that of exactly one column.
func (p *Parser) Choose(names []record.Symbol) bool {
	p.chosen = p.chosen[:0]
	for i, name := range names {
		for _, c := range p.built[p.format.Detail] {
			if c.name.Local == name {
				p.chosen = append(p.chosen, c)
			}
		}
		if len(p.chosen) != i+1 {
			return false
		}
	}
	p.cells = make([]record.Cell, len(names))
	return p.kind != jsonLines
}

// Chosen returns the values that Open would give the chosen columns. They are valid until the next call.
func (p *Parser) Chosen() []record.Cell {
	raw := p.Raw
	fields := p.fields
	cells := p.cells
	p.kept = p.kept[:0]
	for i := range p.chosen {
		c := &p.chosen[i]
		cell := &cells[i]
		if c.at < len(fields) && c.scale == 0 && !fields[c.at].escaped {
			cell.Kind = record.Text
			cell.At = fields[c.at].from
			cell.Text = raw[fields[c.at].from:fields[c.at].to]
			continue
		}
		from := len(p.kept)
		cell.At = -1
		cell.Text, cell.Kind = p.value(c)
		p.kept = append(p.kept, cell.Text...)
		cell.Text = p.kept[from:]
	}
	return cells
}

// Each visits the values that plain steps lead to in the record, until visit returns false.
func (p *Parser) Each(steps []path.Step, visit func(text []byte, kind record.Kind) bool) {
	if p.kind == jsonLines {
		p.json.walk(0, steps, func(t int, _ int64) bool { return visit(p.json.value(t), p.json.tokens[t].kind) })
		return
	}
	c := findColumn(p.columns[p.Type], steps[0].Local)
	if c != nil && len(steps) == 1 {
		visit(p.value(c))
	}
}

// First returns the first value that plain steps lead to in the record, without the space around it.
func (p *Parser) First(steps []path.Step) (first []byte) {
	p.Each(steps, func(text []byte, _ record.Kind) bool {
		first = bytes.TrimSpace(text)
		return false
	})
	return first
}

// cell is a column's text as the file spells it.
func (p *Parser) cell(c *column) []byte {
	if p.kind == fixed {
		from, to := p.span(c)
		return trimSpaces(p.text[from:to])
	}
	return p.field(c.at)
}

func (p *Parser) value(c *column) ([]byte, record.Kind) {
	text := p.cell(c)
	if c.scale == 0 || isBlank(text) {
		return text, record.Text
	}
	d, ok := parseImplied(text, c.scale)
	if !ok {
		return text, record.Text
	}
	p.room = d.Append(p.room[:0])
	return p.room, record.Number
}

// checkScales finds a column with implied decimals that holds something else.
func (p *Parser) checkScales() {
	for i := range p.columns[p.Type] {
		c := &p.columns[p.Type][i]
		if c.scale == 0 {
			continue
		}
		text := p.cell(c)
		_, ok := parseImplied(text, c.scale)
		if !ok && !isBlank(text) {
			p.fail(Fault{Code: codeValue, Column: c.name.Raw}, "%s: %.40q is not digits with %d implied decimals; "+
				"a column that has its own decimal mark takes no scale", c.name.Raw, text, c.scale)
		}
	}
}

// parseImplied reads digits with a sign before or after them.
func parseImplied(text []byte, scale int) (d decimal.Decimal, ok bool) {
	text = trimSpaces(text)
	sign := byte('+')
	n := len(text) - 1
	if n > 0 && (text[0] == '-' || text[0] == '+') {
		sign = text[0]
		text = trimSpaces(text[1:])
	} else if n > 0 && (text[n] == '-' || text[n] == '+') {
		sign = text[n]
		text = text[:n]
	}
	for _, c := range text {
		if c-'0' > 9 {
			return d, false
		}
	}
	d, err := decimal.Parse(text)
	if sign == '-' {
		d = d.Neg()
	}
	return d.Shift(scale), err == nil
}

// trimEnd drops spaces, and the NULs that some programs pad with.
func trimEnd(text []byte) []byte {
	for len(text) > 0 && text[len(text)-1]&^' ' == 0 {
		text = text[:len(text)-1]
	}
	return text
}

func trimSpaces(text []byte) []byte {
	text = trimEnd(text)
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}
