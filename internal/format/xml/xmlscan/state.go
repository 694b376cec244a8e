package xmlscan

import (
	"io"
	"slices"
)

// State is all that a scanner needs to continue between two tags. The zero value is the start of a document.
//
// To scan one child of an element, take the state after that element's start tag and set Offset and Line to the
// child's. Stop at the child's end tag: input that ends with elements open is reported as cut off.
type State struct {
	Offset   int64     `json:"offset"`
	Line     int64     `json:"line"`
	Column   int64     `json:"column"`
	Open     []Element `json:"open,omitempty"`     // outermost first
	Empty    bool      `json:"empty,omitempty"`    // the last of Open was written <a/>, and its end event is due
	Closed   bool      `json:"closed,omitempty"`   // the root element has ended
	DTD      *DTD      `json:"dtd,omitempty"`      // shared, and never changed
	Expanded int64     `json:"expanded,omitempty"` // bytes that entities and defaults have added
}

// State returns the state at TagEnd. It stays valid as the scanner goes on.
func (s *Scanner) State() State {
	s.countTo(s.tag)
	end := s.counted
	end.advance(s.buf, s.pos)
	st := State{
		Offset: s.TagEnd(), Line: end.line, Column: end.column,
		Empty: s.todo&closeEmpty != 0, Closed: s.rootSeen && len(s.open) == 0,
		DTD: s.dtd, Expanded: s.expanded,
		Open: slices.Grow([]Element(nil), len(s.open)),
	}
	scope := s.scope
	if s.todo&leaveScope != 0 {
		scope = scope[:s.outerScope()]
	}
	st.Open = st.Open[:len(s.open)]
	for i, f := range slices.Backward(s.open) {
		st.Open[i] = Element{Name: f.name.Raw, Line: f.line}
		for _, b := range scope[f.scope:] {
			st.Open[i].Bindings = append(st.Open[i].Bindings, b.Binding)
		}
		scope = scope[:f.scope]
	}
	return st
}

// Reset continues from st, with r positioned at st.Offset. It keeps the scanner's buffers and known names.
// The scanner reads ahead by a buffer, so give it a limited reader, or use ResetBytes, for a short range.
func (s *Scanner) Reset(r io.Reader, st State) {
	s.window = window{r: r, own: s.own, wantedSize: s.wantedSize}
	s.restore(st)
}

// ResetBytes is Reset for input that is in memory: data starts at st.Offset. It is neither copied nor written to.
func (s *Scanner) ResetBytes(data []byte, st State) {
	s.window = window{buf: data, readErr: io.EOF, own: s.own, wantedSize: s.wantedSize}
	s.restore(st)
}

func (s *Scanner) restore(st State) {
	s.base = st.Offset
	s.counted = position{line: max(st.Line, 1), column: max(st.Column, 1)}
	s.Name = nil
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	s.Text = nil
	s.tag = 0
	s.blank = blank
	s.todo = 0
	s.err = nil
	s.rootSeen = st.Closed || len(st.Open) > 0
	s.expanded = st.Expanded
	s.setDTD(st.DTD)
	s.names.init()
	s.unbind(0)
	s.open = s.open[:0]
	s.guess = &s.names.roots
	for _, el := range st.Open {
		scope := len(s.scope)
		for _, b := range el.Bindings {
			s.bind(s.names.prefix(bytesOf(b.Prefix)), s.names.uri(bytesOf(b.URI)))
		}
		e := s.names.element(bytesOf(el.Name))
		if e == nil || !s.names.resolve(e) {
			s.stop(s.errorAt(0, "the saved state is damaged: it cannot open <"+el.Name+">"))
			return
		}
		s.push(e, scope)
		s.open[len(s.open)-1].line = max(el.Line, 1)
	}
	if len(s.open) == 0 {
		s.todo |= outsideRoot
	} else if st.Empty {
		s.todo |= closeEmpty
	}
}
