package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format/flat/flatfile"
)

// flatReader builds transactions from their records.
type flatReader struct {
	*flatfile.Format
	lineType int // of read.parts, or flatfile.None
	takeTurn func(context.Context) error

	document *Document
	input    input
	parser   *flatfile.Parser

	ctx        context.Context // of the latest read, for lineOf
	view       *split.View
	t          *split.Transaction
	validating bool
	found      []problem.Problem
	failure    error

	part    *part
	own     split.Range
	shell   shell
	head    []byte // the first record of a transaction in parts, once it is read
	outside int    // the tree's size without the transaction
	stack   []int  // the types of the open records
}

func (f flatFormat) newReader(s *session) recordReader {
	r := &flatReader{Format: f.Format, lineType: flatfile.None, takeTurn: s.takeTurn}
	if s.line != nil && f.Cut == nil {
		r.lineType = f.LineType(s.line.Steps)
	}
	return r
}

func (r *flatReader) open(d *Document, ahead int64) {
	if r.document != d {
		r.document = d
		r.input = input{object: d.source.Input, window: r.input.window[:0]}
		r.parser = r.NewParser(d.index.Layout)
	}
	r.input.ahead = ahead
	r.failure = nil
}

func (r *flatReader) begin(t *split.Transaction, _ split.Mark, validate bool) error {
	r.t = t
	r.validating = validate
	r.found = r.found[:0]
	r.shell.gaps = r.shell.gaps[:0]
	r.head = r.head[:0]
	return nil
}

func (r *flatReader) problems() []problem.Problem { return r.found }

func (r *flatReader) validatesSlices(*split.Transaction) bool { return true }

func (r *flatReader) owns(n *record.Node) bool { return n.Where >= r.own.From && n.Where < r.own.To }

func (r *flatReader) err() error { return r.failure }

// read always builds, because no target takes a flat file's own bytes.
func (r *flatReader) read(ctx context.Context, view *split.View, p *part, _ bool) (node record.ID, err error) {
	tree := view.Tree
	tree.Notation = view.Notation()
	r.ctx = ctx
	r.view = view
	r.part = p
	r.stack = r.stack[:0]
	node, r.outside = record.ID(len(tree.Nodes)), tree.Size()
	if p == nil {
		r.own = split.Range{To: math.MaxInt64}
		err = r.addRange(split.Range{From: r.t.Offset, To: r.t.End})
	} else {
		r.own = split.Range{From: p.Offset, To: p.end}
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

func (r *flatReader) foreignIndex() error {
	return fmt.Errorf("reading transaction %d again: the index was written for another document or flow", r.t.Number)
}

// addPart adds the part's own range inside the rest of the transaction.
func (r *flatReader) addPart() error {
	t := r.t
	p := r.part
	if r.Cut != nil {
		if err := r.parseHead(); err != nil {
			return err
		}
		r.parser.Limit(flatfile.Part{From: int(p.Offset - t.Offset), To: int(p.end - t.Offset), Position: p.Position})
		return r.add(r.parser.Type, t.Offset)
	}
	if err := r.shell.ready(r.ctx, r.document.index, &r.input, t, p); err != nil {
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
	return r.addShell(p.end, t.End)
}

// parseHead has the parser stand at the transaction's first record.
func (r *flatReader) parseHead() error {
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
func (r *flatReader) parseAt(offset, end int64) error {
	size := int64(1)
	if end-offset <= windowBytes {
		size = end - offset
	}
	for {
		text, err := r.input.from(r.ctx, split.Range{From: offset, To: min(offset+size, end)})
		if err != nil {
			return err
		}
		final := int64(len(text)) >= end-offset
		if r.parser.Parse(text[:min(int64(len(text)), end-offset)], final) {
			return nil
		}
		size = max(2*int64(len(text)), windowBytes)
		if len(text) >= windowBytes {
			if err := r.takeTurn(r.ctx); err != nil {
				return err
			}
		}
	}
}

func (r *flatReader) addRange(rest split.Range) error {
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

// addShell adds the records between two marks that are no lines.
func (r *flatReader) addShell(from, to int64) error {
	shell := r.shell.text
	for _, gap := range r.shell.gaps {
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
func (r *flatReader) addRecord(offset int64) error {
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
		name := r.document.pipeline.flow.Read.GroupBy.Text
		p.Fault = flatfile.Fault{Code: "missing", Column: name, Message: name + " is empty, and read.group_by needs it in every row"}
	}
	return r.add(r.Lines, offset)
}

func (r *flatReader) add(recordType int, offset int64) error {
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
	if p := r.part; p != nil && p.Part > 1 && offset == p.Tag && recordType == r.lineType {
		tree.SetPosition(record.Position{Any: p.Position, Local: p.Position, Exact: p.Position})
	}
	if fault := &r.parser.Fault; fault.Code != "" && r.validating && r.owns(&tree.Nodes[node]) && len(r.found) < problem.Max {
		r.found = append(r.found, problem.Problem{Code: fault.Code, Path: "/" + fault.Column, Line: r.lineOf(offset), Message: fault.Message})
	}
	if size := tree.Size() - r.outside; size > MaxRecord {
		return r.document.pipeline.recordTooLarge()
	} else if size > largeBytes {
		return r.takeTurn(r.ctx)
	}
	return nil
}

func (r *flatReader) lineOf(where int64) int64 {
	switch {
	case where < r.t.Offset || where >= r.t.End:
		return r.view.LineOf(where)
	case where == r.t.Offset || r.Cut != nil:
		return r.t.Line
	}
	known := r.t.Start()
	var err error
	if r.part != nil {
		marks := r.document.index.Marks(where)
		known, err = marks.Next(r.ctx)
	}
	var ends int64
	if err == nil {
		ends, err = r.input.lineEnds(r.ctx, known.Tag, where)
	}
	r.failure = cmp.Or(r.failure, err)
	return known.Line + ends
}
