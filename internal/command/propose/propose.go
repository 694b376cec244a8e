// Package propose writes a first flow for a sample document, as starter init does. It reads the sample as a stream, in
// bounded memory, and goes by structure: the only word that it knows is "id".
//
// It promises that the flow loses nothing of the sample's transactions, nor of what a schema allows in them. What
// fields cannot hold is copied whole, and what is in no message is named in the findings. The flow holds the sample's
// names, and what its record types start with, always as plain text.
//
// All else here is a guess, which the user reviews. [Flow] works in five steps:
//
// \t1. Find the format, and for a flat file how to read it: flat.go, delimited.go, fixed.go, jsonl.go
// \t2. Profile the sample as a tree of kinds, one for each path:  profile.go, values.go, xml.go, schema.go
// \t3. Choose the main transaction:                               transaction.go, lone.go
// \t4. Classify all that stands outside it:                       kinds.go, masterdata.go, surroundings.go
// \t5. Write the YAML:                                            write.go, fields.go
package propose

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/codec/charset"
	"example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/format/xml/xsd"
)

// These are the kinds of flow, each of which deals with size in its own way.
const (
	// Document splits a large document into transactions, each with a message of its own.
	Document = "document"
	// Parts cuts a large transaction into parts that each carry its header.
	Parts = "parts"
	// Batch joins the transactions into one large message.
	Batch = "batch"
)

// Kinds lists them all.
var Kinds = []string{Document, Parts, Batch}

const (
	// manyFiles is the most transactions for which a file each is proposed.
	manyFiles = 2500
	// largeTransaction is the size from which parts are proposed.
	largeTransaction = 1 << 20
	// maxOthers is the most alternatives that a finding names.
	maxOthers = 4
	// headBytes is how much of a sample tells its format.
	headBytes = 1 << 20
)

// Options says what to propose a flow for.
type Options struct {
	// Name is the name that the flow gets.
	Name string
	// Open returns the sample from its start. A flat file is read more than once.
	Open func() (io.ReadCloser, error)
	// Encoding overrides what the sample says of its character set.
	Encoding string
	// Length is the length of fixed-width records that have no line ends, or 0 to have it guessed.
	Length int
	// Kind is one of Kinds, or empty for the one that suits the sample.
	Kind string
	// Schema may be nil. SchemaPaths lead to its files from the flow.
	Schema      *xsd.Schema
	SchemaPaths []string
}

// Proposal is a flow, with a summary of the choices in it.
type Proposal struct {
	// Flow is the commented YAML.
	Flow     string
	Findings []Finding
}

// Finding is one choice that was made, such as the path of the key.
type Finding struct {
	Topic, Choice string
	// Others are the candidates that came next.
	Others []string
}

// plan is all that has been decided about a sample so far.
type plan struct {
	Options
	flat *flat // nil for XML
	// top is the profile's root, which stands for the whole document.
	top *kind

	// transaction is the main kind of transaction, and lines is its main list, or nil.
	transaction, lines *kind
	// kinds has all kinds of transaction.
	kinds []*kind
	// takenWhole has the parents that hold too many kinds of transaction to list. The flow selects their children with
	// *.
	takenWhole []*kind
	// masterData has the lists that transactions refer to, which are not sent.
	masterData   []*kind
	surroundings []surrounding
	// unreachable is a value of a group that no path from the transactions selects alone.
	unreachable *kind
	// groupBy is the column for read.group_by: consecutive rows with one value in it form a transaction.
	groupBy *kind
	// namespaces has those that the flow's paths need. The first gets the prefix ns1, and so on.
	namespaces []string
	// unsent describes whatever else in the sample is in no message.
	unsent []string
}

// Flow reads a sample and proposes a flow for it.
func Flow(options Options) (*Proposal, error) {
	p := &plan{Options: options}
	var head []byte
	err := p.read(func(text io.Reader) (err error) {
		head, err = io.ReadAll(io.LimitReader(text, headBytes))
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := checkFormat(head); err != nil {
		return nil, err
	}
	text := bytes.TrimSpace(head)
	switch {
	case len(text) == 0:
		err = errors.New("the sample is empty")
	case text[0] == '<':
		err = p.planXML()
	case p.Schema != nil:
		err = errors.New("a schema is for XML, and the sample is not XML")
	default:
		err = p.planFlat(head)
	}
	if err != nil {
		return nil, err
	}
	p.findSurroundings()
	p.noteUnsent()
	return p.write(), nil
}

// read opens the sample anew, and passes its text to use.
func (p *plan) read(use func(text io.Reader) error) error {
	file, err := p.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	text, err := codec.Decode(charset.FlowWith(p.Encoding), file)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	return use(text)
}

func (p *plan) format() string {
	if p.flat == nil {
		return xml.Name
	}
	return p.flat.format
}

func (p *plan) isLarge() bool { return p.lines != nil && p.transaction.largest > largeTransaction }

// chooseKind chooses the kind of flow, unless the user has. oneTransaction means that the whole sample is one.
func (p *plan) chooseKind(oneTransaction bool) {
	switch {
	case p.Kind != "":
	case oneTransaction || p.isLarge():
		p.Kind = Parts
	case p.transaction.count > manyFiles:
		p.Kind = Batch
	default:
		p.Kind = Document
	}
}

// otherTransactions describes what else could be the transaction, nearest first.
func (p *plan) otherTransactions() (others []string) {
	var candidates []*kind
	for above := p.transaction.parent; above.depth() > 1; above = above.parent {
		if above.repeats || above.mayRepeat || above == p.transaction.parent && len(above.children) > 2 {
			candidates = append(candidates, above)
		}
	}
	candidates = slices.Concat(candidates, p.transaction.lists(), p.transaction.parent.lists(), p.top.lists())
	for i, k := range candidates {
		if !slices.Contains(p.kinds, k) && slices.Index(candidates, k) == i && k.count > 0 && len(k.children) > 0 && len(others) < maxOthers {
			others = append(others, fmt.Sprintf("%s (%d)", p.plainPath(k), k.count))
		}
	}
	return others
}
