package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// xmlReader scans transactions. It scans a part as one text: the part's own range, inside the rest of the
// transaction's shell, which is all but the lines. Only the own range goes to the validator, which so sees each tag once.
type xmlReader struct {
	*xmlFormat
	root     *shape
	lists    bool // whether copies need to know what is a list
	takeTurn func(context.Context) error

	document *Document
	input    input
	scanner  xmlscan.Scanner
	// scanned is where the window started when the scanner was put on it, or -1.
	scanned int64
	shapes  []*shape

	validator  *xsd.Validator
	validating bool
	inherited  int // problems that came with a mark's state, and are an earlier slice's

	ctx     context.Context // of the latest read, for lineOf
	view    *split.View
	t       *split.Transaction
	known   split.Mark // a place whose line is known
	failure error

	part  *part
	own   split.Range // where the part's own range is in text, which stands at the transaction's offset
	first int64       // and where its first line is
	shell shell
	text  []byte
}

func (x *xmlFormat) newReader(s *session) recordReader {
	r := &xmlReader{xmlFormat: x, root: s.shape, takeTurn: s.takeTurn}
	if x.schema != nil {
		r.validator = xsd.NewValidator(x.schema)
		r.lists = s.copies && slices.ContainsFunc(s.targets, func(t *target) bool { return t.Format.Name != flow.XML })
	}
	return r
}

func (r *xmlReader) open(d *Document, ahead int64) {
	if r.document != d {
		r.document = d
		r.input = input{object: d.source.Input, window: r.input.window[:0]}
		r.scanned = -1
	}
	r.input.ahead = ahead
	r.failure = nil
}

func (r *xmlReader) begin(t *split.Transaction, from split.Mark, validate bool) error {
	r.t = t
	r.shell.gaps = r.shell.gaps[:0]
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

func (r *xmlReader) problems() []problem.Problem {
	if !r.validating {
		return nil
	}
	found := r.validator.Problems()
	return found[min(r.inherited, len(found)):]
}

func (r *xmlReader) validatesSlices(t *split.Transaction) bool {
	return r.schema == nil || !r.schema.NeedsWhole(xsd.DeclID(t.Declaration))
}

func (r *xmlReader) owns(n *record.Node) bool { return n.Where >= r.own.From && n.Where < r.own.To }

func (r *xmlReader) err() error { return r.failure }

func (r *xmlReader) read(ctx context.Context, view *split.View, p *part, build bool) (node record.ID, err error) {
	if !build && !r.validating {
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
	root := r.root
	if !build {
		root = nil
	}
	node, err = r.scan(view.Tree, root)
	if err != nil {
		r.scanned = -1
	} else if build && r.lists {
		r.flagLists(view.Tree, record.Root, nil)
	}
	return node, err
}

func (r *xmlReader) seekTransaction(ctx context.Context) error {
	t := r.t
	whole := split.Range{From: t.Offset, To: t.End}
	r.own = split.Range{To: math.MaxInt64}
	r.first = -1
	if r.scanned == r.input.start && r.scanner.TagEnd() == t.Lead && r.input.holds(whole) {
		return nil // it follows the one before
	}
	state, err := r.view.State(ctx, t)
	r.scanned = -1
	if err != nil {
		return err
	}
	if t.End-t.Offset > windowBytes {
		r.scanner.SetBufferSize(windowBytes)
		r.scanner.Reset(&stream{ctx, &r.input, whole}, state)
		return nil
	}
	text, err := r.input.from(ctx, whole)
	if err == nil {
		r.scanner.ResetBytes(text, state)
		r.scanned = r.input.start
	}
	return err
}

func (r *xmlReader) seekPart(ctx context.Context) error {
	t := r.t
	p := r.part
	r.scanned = -1
	if err := r.shell.ready(ctx, r.document.index, &r.input, t, p); err != nil {
		return err
	}
	if p.end-p.Offset > largeBytes {
		if err := r.takeTurn(ctx); err != nil {
			return err
		}
	}
	state, err := r.view.State(ctx, t)
	if err != nil {
		return err
	}
	own, err := r.input.from(ctx, split.Range{From: p.Offset, To: p.end})
	if err != nil {
		return err
	}
	before := r.shell.text[:r.shell.before(p.Offset)]
	after := r.shell.text[r.shell.before(p.end):]
	r.text = append(append(append(r.text[:0], before...), own[:p.end-p.Offset]...), after...)
	r.own.From = t.Offset + int64(len(before))
	r.own.To = r.own.From + p.end - p.Offset
	r.first = -1
	if p.Part > 1 {
		r.first = r.own.From + p.Tag - p.Offset
		state.Line = p.Line - countLineEnds(r.text[:r.first-t.Offset]) // so that lines are right in the own range
	}
	r.scanner.ResetBytes(r.text, state)
	return nil
}

// scan reads one element, validates it, and adds to the tree what is in its shape, which may be nil.
func (r *xmlReader) scan(tree *record.Tree, root *shape) (record.ID, error) {
	s := &r.scanner
	v := r.validator
	node := record.ID(len(tree.Nodes))
	outside := tree.Size()
	limit := outside + largeBytes
	shapes := r.shapes[:0] // of the open elements that are in the tree
	var in *shape          // that of the innermost
	for depth := 0; ; {
		kind := s.Next()
		validate := r.validating && s.TagEnd() > r.own.From && s.TagEnd() <= r.own.To
		switch kind {
		case xmlscan.StartElement:
			if validate {
				v.Start(s)
			}
			depth++
			if depth > len(shapes)+1 {
				continue
			}
			next := root
			if in != nil && in.whole {
				next = in
				tree.Text(s.Text)
			} else if in != nil {
				next = in.child(s.Name.Local)
			}
			if next == nil {
				continue
			}
			tree.Start(s.Name, s.Attrs, s.TagStart())
			in = next
			shapes = append(shapes, next)
			if len(s.Bindings) > 0 {
				tree.Declare(s.Bindings)
			}
			if s.TagStart() == r.first {
				tree.SetPosition(record.Position{Any: r.part.Position, Local: r.part.Position, Exact: r.part.Position})
			}
		case xmlscan.EndElement:
			if validate {
				v.End(s)
			}
			if depth == len(shapes) {
				if in.whole {
					tree.Text(s.Text)
				}
				tree.Close()
				shapes = shapes[:depth-1]
				if depth > 1 {
					in = shapes[depth-2]
				}
			}
			depth--
		default:
			return record.None, fmt.Errorf("reading transaction %d again: %w", r.t.Number, s.Err())
		}
		if tree.Size() > limit {
			if err := r.enlarge(tree, tree.Size()-outside); err != nil {
				return record.None, err
			}
			limit = outside + MaxRecord
		}
		if depth == 0 {
			r.shapes = shapes
			return node, nil
		}
	}
}

// enlarge makes room for the rest of a record that has grown large, if it may have that.
func (r *xmlReader) enlarge(tree *record.Tree, size int) error {
	if size <= MaxRecord {
		whole := r.t.End - r.t.Offset
		if r.part != nil {
			whole = int64(len(r.text))
		}
		err := r.takeTurn(r.ctx)
		if err == nil {
			tree.Reserve(1.05 * min(float64(whole)/float64(r.scanner.TagEnd()-r.t.Offset), MaxRecord/float64(size)))
		}
		return err
	}
	return r.document.pipeline.recordTooLarge()
}

func (r *xmlReader) lineOf(where int64) int64 {
	if where < r.t.Offset || where >= r.t.End {
		return r.view.LineOf(where)
	}
	var err error
	if r.part != nil {
		where = r.sourceOffset(where)
		marks := r.document.index.Marks(where)
		r.known, err = marks.Next(r.ctx)
	} else if r.known.Line == 0 {
		r.known = r.t.Start()
	}
	var ends int64
	if err == nil {
		ends, err = r.input.lineEnds(r.ctx, r.known.Tag, where)
	}
	r.known.Tag = where
	r.known.Line += ends
	r.failure = cmp.Or(r.failure, err)
	return r.known.Line
}

// sourceOffset returns where a place in a part's text is in the input.
func (r *xmlReader) sourceOffset(where int64) int64 {
	inShell := where - r.t.Offset
	if where >= r.own.To {
		inShell = r.shell.before(r.part.end) + where - r.own.To
	} else if where >= r.own.From {
		return r.part.Offset + where - r.own.From
	}
	for _, gap := range r.shell.gaps {
		if inShell < gap.To-gap.From {
			return gap.From + inShell
		}
		inShell -= gap.To - gap.From
	}
	return r.t.Offset
}
