package xmlscan

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// maxLearningScope bounds the open elements and bindings around a form, since looking ahead begins with a copy of them.
const maxLearningScope = 128

// learner adds to a form the pieces that a scanner has ahead of it.
type learner struct {
	form  *form
	names *nameCache
	ahead *Scanner
	path  []*Name
	// The piece in hand follows a junction, and begins at the index from in the buffer of ahead.
	after *Junction
	from  int
	steps []Step
}

// learn reads the rest of the open element. It stops early where that is not well-formed, is not in b, declares a
// namespace or is past a limit. The pieces up to there are right all the same.
func (s *Scanner) learn(f *form, b []byte) {
	if len(s.open)+len(s.scope) > maxLearningScope || f.pieces == maxPieces {
		return
	}
	s.names.trim()
	clear(s.matches[:cap(s.matches)]) // They may hold on to forms that have been forgotten.
	l := learner{form: f, names: &s.names, ahead: s.aheadIn(b), after: &f.start}
	for l.after != nil {
		l.tag()
	}
}

// tag takes the next tag, and the text before it.
func (l *learner) tag() {
	s := l.ahead
	textStart := s.pos
	kind := s.Next()
	if kind == EOF || len(s.Bindings) > 0 || len(l.path) == maxFormDepth {
		l.after = nil
		return
	}
	if !s.Blank() {
		l.endPiece(&Piece{stop: '<', Next: l.junction("")}, textStart, s.tag)
	} else if len(s.Text) > 0 {
		l.steps = append(l.steps, Step{Kind: BlankText, Path: l.path, Text: bytes.Clone(s.Text)})
	}
	switch {
	case kind == StartElement:
		l.startTag()
	case len(l.path) > 0:
		l.steps = append(l.steps, Step{Kind: Closes, Path: l.path})
		l.path = l.path[:len(l.path)-1]
	default:
		l.endPiece(&Piece{endTag: s.pos - s.tag}, s.pos, s.pos)
	}
}

// startTag takes the current tag, which is well-formed, so that each pair of quotes holds the next attribute's value.
func (l *learner) startTag() {
	s := l.ahead
	at := s.tag
	l.path = append(slices.Clip(l.path), s.Name)
	l.steps = append(l.steps, Step{Kind: Opens, Path: l.path, Offset: int64(at - l.from)})
	l.needNamespace(s.Name)
	attributes := ""
	for _, a := range s.Attrs {
		if l.after == nil {
			return
		}
		if a.Name.Prefix != "" {
			l.needNamespace(a.Name)
		}
		start := at + bytes.IndexAny(s.buf[at:], `"'`) + 1
		quote := s.buf[start-1]
		end := start + bytes.IndexByte(s.buf[start:], quote)
		attributes += " " + a.Name.Raw + string(rune(quote))
		l.endPiece(&Piece{Attr: a.Name, stop: quote, Next: l.junction(attributes)}, start, end)
		at = end + 1
	}
}

func (l *learner) needNamespace(name *Name) {
	needed := formNamespace{l.names.prefix(bytesOf(name.Prefix)), name.Space}
	if !slices.Contains(l.form.namespaces, needed) {
		l.form.namespaces = append(l.form.namespaces, needed)
	}
}

// junction returns the one that follows a value in the open element, after the given attributes of its start tag.
func (l *learner) junction(attributes string) *Junction {
	var key strings.Builder
	for _, name := range l.path {
		key.WriteByte('/')
		key.WriteString(name.Raw)
	}
	key.WriteString(attributes)
	j := l.form.junctions[key.String()]
	if j == nil {
		j = new(Junction)
		l.form.junctions[key.String()] = j
		l.names.size += entryBytes + key.Len()
	}
	return j
}

// endPiece ends the piece in hand before the value that stands from start to end, and begins the next.
func (l *learner) endPiece(p *Piece, start, end int) {
	at := l.after
	if at == nil {
		return
	}
	markup := l.ahead.buf[l.from:start]
	isKnown := slices.ContainsFunc(at.choices, func(known *Piece) bool { return known.markup == string(markup) })
	if !isKnown {
		if len(at.choices) == maxChoices || l.form.pieces == maxPieces {
			l.after = nil
			return
		}
		p.markup = string(markup)
		if len(markup) >= wordSize {
			p.lastWord = binary.LittleEndian.Uint64(markup[len(markup)-wordSize:])
		}
		l.add(p)
	}
	l.after = p.Next
	l.from = end
	l.steps = l.steps[:0]
}

func (l *learner) add(p *Piece) {
	at := l.after
	p.ID = l.names.pieces
	p.Generation = l.names.generation
	p.Choice = len(at.choices)
	p.Steps = slices.Clone(l.steps)
	p.Path = l.path
	at.choices = append(at.choices, p)
	slices.SortStableFunc(at.choices, func(a, b *Piece) int { return len(b.markup) - len(a.markup) })
	l.form.pieces++
	l.names.pieces++
	l.names.size += len(p.markup) + (1+len(p.Steps))*entryBytes
}
