package xml

import (
	"context"
	"io"
	"slices"

	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/store"
)

// lifter writes elements of the source so that they are well-formed, and mean the same, without their ancestors and
// the DOCTYPE. The zero value is ready. It is not safe for concurrent use.
type lifter struct {
	scanner  xmlscan.Scanner
	sized    bool
	source   rangeReader
	bindings []xmlscan.Binding
	text     []byte
}

// lift writes the element that ranges of the input make up together. The scanner's state is that before the element.
func (l *lifter) lift(out io.Writer, input *store.Window, state xmlscan.State, ranges []split.Range) error {
	s := &l.scanner
	if !l.sized {
		s.SetBufferSize(512) // mostly only the start tag is read
		l.sized = true
	}
	l.source = rangeReader{input: input, rest: ranges}
	s.Reset(&l.source, state)
	if s.Next() == xmlscan.EOF {
		return s.Err()
	}
	l.inherit(state.Open)
	dtd := state.DTD
	if dtd != nil && len(dtd.Entities)+len(dtd.Attributes) > 0 {
		return l.rewrite(out)
	}
	l.text = appendBindings(append(append(l.text[:0], '<'), s.Name.Raw...), l.bindings[len(s.Bindings):])
	if _, err := out.Write(l.text); err != nil {
		return err
	}
	for i, r := range ranges {
		if i == 0 {
			r.From += int64(len("<") + len(s.Name.Raw))
		}
		if err := envelope.CopyRange(out, input, r); err != nil {
			return err
		}
	}
	return nil
}

// inherit lists the element's own declarations, and then those of its ancestors that are still in force.
func (l *lifter) inherit(ancestors []xmlscan.Element) {
	l.bindings = append(l.bindings[:0], l.scanner.Bindings...)
	for _, e := range slices.Backward(ancestors) {
		for _, b := range e.Bindings {
			if !slices.ContainsFunc(l.bindings, func(inner xmlscan.Binding) bool { return inner.Prefix == b.Prefix }) {
				l.bindings = append(l.bindings, b)
			}
		}
	}
}

// rewrite writes the element from its events, in which entities and attribute defaults are spelt out.
func (l *lifter) rewrite(out io.Writer) error {
	s := &l.scanner
	l.text = l.appendStart(l.text[:0], l.bindings)
	for depth := s.Depth(); ; l.text = l.text[:0] {
		kind := s.Next()
		if kind == xmlscan.EOF {
			return s.Err()
		}
		l.text = appendEscaped(l.text, s.Text, false)
		if kind == xmlscan.StartElement {
			l.text = l.appendStart(l.text, s.Bindings)
		} else {
			l.text = append(append(append(l.text, "</"...), s.Name.Raw...), '>')
		}
		if _, err := out.Write(l.text); err != nil {
			return err
		}
		if s.Depth() < depth {
			return nil
		}
	}
}

func (l *lifter) appendStart(out []byte, bindings []xmlscan.Binding) []byte {
	out = appendBindings(append(append(out, '<'), l.scanner.Name.Raw...), bindings)
	for _, a := range l.scanner.Attrs {
		out = appendValue(append(append(out, ' '), a.Name.Raw...), a.Value)
	}
	return append(out, '>')
}

func appendBindings(out []byte, bindings []xmlscan.Binding) []byte {
	for _, b := range bindings {
		out = append(out, " xmlns"...)
		if b.Prefix != "" {
			out = append(append(out, ':'), b.Prefix...)
		}
		out = appendValue(out, []byte(b.URI))
	}
	return out
}

func appendValue(out, value []byte) []byte {
	return append(appendEscaped(append(out, `="`...), value, true), '"')
}

func appendEscaped(out, text []byte, attribute bool) []byte {
	out, _ = appendText(out, text, attribute) // it was read from XML, so XML can hold it
	return out
}

// rangeReader reads ranges of the input one after the other.
type rangeReader struct {
	input *store.Window
	now   split.Range
	rest  []split.Range
}

func (r *rangeReader) Read(p []byte) (int, error) {
	for r.now.From == r.now.To {
		if len(r.rest) == 0 {
			return 0, io.EOF
		}
		r.now = r.rest[0]
		r.rest = r.rest[1:]
	}
	data, err := r.input.Bytes(r.now.From, int(min(r.now.To-r.now.From, int64(len(p)))))
	r.now.From += int64(len(data))
	return copy(p, data), err
}

func (r *reader) Lift(ctx context.Context, w io.Writer, input *store.Window, view *split.View, t *split.Transaction, ranges []split.Range) error {
	state, err := r.document.stateBefore(ctx, view, t)
	if err != nil {
		return err
	}
	return r.lifter.lift(w, input, state, ranges)
}
