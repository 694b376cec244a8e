// Package xmlscan reads UTF-8 XML 1.0 as a stream of start and end tags.
//
// It checks all of well-formedness and of Namespaces in XML, allocates nothing per tag, never fetches anything,
// and can continue after any tag from a small [State]. Time is linear in the input, and memory is bounded by the
// limits below. There is no text event: each tag carries the character data before it. Markup that repeats can be passed
// a whole element at a time: see [Scanner.MatchForm].
package xmlscan

import (
	"bytes"
	"io"
)

// Limits past which a document is refused.
const (
	MaxDepth    = 1024     // open elements
	MaxToken    = 16 << 20 // bytes of one tag, comment or DOCTYPE, or of the text between two tags
	MaxName     = 16 << 10 // bytes of a name or a namespace
	MaxAttrs    = 10_000   // attributes of one element
	MaxBindings = 4096     // namespace declarations in scope

	// Entities and attribute defaults may add MaxExpansion bytes, and MaxExpansionRatio more for each byte read.
	MaxExpansion      = 4 << 20
	MaxExpansionRatio = 20
	MaxEntityDepth    = 32 // entities within entities
)

const defaultBufferSize = 128 << 10

// Kind is what [Scanner.Next] found.
type Kind uint8

// The kinds of event. An empty-element tag gives both StartElement and EndElement.
const (
	StartElement Kind = iota
	EndElement
	EOF // the document has ended, or Err says why it cannot be read
)

// Scanner reads one document at a time. The zero value is ready for Reset or ResetBytes.
// The slices in its fields are read-only, and valid until the next call of Next.
type Scanner struct {
	Name     *Name     // of the element that starts or ends
	Attrs    []Attr    // of a start tag, defaults included
	Bindings []Binding // declared on a start tag
	// Text is all character data since the previous tag: references expanded, CDATA joined, line ends normalised,
	// comments and processing instructions dropped.
	Text []byte

	window
	tag   int // where in buf the current tag starts; it ends at pos
	blank blankness
	todo  todo
	err   error

	open     []frame
	guess    *guess // the start tags that followed the current tag before
	rootSeen bool
	names    nameCache
	scope    []binding

	dtd      *DTD
	expanded int64
	entities [][]byte // references being expanded

	text, values []byte // back Text and Attrs where they differ from the input
	written      []writtenAttr
	serial       uint64 // numbers the carefully read start tags
	qnames       map[QName]struct{}

	matches    []Match
	formValues []byte   // backs the values of a form where they differ from the input
	ahead      *Scanner // see Ahead
}

// frame is an open element.
type frame struct {
	spelling *spelling
	name     *Name
	offset   int64
	line     int64 // 0 until counted
	scope    int   // bindings in scope outside it
}

// todo is what keeps Next off its fast path.
type todo uint8

const (
	closeEmpty todo = 1 << iota // the end event of <a/> is due
	leaveScope                  // the element that just ended declared namespaces
	outsideRoot
	applyAttlists
	stopped
)

type blankness uint8

const (
	blank blankness = iota
	maybeBlank
)

// New returns a scanner for the whole document in r.
func New(r io.Reader) *Scanner {
	s := new(Scanner)
	s.Reset(r, State{})
	return s
}

// Err is nil after a well-formed document, a *SyntaxError, or the reader's own error.
func (s *Scanner) Err() error { return s.err }

// Blank reports whether Text is empty or only white space.
func (s *Scanner) Blank() bool { return s.blank == blank || isBlank(s.Text) }

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

// TagStart is the offset of the current tag's '<'. For the end event of <a/> it equals TagEnd.
func (s *Scanner) TagStart() int64 { return s.base + int64(s.tag) }

// TagEnd is the offset just after the current tag's '>'.
func (s *Scanner) TagEnd() int64 { return s.base + int64(s.pos) }

// Line is the line of TagStart, from 1.
func (s *Scanner) Line() int64 {
	s.countTo(s.tag)
	return s.counted.line
}

// Depth is the number of open elements: 1 after the root's start tag, 0 after its end tag.
func (s *Scanner) Depth() int { return len(s.open) }

// SkipElement reads up to and including the end tag of the innermost open element, checking all that it passes.
func (s *Scanner) SkipElement() error {
	for depth := len(s.open); len(s.open) >= depth; {
		if s.Next() == EOF {
			break
		}
	}
	return s.err
}

// push opens the element whose start tag is the current one.
func (s *Scanner) push(e *spelling, scope int) {
	s.open = append(s.open, frame{spelling: e, name: e.name, offset: s.TagStart(), scope: scope})
	s.Name = e.name
	s.guess = &e.inside
}

// pop closes the innermost element. Its bindings stay until the next event, for a QName in its text.
func (s *Scanner) pop() {
	f := &s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	s.Name = f.name
	s.guess = &f.spelling.after
	if f.scope != len(s.scope) {
		s.todo |= leaveScope
	}
	if len(s.open) == 0 {
		s.todo |= outsideRoot
	}
}

// outerScope is the number of bindings in scope outside the element that just ended.
func (s *Scanner) outerScope() int { return s.open[:len(s.open)+1][len(s.open)].scope }
