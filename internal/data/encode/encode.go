// Package encode is what the writers of all formats share: the Encoder that a map drives, the chunks that it stages,
// and the joining of those into messages. The same record always gives the same bytes, and joining is a stream.
//
// Package mapping drives an Encoder and hands out its chunks; callers keep those and later give them to Join.
//
// A transaction that comes in parts is written once for each part. What is outside its lines, the skeleton, is the same
// every time, and is kept from the first part as section 0. Lines are cut out into further sections, one for each gap
// of the skeleton where lines may stand, and a Splicer puts them back.
package encode

import (
	"errors"
	"strings"

	"example.com/tranche/internal/data/record"
)

// TextField names the text of an XML element that also has attributes or children.
const TextField = "#text"

// Faults of the data that more than one format meets. Each reads well after the name of a field.
var (
	// ErrNested is that of a list or a record where flat output has one column.
	ErrNested = errors.New("is a list or a record, which does not fit in one column; map its values one by one, or use rows")
	// ErrTextAmongLines is that of mixed content in a transaction that comes in parts.
	ErrTextAmongLines = errors.New("has text among its lines, so it cannot be copied in parts; map it, or remove read.parts")
)

// Traits are what a map has to know of a format that it writes.
type Traits struct {
	// Markup says that records are elements: names must be XML names, @name is an attribute, and a batch has a root.
	Markup bool
	// PlainKeys says that a name that starts with @ is like any other, and so may hold a list or a record.
	PlainKeys bool
	// Flat says that a record is only columns. A nested record groups columns, and a list does not fit.
	Flat bool
	// Rows says that each record is a line, so that a target may have rows, header and trailer.
	Rows bool
	// FixedWidths says that each field needs a width.
	FixedWidths bool
	// NameRow says that columns can be named in a row of their own. See Format.WritesNames.
	NameRow bool
	// UniqueNames says that no two fields of a row may have the same name.
	UniqueNames bool
	// JSONValues says that every value is spelt by AppendJSONValue, and changes nothing of what is written around it.
	JSONValues bool
}

// Dialect is a format as one target's keys describe it. It must be safe for concurrent use.
type Dialect interface {
	NewEncoder(f *Format) Encoder
	// Frame returns the text around and between the records of a message.
	Frame(f *Format) Frame
}

// Format describes a target's messages.
type Format struct {
	Traits
	Dialect Dialect
	// Batch is set if a message holds any number of transactions.
	Batch bool
	// Root names the element around an XML batch.
	Root string
	// Bare XML has no declaration and no root around it, as it goes into an envelope.
	Bare bool
	// Namespaces are declared on each XML record.
	Namespaces []record.Binding
	// Columns are the names of flat output's columns. They are nil without a map, and the records' own names are used.
	Columns []string
	// WritesNames says that a message begins with a row of the columns' names.
	WritesNames bool
	// FromMarkup says that copied nodes are XML elements, in which indentation is not text.
	FromMarkup bool
	// PerPart makes lines a list in JSON even where a part has only one.
	PerPart bool
}

// NewEncoder returns an encoder for the format.
func (f *Format) NewEncoder() Encoder { return f.Dialect.NewEncoder(f) }

// LeafText returns the text of a node without children, which is empty if it is only indentation.
func (f *Format) LeafText(t *record.Tree, id record.ID) []byte {
	text := t.String(id)
	if !f.FromMarkup || !record.IsIndentation(text) {
		return text
	}
	return nil
}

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
	// Key is the name as a JSON string with a colon after it. It is empty for an item.
	Key string
	// Tag is the name as markup spells it.
	Tag string
}

// NewField prepares a name. For a scalar, @x is an attribute.
func NewField(name string, scalar bool) *Field {
	local := name
	attribute := false
	if scalar {
		local, attribute = strings.CutPrefix(name, "@")
	}
	f := &Field{Name: record.NewName(local), Attribute: attribute, Tag: local}
	item := *f
	item.Item = &item
	f.Item = &item
	f.Key = string(append(AppendJSONString(nil, []byte(name)), ':'))
	return f
}

// Declares reports whether the field is a namespace declaration.
func (f *Field) Declares() bool { return f.Attribute && IsDeclaration(f.Name.Raw) }

// IsDeclaration reports whether an attribute of this name declares a namespace.
func IsDeclaration(attribute string) bool {
	return attribute == "xmlns" || strings.HasPrefix(attribute, "xmlns:")
}

// DataField is NewField for a name that comes from data. In XML, characters that a name cannot hold become _.
func DataField(name string) *Field {
	f := NewField(name, false)
	f.Tag = ToXMLName(name)
	f.Item.Tag = f.Tag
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
	// OpenRecord and CloseRecord surround a record or a row. Only markup uses the name. An error is a fault of the data.
	OpenRecord(name *Field)
	CloseRecord(name *Field) error
	// CopyRecord writes a node as a record or a row, unmapped. With a nil name, XML keeps the node's own.
	CopyRecord(name *Field, t *record.Tree, id record.ID) error
	// Bytes is what was written, if it was not split.
	Bytes() []byte
	// Chunks hands out what was written as at least one chunk, by rising section. The tally may be nil.
	Chunks(part int, tally *Tally, emit func(section int, data []byte) error) error
}

// FlatBuffer is the Buffer of a format with the trait Flat. There nested records only group columns, and lists are
// refused before they get to the encoder.
type FlatBuffer struct{ Buffer }

// Open does nothing.
func (*FlatBuffer) Open(*Field) {}

// Close does nothing.
func (*FlatBuffer) Close(*Field) {}

// OpenList does nothing.
func (*FlatBuffer) OpenList(*Field) {}

// CloseList does nothing.
func (*FlatBuffer) CloseList(*Field) {}

// Copy fails with ErrNested.
func (*FlatBuffer) Copy(*Field, *record.Tree, record.ID) error { return ErrNested }
