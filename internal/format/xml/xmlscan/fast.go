package xmlscan

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// The fast path reads what most of a document is: plain text, then a tag that was seen there before. It reports
// no errors and consumes nothing until it has the whole event; whatever it does not recognise goes to careful.

const (
	ones   = 0x0101010101010101
	highs  = 0x8080808080808080
	spaces = ' ' * ones

	wordsCompared = 3
)

// Next reads up to the next tag.
func (s *Scanner) Next() Kind {
	b := s.buf
	start := s.pos
	if s.todo != 0 || start+2 >= len(b) {
		return s.careful()
	}

	i := start
	blankness := blank
	c := b[i]
	if c != '<' {
		if c == '\r' && b[i+1] == '\n' {
			c = '\n'
			start = i + 1
			i++
		}
		if c == '\n' {
			i = skipIndent(b, i+1)
		}
		if i >= len(b) || b[i] != '<' {
			i = plainEnd(b, i, '<', true)
			blankness = maybeBlank
		}
		if i+2 >= len(b) || b[i] != '<' || i-start > MaxToken {
			return s.careful()
		}
	}

	if b[i+1] == '/' {
		e := s.open[len(s.open)-1].spelling
		end := i + 2 + len(e.raw)
		if end >= len(b) || b[end] != '>' || !e.begins(b[i+2:]) {
			return s.careful()
		}
		s.Text = b[start:i:i]
		s.blank = blankness
		s.tag = i
		s.pos = end + 1
		s.Attrs = s.Attrs[:0]
		s.Bindings = s.Bindings[:0]
		s.pop()
		return EndElement
	}

	name := b[i+1:]
	e := s.guess.first
	if e == nil || len(e.raw) >= len(name) || class[name[len(e.raw)]]&endsName == 0 || !e.begins(name) {
		e = s.secondGuess(name)
		if e == nil {
			return s.careful()
		}
	}
	if e.name.Space != e.prefix.uri || len(s.open) >= MaxDepth {
		return s.careful()
	}
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	end := i + 1 + len(e.raw)
	if b[end] != '>' {
		end = s.knownAttrs(e, b[:min(len(b), i+MaxToken)], end)
		if end < 0 {
			return s.careful()
		}
	}
	s.Text = b[start:i:i]
	s.blank = blankness
	s.tag = i
	s.pos = end + 1
	s.push(e, len(s.scope))
	return StartElement
}

// begins reports whether b starts with the name.
func (e *spelling) begins(b []byte) bool {
	if len(b) < 8*wordsCompared || len(e.raw) > 8*wordsCompared {
		return len(b) >= len(e.raw) && string(b[:len(e.raw)]) == e.raw
	}
	return (binary.LittleEndian.Uint64(b)^e.words[0])&e.masks[0]|
		(binary.LittleEndian.Uint64(b[8:])^e.words[1])&e.masks[1]|
		(binary.LittleEndian.Uint64(b[16:])^e.words[2])&e.masks[2] == 0
}

// secondGuess finds the known element whose name starts b.
func (s *Scanner) secondGuess(b []byte) *spelling {
	e := s.guess.second
	if e != nil && len(e.raw) < len(b) && class[b[len(e.raw)]]&endsName != 0 && e.begins(b) {
		return e
	}
	for i, c := range b {
		if class[c]&endsName != 0 {
			e = s.names.elements[string(b[:i])]
			if e == nil || e.name == nil {
				return nil
			}
			s.guess.learn(e)
			return e
		}
	}
	return nil
}

// knownAttrs reads the rest of a start tag from b[i:] and returns the index of its '>', or -1. It takes only
// attributes that e had before, in that order, so none can be there twice.
func (s *Scanner) knownAttrs(e *spelling, b []byte, i int) int {
	for known := e.attrs; ; known = known[1:] {
		gap := i
		for i < len(b) && class[b[i]]&space != 0 {
			i++
		}
		switch {
		case i+1 >= len(b):
			return -1
		case b[i] == '>':
			return i
		case b[i] == '/' && b[i+1] == '>':
			s.todo |= closeEmpty
			return i + 1
		case i == gap:
			return -1
		}
		for ; len(known) > 0; known = known[1:] {
			a := known[0].spelling
			if i+len(a.raw)+1 < len(b) && b[i+len(a.raw)] == '=' && a.begins(b[i:]) {
				break
			}
		}
		if len(known) == 0 || known[0].name.Space != known[0].spelling.prefix.uri {
			return -1
		}
		i += len(known[0].spelling.raw) + 2
		quote := b[i-1]
		end := plainEnd(b, i, quote, false)
		if quote != '"' && quote != '\'' || end >= len(b) || b[end] != quote {
			return -1
		}
		s.Attrs = append(s.Attrs, Attr{Name: known[0].name, Value: b[i:end:end]})
		i = end + 1
	}
}

// skipIndent returns the index of the first byte from i that is no space, or one near the end of b.
func skipIndent(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:]) ^ spaces
		if w != 0 {
			return i + bits.TrailingZeros64(w)>>3
		}
	}
	return i
}

// oddBytes sets the high bit of the first byte in a word that needs a closer look, and of no byte before it.
func oddBytes(w, stops uint64) uint64 {
	// The third term finds both '<' and '>'.
	return (w | (w - spaces) | (w | 2*ones ^ '>'*ones - ones) | (w ^ '&'*ones - ones) | (w ^ stops - ones)) & highs
}

// plainEnd returns the index of the first byte from i that is not plain: valid characters that stand for
// themselves, other than stop. Tabs and line feeds do so in text, but not in an attribute.
func plainEnd(b []byte, i int, stop byte, text bool) int {
	for stops := uint64(stop) * ones; ; {
		for ; i+8 <= len(b); i += 8 {
			odd := oddBytes(binary.LittleEndian.Uint64(b[i:]), stops)
			if odd != 0 {
				i += bits.TrailingZeros64(odd) >> 3
				break
			}
		}
		if i >= len(b) {
			return i
		}
		c := b[i]
		switch {
		case c == stop || c == '<' || c == '&':
			return i
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(b[i:])
			if size == 1 || !isChar(r) {
				return i
			}
			i += size
		case c == '>' && text && i >= 2 && b[i-1] == ']' && b[i-2] == ']':
			return i
		case c >= ' ' || text && (c == '\n' || c == '\t'):
			i++
		default:
			return i
		}
	}
}
