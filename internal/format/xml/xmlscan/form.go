package xmlscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Programs write most documents, so the same markup comes again and again with other values in it. A scanner learns the
// markup between one value and the next as a piece, and which pieces have followed each other in some element as that
// element's form. Optional and repeated elements are only forks and loops in a form. What is byte for byte a known piece
// is well-formed without a further look, so only the values have to be scanned, and a caller can keep what it has found
// out about each piece.

const (
	// A form is matched within this many bytes, and reaches at most this far down.
	maxFormBytes = 16 << 10
	maxFormDepth = 32
	// A form has at most maxPieces, of which at most maxChoices can follow one value.
	maxPieces  = 256
	maxChoices = 16
	wordSize   = 8

	// A place earns a point for each match, and loses some for each miss. Without points it rests, each time for longer.
	// So markup that does not repeat costs next to nothing.
	fullCredit  = 48
	missCost    = 4
	firstRest   = 32
	longestRest = 1 << 16
)

// Piece is fixed markup, which a value follows unless it ends the form. Any attribute's value is such a value, and so
// is any text that is not blank. Its fields are read-only, and never change.
type Piece struct {
	// ID is a small number by which to keep notes on the piece. A later piece may get it again.
	ID int
	// Generation rises whenever the scanner forgets its forms. A piece holds on to the rest of its form, so a caller
	// must let go of the pieces that it has when it meets one of a later generation.
	Generation int
	// Choice is its number among the pieces that can stand in its place.
	Choice int
	// Steps are what the markup holds, apart from the end tag that ends the form.
	Steps []Step
	// Path leads down from the form's element to the one that has the value.
	Path []*Name
	// Attr is the attribute that has the value, or nil for a text.
	Attr *Name
	// Next is nil if the piece ends the form.
	Next *Junction

	markup string
	// lastWord is the end of a markup that is long enough. It tells nearly all choices apart.
	lastWord uint64
	// stop ends the value. It is '<' or a quote.
	stop byte
	// endTag is the length of the tag that ends the form.
	endTag int
}

// Step is a tag or a blank text in a piece. A start tag belongs to the piece that has its name.
type Step struct {
	Kind StepKind
	// Path leads down from the form's element to the one that starts, ends or has the text.
	Path []*Name
	// Offset is that of a start tag, from the beginning of the piece.
	Offset int64
	Text   []byte
}

// StepKind says what a step is.
type StepKind uint8

// The kinds of step. An empty-element tag gives both Opens and Closes.
const (
	Opens StepKind = iota
	Closes
	BlankText
)

// Junction stands for all values of a form after which the same markup is well-formed. They have the same open
// elements, and in a start tag the same attributes so far.
type Junction struct {
	// choices has the longest markup first, since a shorter one may be its beginning.
	choices []*Piece
}

// Match is a piece where it stands in the document, with the value after it.
type Match struct {
	*Piece
	Offset int64
	Value  []byte
}

// FollowsText reports whether the value before a match is an element's text, and not an attribute's.
func FollowsText(matches []Match, i int) bool { return i > 0 && matches[i-1].Attr == nil }

// form is the pieces that have led from some tag to the end of the element that is open there.
type form struct {
	start     Junction
	junctions map[string]*Junction
	pieces    int
	// The pieces hold only in an element with this spelling, and where the prefixes have these namespaces.
	closes     *spelling
	namespaces []formNamespace
}

type formNamespace struct {
	prefix *prefix
	uri    Symbol
}

// formPlace is the form that follows some tag, and how well it has served.
type formPlace struct {
	form   *form
	credit int
	// visits counts up to the end of a rest, which lasts for firstRest and extraRest.
	visits, extraRest int
}

// MatchForm returns the pieces that make up all from the current tag to the end of the open element, or nil. That end
// must come by the offset limit. The caller may then call Pass, or Decline and go on with Next. The result is valid
// until the next call of Next or MatchForm.
func (s *Scanner) MatchForm(limit int64) []Match {
	place := &s.guess.place
	if place.credit <= 0 && place.visits < firstRest+place.extraRest {
		place.visits++
		return nil
	}
	return s.tryForm(place, limit)
}

func (s *Scanner) tryForm(place *formPlace, limit int64) []Match {
	if s.todo != 0 || s.dtd != nil || limit <= s.TagEnd() || len(s.open) >= MaxDepth-maxFormDepth {
		return nil
	}
	if place.credit <= 0 {
		place.wake()
	}
	b := s.buf[:min(int64(len(s.buf)), int64(s.pos+maxFormBytes), limit-s.base)]
	if !s.fits(place.form) {
		place.form = &form{junctions: map[string]*Junction{}, closes: s.open[len(s.open)-1].spelling}
	} else if s.match(&place.form.start, b) {
		place.credit = min(place.credit+1, fullCredit)
		return s.matches
	}
	place.credit -= missCost
	s.learn(place.form, b)
	return nil
}

func (p *formPlace) wake() {
	p.credit = fullCredit
	p.visits = 0
	p.extraRest = min(2*p.extraRest+firstRest, longestRest)
	if p.form != nil && p.form.pieces == maxPieces { // They were not enough, and the document may have moved on to others.
		p.form = nil
	}
}

// fits reports whether a form's markup means here what it meant where it was learnt.
func (s *Scanner) fits(f *form) bool {
	if f == nil || f.closes != s.open[len(s.open)-1].spelling {
		return false
	}
	for _, n := range f.namespaces {
		if n.prefix.uri != n.uri {
			return false
		}
	}
	return true
}

// match fills s.matches from b, and reports whether they reach the end of the form.
func (s *Scanner) match(at *Junction, b []byte) bool {
	s.formValues = s.formValues[:0]
	matches := s.matches[:cap(s.matches)]
	for n, i := 0, s.pos; i >= 0; n++ {
		p := at.choose(b[i:])
		if p == nil {
			return false
		}
		if n == len(matches) {
			s.matches = slices.Grow(matches, 1)
			matches = s.matches[:cap(s.matches)]
		}
		m := &matches[n] // It is filled in place, since a copy would have to wait for each of its fields.
		m.Piece = p
		m.Offset = s.base + int64(i)
		at = p.Next
		if at == nil {
			m.Value = nil
			s.matches = matches[:n+1]
			return true
		}
		start := i + len(p.markup)
		stop := p.stop
		// Most values are short and plain ASCII, and are passed here without a call.
		for i = start; i+wordSize <= len(b); i += wordSize {
			odd := oddBytes(binary.LittleEndian.Uint64(b[i:i+wordSize]), uint64(stop)*ones)
			if odd != 0 {
				i += bits.TrailingZeros64(odd) >> 3
				break
			}
		}
		if i < len(b) && b[i] != stop {
			i = plainEnd(b, i, stop, stop == '<')
		}
		if i < len(b) && b[i] == stop {
			m.Value = b[start:i:i]
		} else {
			m.Value, i = s.carefulValue(b, start, stop)
		}
	}
	return false
}

// choose returns the piece that a text begins with, or nil.
func (j *Junction) choose(text []byte) *Piece {
	for _, p := range j.choices {
		size := len(p.markup)
		if size > len(text) || len(j.choices) > 1 && size >= wordSize && binary.LittleEndian.Uint64(text[size-wordSize:]) != p.lastWord {
			continue
		}
		if string(text[:size]) == p.markup {
			return p
		}
	}
	return nil
}

// carefulValue reads a value that does not stand for itself. It also returns the index after it, or -1.
func (s *Scanner) carefulValue(b []byte, start int, stop byte) ([]byte, int) {
	c := cursor{b: b, i: start}
	from := len(s.formValues)
	if stop == '<' {
		s.formValues = s.charData(&c, s.formValues)
	} else {
		s.formValues = s.attrValue(&c, s.formValues, stop)
		c.i-- // The closing quote is markup.
	}
	if !c.ok() {
		return nil, -1
	}
	return s.formValues[from:len(s.formValues):len(s.formValues)], c.i
}

// Pass moves to the end tag of what MatchForm has just returned, as calls of Next would. Text is then empty, since the
// matches have it.
func (s *Scanner) Pass() {
	last := &s.matches[len(s.matches)-1]
	s.pos = int(last.Offset-s.base) + len(last.markup)
	s.tag = s.pos - last.endTag
	s.Text = nil
	s.blank = blank
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	s.pop()
}

// Decline says that what MatchForm has just returned was of no use. A place where that keeps happening rests.
func (s *Scanner) Decline() { s.guess.place.credit -= missCost }

// Ahead returns a scanner that reads what s would next, as far as that is in memory. It is valid until s moves, or
// Ahead or MatchForm is called again.
func (s *Scanner) Ahead() *Scanner { return s.aheadIn(s.buf) }

func (s *Scanner) aheadIn(b []byte) *Scanner {
	if s.ahead == nil {
		s.ahead = new(Scanner)
	}
	s.ahead.ResetBytes(b[s.pos:], s.State())
	return s.ahead
}
