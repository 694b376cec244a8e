// Package encode writes records as XML, JSON, JSON Lines, CSV and fixed-width text, and joins them into messages. The
// same record always gives the same bytes, XML is always well-formed, and joining is a stream.
//
// Package mapping drives an Encoder and hands out its pieces; callers keep those and later give them to Join.
//
// A transaction that comes in parts is written once for each part. What is outside its lines, the skeleton, is the same
// every time, and is kept from the first part as section 0. Lines are cut out into further sections, one for each gap
// of the skeleton where lines may stand, and a Splicer puts them back.
package encode

import (
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// TextField names the text of an XML element that also has attributes or children.
const TextField = "#text"

// Format describes a target's messages.
type Format struct {
	// Name is flow.XML, JSON, JSONL, CSV or Fixed.
	Name string
	// Batch is set if a message holds any number of transactions.
	Batch bool
	// Root names the element around an XML batch.
	Root string
	// Bare XML has no declaration and no root around it, as it goes into an envelope.
	Bare bool
	// Namespaces are declared on each XML record.
	Namespaces []record.Binding
	// Columns are the names for a CSV header. Without them the records' own names are used.
	Columns []string
	CSV     flow.WriteCSV
	// FromXML says that copied nodes are XML elements, in which indentation is not text.
	FromXML bool
	// PerPart makes lines a list in JSON even where a part has only one.
	PerPart bool
}

// Flat reports whether the format has only columns.
func (f *Format) Flat() bool { return f.Name == flow.CSV || f.Name == flow.Fixed }

// Field is a name in the output, prepared for every format.
type Field struct {
	// Name has no @ if the field is an Attribute.
	Name      *record.Name
	Attribute bool
	// Item is the field for the members of a list of this name. An item's own Item is itself.
	Item *Field
	// Width, Align and Pad are as in the flow file.
	Width      int
	Align, Pad string

	jsonKey, xmlName string
}

// NewField prepares a name. For a scalar, @x is an attribute.
func NewField(name string, scalar bool) *Field {
	local := name
	attribute := false
	if scalar {
		local, attribute = strings.CutPrefix(name, "@")
	}
	f := &Field{Name: record.NewName(local), Attribute: attribute, xmlName: local}
	item := *f
	f.Item, item.Item = &item, &item
	f.jsonKey = string(append(AppendJSONString(nil, []byte(name)), ':'))
	return f
}

// Declares reports whether the field is a namespace declaration.
func (f *Field) Declares() bool { return f.Attribute && isDeclaration(f.Name.Raw) }

func isDeclaration(attribute string) bool {
	return attribute == "xmlns" || strings.HasPrefix(attribute, "xmlns:")
}

// DataField is NewField for a name that comes from data. In XML, characters that a name cannot hold become _.
func DataField(name string) *Field {
	f := NewField(name, false)
	f.xmlName = toXMLName(name)
	f.Item.xmlName = f.xmlName
	return f
}

// Writer takes the fields of a record, in order. An error is a fault of the data, and reads well after the value.
type Writer interface {
	Value(f *Field, kind record.Kind, text []byte) error
	// Open and Close surround a nested record. In XML its attributes must come first.
	Open(f *Field)
	Close(f *Field)
	// OpenList and CloseList surround items, which are written with f.Item.
	OpenList(f *Field)
	CloseList(f *Field)
	// Copy writes a node with all that is in it, under the field's name.
	Copy(f *Field, t *record.Tree, id record.ID) error
	// Gap says that lines may follow. Every part of a transaction must make the same calls outside its lines.
	Gap()
	// BeginLine and EndLine surround an item or a row that only this part has.
	BeginLine()
	EndLine()
}

// Encoder writes the records of one transaction, or of one part. It is reused, and is not safe for concurrent use.
type Encoder interface {
	Writer
	// Reset begins a transaction. With split, lines are cut out, to be spliced with those of the other parts.
	Reset(split bool)
	// OpenRecord and CloseRecord surround a record or a row. Only XML uses the name.
	OpenRecord(name *Field)
	CloseRecord(name *Field)
	// CopyRecord writes a node as a record or a row, unmapped. With a nil name, XML keeps the node's own.
	CopyRecord(name *Field, t *record.Tree, id record.ID) error
	// Bytes is what was written, if it was not split.
	Bytes() []byte
	// Pieces hands out what was written as at least one piece, by rising section. The tally may be nil.
	Pieces(part int, tally *Tally, emit func(section int, data []byte) error) error
}

// NewEncoder returns an encoder for the format.
func (f *Format) NewEncoder() Encoder {
	switch f.Name {
	case flow.XML:
		return &xmlEncoder{format: f}
	case flow.CSV:
		return newCSVEncoder(f)
	case flow.Fixed:
		return &fixedEncoder{}
	}
	return &jsonEncoder{format: f}
}
