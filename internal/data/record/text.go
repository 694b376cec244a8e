package record

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a range of characters, from 0 and without its end.
type Span struct{ From, To int }

// ReadableText is a node's string value, with a line break where only an empty element parts two words, as in
// Main St 1<br/>2nd floor.
func (t *Tree) ReadableText(id ID) []byte {
	if t.Nodes[id].First == None {
		return t.String(id)
	}
	return t.textWithSpans(id, nil)
}

// Prose returns an element's ReadableText, and the span of each element in it.
func (t *Tree) Prose(id ID) ([]byte, map[ID]Span) {
	spans := map[ID]Span{}
	return t.textWithSpans(id, spans), spans
}

func (t *Tree) textWithSpans(id ID, spans map[ID]Span) []byte {
	content := t.Content(id)
	_, child := content.Next()
	if child == None || len(t.String(id)) == 0 && spans == nil {
		return t.String(id)
	}
	w := textWriter{spans: spans}
	w.element(t, id)
	return w.text
}

// AppendOwnText appends the text that stands directly in an element, with a line break where only a child parts two words.
func (t *Tree) AppendOwnText(out []byte, id ID) []byte {
	w := textWriter{text: out}
	for content := t.Content(id); ; {
		text, child := content.Next()
		w.write(text)
		if child == None {
			return w.text
		}
		w.parted = len(w.text) > len(out)
	}
}

// textWriter joins pieces of text, and keeps apart those that an element parts.
type textWriter struct {
	text       []byte
	characters int
	parted     bool
	spans      map[ID]Span
}

func (w *textWriter) element(t *Tree, id ID) {
	for content := t.Content(id); ; {
		text, child := content.Next()
		w.write(text)
		if child == None {
			return
		}
		inner := t.String(child)
		w.part(inner)
		from := w.characters
		w.element(t, child)
		if w.spans != nil {
			w.spans[child] = Span{from, w.characters}
		}
		w.parted = w.parted || len(inner) == 0
	}
}

func (w *textWriter) write(text []byte) {
	w.part(text)
	w.text = append(w.text, text...)
	w.characters += utf8.RuneCount(text)
}

// part writes the line break that may be due before a text.
func (w *textWriter) part(next []byte) {
	if !w.parted || len(next) == 0 {
		return
	}
	w.parted = false
	first := firstRune(next)
	last := lastRune(w.text)
	endsWord := strings.ContainsRune(".,;:!?)", first) && !unicode.IsDigit(firstRune(next[1:]))
	if len(w.text) > 0 && !unicode.IsSpace(last) && !unicode.IsSpace(first) && !endsWord {
		w.text = append(w.text, '\n')
		w.characters++
	}
}

// SameValue reports whether two nodes have one value, apart from the space around it. With asNumber 1.5 is 1.50.
func (t *Tree) SameValue(a, b ID, asNumber bool) bool {
	if bytes.Equal(bytes.TrimSpace(t.String(a)), bytes.TrimSpace(t.String(b))) {
		return true
	}
	if !asNumber {
		return false
	}
	x, errA := t.Decimal(a)
	y, errB := t.Decimal(b)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

// Rival returns the first of some nodes that is not blank and has another value than the first of all, or None.
func (t *Tree) Rival(nodes []ID, asNumber bool) ID {
	for _, id := range nodes {
		if !IsBlank(t.String(id)) && !t.SameValue(nodes[0], id, asNumber) {
			return id
		}
	}
	return None
}
