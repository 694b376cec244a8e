package encode

import "io"

// Splicer writes the pieces of a transaction as its record, with nothing around it. It holds the skeleton and at most
// one line.
type Splicer struct {
	w        io.Writer
	err      error
	last     byte
	skeleton []byte
	written  int  // of the skeleton
	separate bool // JSON lines were just written, so what follows may need a comma

	// A JSON member is open from its first lines to the end of its section. A first single line waits in held, until
	// it is known whether the member is an array.
	member, array, fills bool
	section              int
	held                 []byte
}

// Reset makes the splicer, or a zero one, write to w.
func (s *Splicer) Reset(w io.Writer) {
	*s = Splicer{w: w, skeleton: s.skeleton[:0], held: s.held[:0]}
}

// Write takes a transaction's next piece, in order of section and part.
func (s *Splicer) Write(p Piece) error {
	kind, r := openPiece(p.Data, nil)
	switch kind {
	case wholePiece:
		s.write(r.rest)
	case skeletonPiece:
		s.skeleton = append(s.skeleton[:0], r.rest...)
	case linesPiece:
		if at := r.place(); r.err == nil {
			s.lines(p.Section, at, r.rest)
		}
	}
	if r.err != nil {
		return r.err
	}
	return s.err
}

// End finishes the transaction. Another may follow.
func (s *Splicer) End() error {
	if len(s.skeleton) > 0 {
		s.endMember()
		s.advance(len(s.skeleton))
		s.skeleton = s.skeleton[:0]
		s.written = 0
		s.separate = false
	}
	return s.err
}

func (s *Splicer) lines(section int, at place, body []byte) {
	if s.member && section == s.section {
		s.beginArray()
		s.mark(",")
		s.write(body)
		return
	}
	s.endMember()
	s.advance(at.offset)
	if at.fills {
		s.mark("{")
		s.written += len(`""`)
	}
	s.separate = at.splice != asBytes
	if s.separate && s.last != '[' && s.last != '{' {
		s.mark(",")
	}
	if at.splice != asMember {
		s.write(body)
		return
	}
	s.member = true
	s.array = false
	s.fills = at.fills
	s.section = section
	s.write(at.key)
	if at.several {
		s.beginArray()
		s.write(body)
	} else {
		s.held = append(s.held, body...)
	}
}

func (s *Splicer) beginArray() {
	if !s.array {
		s.mark("[")
		s.write(s.held)
		s.array = true
		s.held = s.held[:0]
	}
}

func (s *Splicer) endMember() {
	if !s.member {
		return
	}
	s.write(s.held)
	if s.array {
		s.mark("]")
	}
	if s.fills {
		s.mark("}")
		s.separate = false
	}
	s.member = false
	s.held = s.held[:0]
}

// advance writes the skeleton up to an offset.
func (s *Splicer) advance(to int) {
	if to < s.written || to > len(s.skeleton) {
		s.err = errDamaged
	}
	if s.err != nil || to == s.written {
		return
	}
	if next := s.skeleton[s.written]; s.separate && next != ',' && next != ']' && next != '}' {
		s.mark(",")
	}
	s.write(s.skeleton[s.written:to])
	s.written = to
	s.separate = false
}

func (s *Splicer) mark(punctuation string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.w, punctuation)
		s.last = punctuation[len(punctuation)-1]
	}
}

func (s *Splicer) write(data []byte) {
	if s.err == nil && len(data) > 0 {
		_, s.err = s.w.Write(data)
		s.last = data[len(data)-1]
	}
}
