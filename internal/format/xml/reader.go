package xml

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// reader scans transactions. It scans a part as one text: the part's own range, inside the rest of the
// transaction's shell, which is all but the lines. Only the own range goes to the validator, which so sees each tag once.
type reader struct {
	flow   *Compiled
	lists  bool // whether copies need to know what is a list
	memory format.Memory

	document *document
	input    format.Window
	scanner  xmlscan.Scanner
	// scanned is where the window started when the scanner was put on it, or -1.
	scanned int64
	shapes  []*format.Shape

	validator  *xsd.Validator
	validating bool
	inherited  int // problems that came with a boundary's state, and are an earlier slice's

	ctx     context.Context // of the latest read, for LineOf
	view    *split.View
	t       *split.Transaction
	known   split.Boundary // a place whose line is known
	failure error

	part  *format.Part
	own   split.Range // where the part's own range is in text, which stands at the transaction's offset
	first int64       // and where its first line is
	shell format.Shell
	text  []byte

	picker picker
	// picking is set while the transaction may go into cells, and picked once it has.
	picking, picked bool

	lifter    lifter
	buildings xmlscan.Notes[building]
}

// NewReader returns a reader, which serves one document after another.
func (c *Compiled) NewReader(memory format.Memory) format.Reader {
	r := &reader{flow: c, memory: memory}
	if c.schema != nil {
		r.validator = xsd.NewValidator(c.schema)
		r.lists = c.usage.Converts
	}
	return r
}

func (r *reader) Open(opened format.Document, ahead int64) {
	d := opened.(*document)
	if r.document != d {
		r.document = d
		r.input.Reset(d.input)
		r.scanned = -1
	}
	r.input.ReadAheadTo(ahead)
	r.failure = nil
}

func (r *reader) Begin(t *split.Transaction, from split.Boundary, validate bool) error {
	r.t = t
	r.shell.Reset()
	r.inherited = 0
	r.validating = validate && r.validator != nil
	if !r.validating {
		return nil
	}
	if from.Part <= 1 {
		r.validator.Reset(xsd.DeclID(t.Declaration))
		return nil
	}
	err := r.validator.Restore(from.Entry)
	r.inherited = len(r.validator.Problems())
	return err
}

func (r *reader) Problems() []problem.Problem {
	if !r.validating {
		return nil
	}
	found := r.validator.Problems()
	return found[min(r.inherited, len(found)):]
}

func (r *reader) ValidatesSlices(t *split.Transaction) bool {
	return r.flow.schema == nil || !r.flow.schema.NeedsWhole(xsd.DeclID(t.Declaration))
}

func (r *reader) Owns(n *record.Node) bool { return n.Where >= r.own.From && n.Where < r.own.To }

func (r *reader) Err() error { return r.failure }

func (r *reader) Read(ctx context.Context, view *split.View, p *format.Part, root *format.Shape) (node record.ID, err error) {
	if root == nil && !r.validating {
		return record.None, nil
	}
	r.ctx = ctx
	r.view = view
	r.part = p
	r.known.Line = 0
	if p == nil {
		err = r.seekTransaction(ctx)
	} else {
		err = r.seekPart(ctx)
	}
	if err != nil {
		return record.None, err
	}
	node, err = r.scan(view.Tree, root)
	if err != nil {
		r.scanned = -1
		return record.None, err
	}
	if root != nil && r.lists {
		r.flow.flagLists(view.Tree, record.Root, nil)
	}
	return node, nil
}

func (r *reader) ReadPicks(ctx context.Context, view *split.View, root *format.Shape, picks format.Picks) (record.ID, []format.Cell, error) {
	r.picker.picks = picks
	r.picking = true
	r.picked = false
	node, err := r.Read(ctx, view, nil, root)
	r.picking = false
	if !r.picked {
		return node, nil, err
	}
	return node, r.picker.cells, err
}

func (r *reader) seekTransaction(ctx context.Context) error {
	t := r.t
	whole := split.Range{From: t.Offset, To: t.End}
	r.own = split.Range{To: math.MaxInt64}
	r.first = -1
	if r.scanned == r.input.Start() && r.scanner.TagEnd() == t.Lead && r.input.Holds(whole) {
		return nil // it follows the one before
	}
	state, err := r.document.stateBefore(ctx, r.view, t)
	r.scanned = -1
	if err != nil {
		return err
	}
	if t.End-t.Offset > format.WindowBytes {
		r.scanner.SetBufferSize(format.WindowBytes)
		r.scanner.Reset(r.input.Stream(ctx, whole), state)
		return nil
	}
	text, err := r.input.From(ctx, whole)
	if err != nil {
		return err
	}
	r.scanner.ResetBytes(text, state)
	r.scanned = r.input.Start()
	return nil
}

func (r *reader) seekPart(ctx context.Context) error {
	t := r.t
	p := r.part
	r.scanned = -1
	if err := r.shell.Load(ctx, r.document.index, &r.input, t, p); err != nil {
		return err
	}
	if p.End-p.Offset > format.LargeRecord {
		if err := r.memory.LockLarge(ctx); err != nil {
			return err
		}
	}
	state, err := r.document.stateBefore(ctx, r.view, t)
	if err != nil {
		return err
	}
	own, err := r.input.From(ctx, split.Range{From: p.Offset, To: p.End})
	if err != nil {
		return err
	}
	before := r.shell.Text[:r.shell.Before(p.Offset)]
	after := r.shell.Text[r.shell.Before(p.End):]
	r.text = append(append(append(r.text[:0], before...), own[:p.End-p.Offset]...), after...)
	r.own.From = t.Offset + int64(len(before))
	r.own.To = r.own.From + p.End - p.Offset
	r.first = -1
	if p.Part > 1 {
		r.first = r.own.From + p.Tag - p.Offset
		state.Line = p.Line - format.CountLineEnds(r.text[:r.first-t.Offset]) // so that lines are right in the own range
	}
	r.scanner.ResetBytes(r.text, state)
	return nil
}

// scan reads one element, validates it, and adds to the tree what is in its shape, which may be nil.
func (r *reader) scan(tree *record.Tree, root *format.Shape) (record.ID, error) {
	s := &r.scanner
	v := r.validator
	node := record.ID(len(tree.Nodes))
	outside := tree.Size()
	limit := outside + format.LargeRecord
	shapes := r.shapes[:0] // of the open elements that are in the tree
	var in *format.Shape   // that of the innermost
	for depth := 0; ; {
		kind := s.Next()
		validate := r.validating && s.TagEnd() > r.own.From && s.TagEnd() <= r.own.To
		ended := kind == xmlscan.EndElement
		switch kind {
		case xmlscan.StartElement:
			if validate {
				v.Start(s)
			}
			depth++
			var shape *format.Shape
			if depth == len(shapes)+1 {
				shape = r.start(tree, root, in)
			}
			if shape != nil {
				in = shape
				shapes = append(shapes, shape)
			}
			ended = r.passForm(tree, shape)
			r.picking = false
		case xmlscan.EndElement:
			if validate {
				v.End(s)
			}
		default:
			return record.None, fmt.Errorf("reading transaction %d again: %w", r.t.Number, s.Err())
		}
		if ended {
			if depth == len(shapes) {
				if in.Whole {
					tree.Text(s.Text)
				}
				tree.Close()
				shapes = shapes[:depth-1]
				if depth > 1 {
					in = shapes[depth-2]
				}
			}
			depth--
		}
		if tree.Size() > limit {
			if err := r.enlarge(tree, tree.Size()-outside); err != nil {
				return record.None, err
			}
			limit = outside + format.MaxRecord
		}
		if depth == 0 {
			r.shapes = shapes
			return node, nil
		}
	}
}

// start adds the element that has just started to the tree and returns its shape, unless it has none. in is the shape
// of its parent, or nil if it is the first.
func (r *reader) start(tree *record.Tree, root, in *format.Shape) *format.Shape {
	s := &r.scanner
	shape := root
	if in != nil && in.Whole {
		shape = in
		tree.Text(s.Text)
	} else if in != nil {
		shape = in.Child(s.Name.Local)
	}
	if shape == nil {
		return nil
	}
	tree.Start(s.Name, s.Attrs, s.TagStart())
	if len(s.Bindings) > 0 {
		tree.Declare(s.Bindings)
	}
	if s.TagStart() == r.first {
		tree.SetPosition(record.Position{Any: r.part.Position, Local: r.part.Position, Exact: r.part.Position})
	}
	return shape
}

// enlarge makes room for the rest of a record that has grown large, if it may have that. It guesses the final size
// from the share of the input that has been read.
func (r *reader) enlarge(tree *record.Tree, size int) error {
	if size > format.MaxRecord {
		return r.flow.usage.RecordTooLarge()
	}
	if err := r.memory.LockLarge(r.ctx); err != nil {
		return err
	}
	whole := r.t.End - r.t.Offset
	if r.part != nil {
		whole = int64(len(r.text))
	}
	read := r.scanner.TagEnd() - r.t.Offset
	tree.Reserve(1.05 * min(float64(whole)/float64(read), format.MaxRecord/float64(size)))
	return nil
}

func (r *reader) LineOf(where int64) int64 {
	if where < r.t.Offset || where >= r.t.End {
		return r.view.LineOf(where)
	}
	var err error
	if r.part != nil {
		where = r.sourceOffset(where)
		boundaries := r.document.index.Boundaries(where)
		r.known, err = boundaries.Next(r.ctx)
	} else if r.known.Line == 0 {
		r.known = r.t.Start()
	}
	var ends int64
	if err == nil {
		ends, err = r.input.LineEnds(r.ctx, r.known.Tag, where)
	}
	r.known.Tag = where
	r.known.Line += ends
	r.failure = cmp.Or(r.failure, err)
	return r.known.Line
}

// sourceOffset returns where a place in a part's text is in the input.
func (r *reader) sourceOffset(where int64) int64 {
	inShell := where - r.t.Offset
	if where >= r.own.To {
		inShell = r.shell.Before(r.part.End) + where - r.own.To
	} else if where >= r.own.From {
		return r.part.Offset + where - r.own.From
	}
	for _, gap := range r.shell.Gaps {
		if inShell < gap.To-gap.From {
			return gap.From + inShell
		}
		inShell -= gap.To - gap.From
	}
	return r.t.Offset
}

// PlainlyValid needs no scan if there is no schema, and the key's name stands on only one element, which holds only
// text. A read that fails here fails again in the scan.
func (r *reader) PlainlyValid(ctx context.Context, t *split.Transaction, key *path.Path) bool {
	if r.validator != nil || len(key.Steps) == 0 || t.End-t.Offset > format.WindowBytes || r.document.dtd != nil {
		return false
	}
	last := &key.Steps[len(key.Steps)-1]
	if last.Local == (record.Symbol{}) {
		return false
	}
	text, err := r.input.From(ctx, split.Range{From: t.Offset, To: t.End})
	if err != nil {
		return false
	}
	text = text[:t.End-t.Offset]
	name := []byte(last.Local.Value())
	_, rest, _ := bytes.Cut(text, name)
	inside, rest, isClosed := bytes.Cut(rest, name)
	if last.Attribute || !isClosed {
		return !isClosed
	}
	return bytes.Count(inside, []byte("<")) == 1 && bytes.Contains(inside, []byte("</")) && !bytes.Contains(rest, name)
}
