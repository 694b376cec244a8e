package xmlscan

import "slices"

// Programs write most documents, so the same markup comes again and again with other values in it. A scanner learns such
// markup as a form. What is then byte for byte the same is well-formed without a further look, so that only the values
// have to be scanned, and a caller can keep what it has found out about the markup.

const (
	// A form has at most this many elements, and is matched within this many bytes.
	maxFormElements = 64
	maxFormBytes    = 16 << 10
	// maxForms is the number of forms that are tried at one place.
	maxForms = 3

	// A place earns a point for each match, and loses some for each form that fails and for each that it learns. Without
	// points it rests, each time for longer. So markup that does not repeat costs next to nothing.
	fullCredit   = 32
	learningCost = 4
	firstRest    = 32
	longestRest  = 1 << 16
)

// Form is the markup from some tag to the end of the element that is open there. All attribute values and all texts
// that are not blank are left open, and hold what the latest match found.
type Form struct {
	// Content is what is left of the open element. It has only Children and Text.
	Content FormElement
	// ID is a small number by which to keep notes on the form. A later form may get it again.
	ID int

	closes     *spelling
	namespaces []formNamespace
	pieces     []*piece
	// endTag is the length of the last tag, and end the index after it in the latest match.
	endTag, end int
}

// FormElement is an element of a form. Its fields are read-only, and valid until the scanner's next call of Next or Form.
type FormElement struct {
	Name     *Name
	Attrs    []Attr
	Children []*FormElement
	// Before is the text before the start tag, and Text that before the end tag.
	Before, Text []byte

	piece   *piece
	inPiece int64
}

// TagStart is the offset of the element's start tag.
func (e *FormElement) TagStart() int64 { return e.piece.offset + e.inPiece }

// piece is fixed markup and the value that follows it. The last piece of a form has no value.
type piece struct {
	markup string
	value  *[]byte
	// stop ends the value. It is '<' or a quote.
	stop byte
	// offset is where the markup stood in the latest match.
	offset int64
}

// formNamespace is what a prefix must stand for if a form's names are to be right.
type formNamespace struct {
	prefix *prefix
	uri    Symbol
}

// knownForms are the forms that have followed some tag, with the latest match first.
type knownForms struct {
	forms  []*Form
	credit int
	// visits counts up to the end of a rest, which lasts for firstRest and extraRest.
	visits, extraRest int
}

// Form returns a form that matches all from the current tag to the end of the open element, or nil. That end must come
// by the offset limit. The caller may then call Pass, or Decline and go on with Next.
func (s *Scanner) Form(limit int64) *Form {
	known := &s.guess.known
	if known.credit <= 0 && known.visits < firstRest+known.extraRest {
		known.visits++
		return nil
	}
	return s.findForm(known, limit)
}

func (s *Scanner) findForm(known *knownForms, limit int64) *Form {
	if s.todo != 0 || s.dtd != nil || limit <= s.TagEnd() || len(s.open) >= MaxDepth-maxFormElements {
		return nil
	}
	if known.credit <= 0 {
		known.credit = fullCredit
		known.visits = 0
		known.extraRest = min(2*known.extraRest+firstRest, longestRest)
	}
	b := s.buf[:min(int64(len(s.buf)), int64(s.pos+maxFormBytes), limit-s.base)]
	for i, f := range known.forms {
		if s.match(f, b) {
			known.forms[0], known.forms[i] = f, known.forms[0]
			known.credit = min(known.credit+1, fullCredit)
			return f
		}
		known.credit--
	}
	known.credit -= learningCost
	f := s.learn(b)
	if f != nil {
		known.forms = slices.Insert(known.forms[:min(len(known.forms), maxForms-1)], 0, f)
	}
	return nil
}

// match fills in a form's values from b, and reports whether all the rest is the form's markup.
func (s *Scanner) match(f *Form, b []byte) bool {
	if f.closes != s.open[len(s.open)-1].spelling {
		return false
	}
	for _, n := range f.namespaces {
		if n.prefix.uri != n.uri {
			return false
		}
	}
	s.formValues = s.formValues[:0]
	i := s.pos
	for _, p := range f.pieces {
		start := i + len(p.markup)
		if start > len(b) || string(b[i:start]) != p.markup {
			return false
		}
		p.offset = s.base + int64(i)
		if p.value == nil {
			f.end = start
			break
		}
		i = plainEnd(b, start, p.stop, p.stop == '<')
		if i < len(b) && b[i] == p.stop {
			*p.value = b[start:i:i]
			continue
		}
		i = s.matchCarefully(p, b, start)
		if i < 0 {
			return false
		}
	}
	return true
}

// matchCarefully fills in a value that does not stand for itself. It returns the index after it, or -1.
func (s *Scanner) matchCarefully(p *piece, b []byte, start int) int {
	c := cursor{b: b, i: start}
	from := len(s.formValues)
	if p.stop == '<' {
		s.formValues = s.charData(&c, s.formValues)
	} else {
		s.formValues = s.attrValue(&c, s.formValues, p.stop)
		c.i-- // The closing quote is markup.
	}
	if !c.ok() {
		return -1
	}
	*p.value = slices.Clip(s.formValues[from:])
	return c.i
}

// Pass moves to the end tag of the form that Form has just returned, as calls of Next would.
func (s *Scanner) Pass(f *Form) {
	s.Text = f.Content.Text
	s.blank = maybeBlank
	s.tag = f.end - f.endTag
	s.pos = f.end
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	s.pop()
}

// Decline says that the form which Form has just returned was of no use. A place where that keeps happening rests.
func (s *Scanner) Decline() { s.guess.known.credit -= 2 }

// HasBlankText reports whether the latest match has left a text blank that the form leaves open.
func (f *Form) HasBlankText() bool {
	return slices.ContainsFunc(f.pieces, func(p *piece) bool { return p.stop == '<' && isBlank(*p.value) })
}

// Ahead returns a scanner that reads what s would next, as far as that is in memory. It is valid until s moves, or
// Ahead or Form is called again.
func (s *Scanner) Ahead() *Scanner { return s.aheadIn(s.buf) }

func (s *Scanner) aheadIn(b []byte) *Scanner {
	if s.ahead == nil {
		s.ahead = new(Scanner)
	}
	s.ahead.ResetBytes(b[s.pos:], s.State())
	return s.ahead
}
