package encode

import "io"

// Splicer writes the chunks of a transaction as its record, with nothing around it. It holds the skeleton and at most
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

	// gathered is the buffer of writeSeveral.
	gathered []byte
}

// Reset makes the splicer, or a zero one, write to w.
func (s *Splicer) Reset(w io.Writer) {
	*s = Splicer{w: w, skeleton: s.skeleton[:0], held: s.held[:0]}
}

// Write takes a transaction's next chunk, in order of section and part.
func (s *Splicer) Write(p Chunk) error {
	kind, r := openChunk(p.Data, nil)
	switch kind {
	case wholeChunk:
		s.write(r.Rest)
	case skeletonChunk:
		s.skeleton = append(s.skeleton[:0], r.Rest...)
	case linesChunk:
		at := r.insertion()
		if r.Err == nil {
			s.lines(p.Section, at, r.Rest)
		}
	}
	if r.Err != nil {
		return r.Err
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

func (s *Splicer) lines(section int, at Insertion, body []byte) {
	if s.member && section == s.section {
		s.beginArray()
		s.punctuate(",")
		s.write(body)
		return
	}
	s.endMember()
	s.advance(at.offset)
	if at.Fills {
		s.punctuate("{")
		s.written += len(`""`)
	}
	s.separate = at.Fit != AsBytes
	if s.separate && s.last != '[' && s.last != '{' {
		s.punctuate(",")
	}
	if at.Fit != AsMember {
		s.write(body)
		return
	}
	s.member = true
	s.array = false
	s.fills = at.Fills
	s.section = section
	s.write(at.Key)
	if at.Several {
		s.beginArray()
		s.write(body)
	} else {
		s.held = append(s.held, body...)
	}
}

func (s *Splicer) beginArray() {
	if !s.array {
		s.punctuate("[")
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
		s.punctuate("]")
	}
	if s.fills {
		s.punctuate("}")
		s.separate = false
	}
	s.member = false
	s.held = s.held[:0]
}

// advance writes the skeleton up to an offset.
func (s *Splicer) advance(to int) {
	if to < s.written || to > len(s.skeleton) {
		s.err = ErrDamaged
	}
	if s.err != nil || to == s.written {
		return
	}
	next := s.skeleton[s.written]
	if s.separate && next != ',' && next != ']' && next != '}' {
		s.punctuate(",")
	}
	s.write(s.skeleton[s.written:to])
	s.written = to
	s.separate = false
}

func (s *Splicer) punctuate(punctuation string) {
	if s.err == nil && punctuation != "" {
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
