package xmlscan

import (
	"bytes"
	"slices"
)

// maxLearningScope bounds the open elements and bindings around a form, since looking ahead begins with a copy of them.
const maxLearningScope = 128

// learner makes a form of what a scanner has ahead of it.
type learner struct {
	form  *Form
	names *nameCache
	ahead *Scanner
	// piece is the one in hand, whose markup begins at the index from in the buffer of ahead.
	piece    *piece
	from     int
	elements int
}

// learn returns the rest of the open element as a form. It returns nil if that is not well-formed, is not all in b, is
// too large, or declares a namespace.
func (s *Scanner) learn(b []byte) *Form {
	if len(s.open)+len(s.scope) > maxLearningScope {
		return nil
	}
	s.names.trim()
	f := &Form{ID: s.names.forms, closes: s.open[len(s.open)-1].spelling}
	l := learner{form: f, names: &s.names, ahead: s.aheadIn(b), piece: new(piece)}
	if !l.content(&f.Content) {
		return nil
	}
	f.endTag = l.ahead.pos - l.ahead.tag
	l.endPiece(l.ahead.pos, l.ahead.pos, nil, 0)
	s.names.forms++
	s.names.size += l.ahead.pos + (l.elements+len(f.pieces))*entryBytes
	return f
}

// content reads up to the end tag of an element, and reports whether that can be part of a form.
func (l *learner) content(parent *FormElement) bool {
	for {
		textStart := l.ahead.pos
		switch l.ahead.Next() {
		case EOF:
			return false
		case EndElement:
			l.text(&parent.Text, textStart)
			return true
		}
		l.elements++
		if l.elements > maxFormElements || len(l.ahead.Bindings) > 0 {
			return false
		}
		e := &FormElement{Name: l.ahead.Name, Attrs: slices.Clone(l.ahead.Attrs)}
		parent.Children = append(parent.Children, e)
		l.text(&e.Before, textStart)
		l.startTag(e)
		if !l.content(e) {
			return false
		}
	}
}

// text takes the text before the current tag. If it is blank, it belongs to the markup.
func (l *learner) text(value *[]byte, start int) {
	if l.ahead.Blank() {
		*value = bytes.Clone(l.ahead.Text)
	} else {
		l.endPiece(start, l.ahead.tag, value, '<')
	}
}

// startTag takes the current tag, which is well-formed, so that each pair of quotes holds the next attribute's value.
func (l *learner) startTag(e *FormElement) {
	b := l.ahead.buf
	at := l.ahead.tag
	e.piece = l.piece
	e.inPiece = int64(at - l.from)
	l.needNamespace(e.Name)
	for i := range e.Attrs {
		if e.Attrs[i].Name.Prefix != "" {
			l.needNamespace(e.Attrs[i].Name)
		}
		start := at + bytes.IndexAny(b[at:], `"'`) + 1
		quote := b[start-1]
		end := start + bytes.IndexByte(b[start:], quote)
		l.endPiece(start, end, &e.Attrs[i].Value, quote)
		at = end + 1
	}
}

func (l *learner) needNamespace(name *Name) {
	needed := formNamespace{l.names.prefix(bytesOf(name.Prefix)), name.Space}
	if !slices.Contains(l.form.namespaces, needed) {
		l.form.namespaces = append(l.form.namespaces, needed)
	}
}

// endPiece ends the piece in hand with the value that stands from start to end, and begins the next.
func (l *learner) endPiece(start, end int, value *[]byte, stop byte) {
	*l.piece = piece{markup: string(l.ahead.buf[l.from:start]), value: value, stop: stop}
	l.form.pieces = append(l.form.pieces, l.piece)
	l.piece = new(piece)
	l.from = end
}
