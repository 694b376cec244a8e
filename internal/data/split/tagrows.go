package split

import (
	"slices"
	"unsafe"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/table"
)

// The rows of a channel begin with their kind.
const (
	startRow = iota // keyed by the tag's first byte
	endRow          // by its last byte, with its size
	textRow         // by its last byte
)

const maxSpaces = 100

// startTag is a decoded startRow.
type startTag struct {
	line, size int64
	name       *record.Name
	attrs      []record.Attr
	bindings   []record.Binding
}

func (x *Indexer) appendStart(row table.Row, t *Tag) table.Row {
	row = x.appendName(row.Int(startRow).Int(x.feeder.Line()).Int(t.To-t.From), t.Name).Int(int64(len(t.Attrs)))
	for _, a := range t.Attrs {
		row = x.appendName(row, a.Name).Bytes(a.Value)
	}
	for _, b := range t.Bindings {
		row = row.String(b.Prefix).String(b.URI)
	}
	return row
}

// appendName writes a name as one text: its namespace's number from 1, or 0 and the namespace; then its spelling.
func (x *Indexer) appendName(row table.Row, name *record.Name) table.Row {
	space := name.Space.Value()
	number := slices.Index(x.Spaces, space) + 1
	if number == 0 && len(x.Spaces) < maxSpaces {
		x.Spaces = append(x.Spaces, space)
		number = len(x.Spaces)
	}
	x.name = x.name[:0].Int(int64(number))
	if number == 0 {
		x.name = x.name.String(space)
	}
	x.name = x.name.String(name.Prefix).String(name.Raw)
	return row.Bytes(x.name)
}

// decoder reads start tags, and makes each name once.
type decoder struct {
	spaces []string
	names  map[string]*record.Name
	tag    startTag
}

const maxNames = 10_000

// start returns a tag that is valid until the next call.
func (d *decoder) start(f table.Fields) *startTag {
	t := &d.tag
	f.Int()
	t.line = f.Int()
	t.size = f.Int()
	t.name = d.name(f.Bytes())
	t.attrs = t.attrs[:0]
	t.bindings = t.bindings[:0]
	for range f.Int() {
		t.attrs = append(t.attrs, record.Attr{Name: d.name(f.Bytes()), Value: f.Bytes()})
	}
	for len(f) > 0 {
		t.bindings = append(t.bindings, record.Binding{Prefix: view(f.Bytes()), URI: view(f.Bytes())})
	}
	return t
}

// view makes a string of a row's bytes, which never change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (d *decoder) name(text []byte) *record.Name {
	if name := d.names[string(text)]; name != nil {
		return name
	}
	if d.names == nil || len(d.names) == maxNames {
		d.names = map[string]*record.Name{}
	}
	f := table.Fields(text)
	name := &record.Name{}
	number := f.Int()
	if number == 0 {
		name.Space = record.Intern(string(f.Bytes()))
	} else {
		name.Space = record.Intern(d.spaces[number-1])
	}
	name.Prefix = string(f.Bytes())
	name.Raw = string(f.Bytes())
	name.Local = record.Intern(record.Spelling(name))
	d.names[string(text)] = name
	return name
}
