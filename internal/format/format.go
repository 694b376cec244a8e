package format

import (
	"errors"
	"fmt"

	"github.com/beevik/etree"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// Format is a way to spell documents or messages.
type Format struct {
	// Name is what read.format or a target's format says.
	Name string
	// ContentType is that of a message, and Extension ends its default file name, as in ".csv".
	ContentType, Extension string
	// Input is nil for a format that cannot be read, and Output for one that cannot be written.
	Input  *Input
	Output *Output
	// NewBridge is set by the one format that can show records to Go mappers.
	NewBridge func() Bridge
}

// Input says how documents of a format are read.
type Input struct {
	// Rank is the format's place in lists of the choices for read.format, from 1. Those without a rank come last.
	Rank int
	// Traits describes the documents of a flow.
	Traits func(read *flow.Read) Traits
	// Compile prepares to read the documents of a flow. A mistake in the flow is a *flow.Error.
	Compile func(f *flow.Flow) (Compiled, error)
}

// Traits are what the engine has to know of a flow's documents.
type Traits struct {
	// Syntax is how paths are written.
	Syntax path.Syntax
	// HasRoot says that all of a document is inside one element. Otherwise its records stand side by side.
	HasRoot bool
	// Markup says that records are elements, which may have attributes, namespaces and indentation.
	Markup bool
	// TypedValues says that a value may be a number, a boolean, null, a list or a record, and not only text.
	TypedValues bool
	// ChecksNames says that values are columns, and that the format refuses a path to a column that does not exist.
	ChecksNames bool
	// ListsNames says that the index lists the names that a document has, so that no record need be read to find one.
	ListsNames bool
	// TakesSchema says that the format validates against read.schema.
	TakesSchema bool
	// PassesThrough says that a target of the same format can take transactions as the source's own bytes, and keep
	// the envelope around them. The format's Reader must then be a PassingReader.
	PassesThrough bool
	// OneRow says that a transaction is a single row, in which each name stands once.
	OneRow bool
	// GroupedRows is what paths call the rows of a transaction that is formed of consecutive rows. It is empty otherwise.
	GroupedRows string
	// Notation is how text spells numbers where the document itself does not tell.
	Notation decimal.Notation
	// RejectMark is a comment that may end a document. It marks a reject whose totals were computed by Tranche. It is
	// empty for a format that has no place for it.
	RejectMark string
}

// Output says how messages of a format are written.
type Output struct {
	// Rank is the format's place in lists of the choices for a target's format, from 1. Those without a rank come last.
	Rank int
	encode.Traits
	// Dialect returns the format as one target's keys describe it.
	Dialect func(t *flow.Target) encode.Dialect
	// WritesNames reports whether a target's messages begin with a row of column names. It is nil without Traits.NameRow.
	WritesNames func(t *flow.Target) bool
	// DefaultMap gives a map to a target that has none. It is nil for a format that can write any record as it is.
	// transaction is the last step of the transactions' path.
	DefaultMap func(f *flow.Flow, t *flow.Target, transaction path.Step) ([]flow.Field, error)
}

// Bridge carries records to a Go mapper and back. It is not safe for concurrent use.
type Bridge interface {
	// Export returns a copy of a node.
	Export(tree *record.Tree, id record.ID) (*etree.Element, error)
	// Import returns an element as a node of a tree, which is valid until the next call.
	Import(e *etree.Element) (*record.Tree, record.ID, error)
}

// formats is written only while packages are initialised, so it needs no lock.
var formats = map[string]Format{}

// Register makes a format known to flows. Call it while the package is initialised. It panics if the name is taken.
func Register(f Format) {
	_, taken := formats[f.Name]
	if taken {
		panic(fmt.Sprintf("format: %s is registered twice", f.Name))
	}
	formats[f.Name] = f
	if f.Input != nil {
		flow.AddChoice[flow.Read]("format", f.Name, f.Input.Rank)
	}
	if f.Output != nil {
		flow.AddChoice[flow.Target]("format", f.Name, f.Output.Rank)
	}
}

// Named returns the format of a name. It returns the zero Format if this program has none.
func Named(name string) Format { return formats[name] }

// InputOf returns how a flow's documents are read.
func InputOf(read *flow.Read) (*Input, error) {
	input := formats[read.Format].Input
	if input == nil {
		return nil, read.At.Errorf("this program cannot read the format %s", read.Format)
	}
	return input, nil
}

// TraitsOf returns the traits of a flow's documents. They are zero if this program cannot read the format.
func TraitsOf(read *flow.Read) Traits {
	input := formats[read.Format].Input
	if input == nil {
		return Traits{}
	}
	return input.Traits(read)
}

// OutputOf returns how a target's messages are written.
func OutputOf(t *flow.Target) (*Output, error) {
	output := formats[t.Format].Output
	if output == nil {
		return nil, t.At.Errorf("this program cannot write the format %s; give target %s another format", t.Format, t.Key)
	}
	return output, nil
}

// NewBridge returns a bridge to Go mappers.
func NewBridge() (Bridge, error) {
	for _, f := range formats {
		if f.NewBridge != nil {
			return f.NewBridge(), nil
		}
	}
	return nil, errors.New("this program has no format that can show a record to a Go mapper")
}
