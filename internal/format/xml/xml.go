// Package xml is the format xml, for documents and messages. It reads a document of any size as a stream, with or
// without a schema. It writes only well-formed XML, and can pass transactions on as the source's own bytes.
//
// The scanner is in package xmlscan, and the schema validator in package xsd.
package xml

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/store"
)

// Name is the format's name in a flow.
const Name = "xml"

const rejectMark = "<!-- Rejected by Tranche. While this comment stays, the stated totals follow the corrected amounts. -->"

func init() {
	format.Register(format.Format{
		Name:        Name,
		ContentType: "application/xml",
		Extension:   ".xml",
		Input:       &format.Input{Rank: 1, Traits: traits, Compile: compile},
		Output: &format.Output{
			Rank:    1,
			Traits:  encode.Traits{Markup: true},
			Dialect: func(*flow.Target) encode.Dialect { return dialect{} },
		},
		NewBridge: newBridge,
	})
}

func traits(read *flow.Read) format.Traits {
	return format.Traits{
		Syntax:        path.Syntax{Names: path.Elements, Namespaces: read.Namespaces},
		HasRoot:       true,
		Markup:        true,
		ListsNames:    true,
		TakesSchema:   true,
		PassesThrough: true,
		RejectMark:    rejectMark,
	}
}

// Compiled reads the XML documents of one flow.
type Compiled struct {
	schema   *xsd.Schema
	children sync.Map // of a *xsd.Element, or of nil for the document, as a map[record.QName]xsd.Child
	usage    format.Usage
}

func compile(f *flow.Flow) (format.Compiled, error) {
	var names []string
	for _, schema := range f.Read.Schemas {
		names = append(names, schema.Text)
	}
	if names == nil {
		return &Compiled{}, nil
	}
	schema, err := xsd.LoadAll(names, f.Files.Read)
	if err != nil {
		return nil, f.Read.Schemas[0].At.Errorf("read.schema: %v", err)
	}
	return &Compiled{schema: schema}, nil
}

// Schema returns the flow's schema, or nil.
func (c *Compiled) Schema() *xsd.Schema { return c.schema }

// Records is nil, because XML is fed to the index element by element.
func (c *Compiled) Records() split.Records { return nil }

// Prepare tells the index which names the schema allows in a transaction.
func (c *Compiled) Prepare(u format.Usage) error {
	c.usage = u
	for i, kind := range u.Kinds {
		u.Plan.Declare(i, c.namesIn(kind.Steps))
	}
	return nil
}

// document is an indexed XML document.
type document struct {
	flow  *Compiled
	index *split.Index
	input store.Object
	dtd   *xmlscan.DTD // nil without a DOCTYPE
}

// Open opens a document whose index is finished.
func (c *Compiled) Open(index *split.Index, input store.Object) (format.Document, error) {
	d := &document{flow: c, index: index, input: input}
	if index.Prolog == nil {
		return d, nil
	}
	if err := json.Unmarshal(index.Prolog, &d.dtd); err != nil {
		return nil, fmt.Errorf("reading the DOCTYPE from the index: %w", err)
	}
	return d, nil
}

// Doubts has none, because the index lists them all.
func (*document) Doubts(context.Context) ([]string, error) { return nil, nil }

func (*document) Notes() []string { return nil }

func (*document) BeginReject(*envelope.Writer) {}

// stateBefore returns the state from which a scanner reads a transaction. It is valid until the view moves.
func (d *document) stateBefore(ctx context.Context, view *split.View, t *split.Transaction) (xmlscan.State, error) {
	ancestors, err := view.Ancestors(ctx, t)
	if err != nil {
		return xmlscan.State{}, err
	}
	return xmlscan.State{Offset: t.Offset, Line: t.Line, Open: ancestors, DTD: d.dtd}, nil
}
