package flat

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

// reader builds transactions from their records.
type reader struct {
	*flatfile.Format
	flow     *compiled
	lineType int // of read.parts, or flatfile.None
	memory   format.Memory

	document *document
	input    format.Window
	parser   *flatfile.Parser
	row      record.Row

	ctx        context.Context // of the latest read, for LineOf
	view       *split.View
	t          *split.Transaction
	validating bool
	found      []problem.Problem
	failure    error

	part    *format.Part
	own     split.Range
	shell   format.Shell
	head    []byte // the first record of a transaction in parts, once it is read
	outside int    // the tree's size without the transaction
	stack   []int  // the types of the open records
}

func (c *compiled) NewReader(memory format.Memory) format.Reader {
	r := &reader{Format: c.file, flow: c, lineType: flatfile.None, memory: memory}
	if c.usage.Line != nil && c.file.Cut == nil {
		r.lineType = c.file.LineType(c.usage.Line.Steps)
	}
	return r
}

func (r *reader) Open(opened format.Document, ahead int64) {
	d := opened.(*document)
	if r.document != d {
		r.document = d
		r.input.Reset(d.input)
		r.parser = r.NewParser(d.layout)
	}
	r.input.ReadAheadTo(ahead)
	r.failure = nil
}

func (r *reader) Begin(t *split.Transaction, _ split.Boundary, validate bool) error {
	r.t = t
	r.validating = validate
	r.found = r.found[:0]
	r.shell.Reset()
	r.head = r.head[:0]
	return nil
}

func (r *reader) Problems() []problem.Problem { return r.found }

func (r *reader) ValidatesSlices(*split.Transaction) bool { return true }

func (r *reader) Owns(n *record.Node) bool { return n.Where >= r.own.From && n.Where < r.own.To }

func (r *reader) Err() error { return r.failure }

// Read always builds, because no target takes a flat file's own bytes.
func (r *reader) Read(ctx context.Context, view *split.View, p *format.Part, _ *format.Shape) (node record.ID, err error) {
	tree := view.Tree
	tree.Notation = view.Replayer.Notation()
	r.ctx = ctx
	r.view = view
	r.part = p
	r.stack = r.stack[:0]
	node = record.ID(len(tree.Nodes))
	r.outside = tree.Size()
	if p == nil {
		r.own = split.Range{To: math.MaxInt64}
		err = r.addRange(split.Range{From: r.t.Offset, To: r.t.End})
	} else {
		r.own = split.Range{From: p.Offset, To: p.End}
		err = r.addPart()
	}
	for range r.stack {
		tree.Close()
	}
	if err == nil && len(r.stack) == 0 {
		err = r.foreignIndex()
	}
	return node, err
}

func (r *reader) foreignIndex() error {
	return fmt.Errorf("reading transaction %d again: the index was written for another document or flow", r.t.Number)
}

// addPart adds the part's own range inside the rest of the transaction.
func (r *reader) addPart() error {
	t := r.t
	p := r.part
	if r.Cut != nil {
		if err := r.parseHead(); err != nil {
			return err
		}
		r.parser.Limit(flatfile.Part{From: int(p.Offset - t.Offset), To: int(p.End - t.Offset), Position: p.Position})
		return r.add(r.parser.Type, t.Offset)
	}
	if err := r.shell.Load(r.ctx, r.document.index, &r.input, t, p); err != nil {
		return err
	}
	if r.Lines != flatfile.None { // such a transaction is its first row's columns, and lines
		if err := r.parseHead(); err != nil {
			return err
		}
		r.parser.Open(r.view.Tree, r.Detail, t.Offset)
		r.stack = append(r.stack, r.Detail)
		return r.addRange(r.own)
	}
	if err := r.addShell(t.Offset, p.Offset); err != nil {
		return err
	}
	if err := r.addRange(r.own); err != nil {
		return err
	}
	return r.addShell(p.End, t.End)
}

// parseHead has the parser stand at the transaction's first record.
func (r *reader) parseHead() error {
	if len(r.head) > 0 && r.Cut != nil {
		return nil // it has read no other
	}
	if len(r.head) == 0 {
		if err := r.parseAt(r.t.Offset, r.t.End); err != nil {
			return err
		}
		r.head = append(r.head, r.parser.Raw...)
	}
	r.parser.Parse(r.head, true)
	return nil
}

// parseAt parses the record at an offset, in a range that ends with a record.
func (r *reader) parseAt(offset, end int64) error {
	size := int64(1)
	if end-offset <= format.WindowBytes {
		size = end - offset
	}
	for {
		text, err := r.input.From(r.ctx, split.Range{From: offset, To: min(offset+size, end)})
		if err != nil {
			return err
		}
		final := int64(len(text)) >= end-offset
		if r.parser.Parse(text[:min(int64(len(text)), end-offset)], final) {
			return nil
		}
		size = max(2*int64(len(text)), format.WindowBytes)
		if len(text) >= format.WindowBytes {
			if err := r.memory.LockLarge(r.ctx); err != nil {
				return err
			}
		}
	}
}

func (r *reader) addRange(rest split.Range) error {
	for ; rest.From < rest.To; rest.From += int64(len(r.parser.Raw)) {
		if err := r.parseAt(rest.From, rest.To); err != nil {
			return err
		}
		if err := r.addRecord(rest.From); err != nil {
			return err
		}
	}
	return nil
}

// addShell adds the records between two boundaries that are no lines.
func (r *reader) addShell(from, to int64) error {
	shell := r.shell.Text
	for _, gap := range r.shell.Gaps {
		text := shell[:gap.To-gap.From]
		shell = shell[len(text):]
		for at := gap.From; gap.From >= from && gap.From < to && r.parser.Parse(text[at-gap.From:], true); at += int64(len(r.parser.Raw)) {
			if err := r.addRecord(at); err != nil {
				return err
			}
		}
	}
	return nil
}

// addRecord adds the parser's record, which stands at an offset.
func (r *reader) addRecord(offset int64) error {
	p := r.parser
	switch {
	case p.Type == flatfile.None:
		return nil
	case p.Type == flatfile.Unknown:
		return r.foreignIndex()
	case r.Lines == flatfile.None:
		return r.add(p.Type, offset)
	case len(r.stack) == 0:
		p.Open(r.view.Tree, r.Detail, offset)
		r.stack = append(r.stack, r.Detail)
	}
	if p.Fault.Code == "" && len(p.First(r.GroupBy)) == 0 {
		name := r.flow.keys.GroupBy.Text
		p.Fault = flatfile.Fault{Code: "missing", Column: name, Message: name + " is empty, and read.group_by needs it in every row"}
	}
	return r.add(r.Lines, offset)
}

func (r *reader) add(recordType int, offset int64) error {
	tree := r.view.Tree
	for n := len(r.stack) - 1; n > 0 && r.stack[n] != r.Types[recordType].Parent; n-- {
		r.stack = r.stack[:n]
		tree.Close()
	}
	node := r.parser.Open(tree, recordType, offset)
	r.stack = append(r.stack, recordType)
	if len(r.stack) > 1 {
		tree.Flag(node, record.Item)
	}
	p := r.part
	if p != nil && p.Part > 1 && offset == p.Tag && recordType == r.lineType {
		tree.SetPosition(record.Position{Any: p.Position, Local: p.Position, Exact: p.Position})
	}
	fault := &r.parser.Fault
	if fault.Code != "" && r.validating && r.Owns(&tree.Nodes[node]) && len(r.found) < problem.Max {
		r.found = append(r.found, problem.Problem{Code: fault.Code, Path: "/" + fault.Column, Line: r.LineOf(offset), Message: fault.Message})
	}
	size := tree.Size() - r.outside
	if size > format.MaxRecord {
		return r.flow.usage.RecordTooLarge()
	}
	if size > format.LargeRecord {
		return r.memory.LockLarge(r.ctx)
	}
	return nil
}

func (r *reader) LineOf(where int64) int64 {
	switch {
	case where < r.t.Offset || where >= r.t.End:
		return r.view.LineOf(where)
	case where == r.t.Offset || r.Cut != nil:
		return r.t.Line
	}
	known := r.t.Start()
	var err error
	if r.part != nil {
		boundaries := r.document.index.Boundaries(where)
		known, err = boundaries.Next(r.ctx)
	}
	var ends int64
	if err == nil {
		ends, err = r.input.LineEnds(r.ctx, known.Tag, where)
	}
	r.failure = cmp.Or(r.failure, err)
	return known.Line + ends
}
