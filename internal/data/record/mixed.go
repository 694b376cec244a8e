package record

import (
	"bytes"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"
)

// An element with children is either one text with markup in it, or a record of several values that may have some
// stray text beside them. This file tells the two apart.

// ErrRunTogether reads well after the string value of an element that holds several values.
var ErrRunTogether = errors.New("is several values run together; name one of the element's children")

// IsBlank reports whether text is empty or only white space.
func IsBlank(text []byte) bool {
	for _, c := range text {
		if c > ' ' {
			return false
		}
	}
	return true
}

// IsIndentation reports whether text is only white space that breaks a line.
func IsIndentation(text []byte) bool { return IsBlank(text) && bytes.IndexByte(text, '\n') >= 0 }

// HasOwnText reports whether more than white space stands directly in an element.
func (t *Tree) HasOwnText(id ID) bool {
	for content := t.Content(id); ; {
		text, child := content.Next()
		if !IsBlank(text) {
			return true
		}
		if child == None {
			return false
		}
	}
}

// HoldsSeveralValues reports whether a node's text would run separate values together, as that of
// <Amt>EUR<Net>1</Net><Vat>2</Vat></Amt> would. A number is never put together, so asNumber allows only one piece.
func (t *Tree) HoldsSeveralValues(id ID, asNumber bool) bool {
	if t.Nodes[id].First == None {
		return false
	}
	if asNumber {
		return t.countPieces(id) > 1
	}
	return t.profile(id).runsTogether
}

// IsProse reports whether an element is a sentence that would lose its order if its children were taken out of it.
func (t *Tree) IsProse(id ID) bool {
	s := t.profile(id)
	isLaidOut := s.childrenOnOwnLines >= max(2, s.children-1) // stray text may stand before one
	return s.hasWords && (s.ownPieces > 1 || s.textInsideList) && !s.runsTogether && !isLaidOut
}

func (t *Tree) countPieces(id ID) (pieces int) {
	for content := t.Content(id); ; {
		text, child := content.Next()
		if !isSpace(text) {
			pieces++
		}
		if child == None {
			return pieces
		}
		pieces += t.countPieces(child)
	}
}

// contentProfile is what a walk over an element's content finds. Only children with text count.
type contentProfile struct {
	ownPieces, children, childrenOnOwnLines int
	hasWords, textInsideList, runsTogether  bool
}

func (t *Tree) profile(id ID) (s contentProfile) {
	piecesInAll := t.countOwnPieces(id)
	previous := None // the latest child, until words follow it
	listed := None   // the latest child
	var gap []byte   // the latest white space after previous
	parted := false  // an empty element, such as a line break, has come since the latest text
	for content := t.Content(id); ; {
		text, child := content.Next()
		if !isSpace(text) {
			if previous != None && len(gap) == 0 && !parted && t.fuses(previous, firstRune(text), lastRune(t.String(previous)), s.ownPieces > 0) {
				s.runsTogether = true
			}
			s.ownPieces++
			s.hasWords = s.hasWords || bytes.ContainsFunc(text, isWordCharacter)
			s.textInsideList = s.textInsideList || listed != None && child != None && t.Nodes[listed].Local == t.Nodes[child].Local
			previous = None
		} else if len(text) > 0 {
			gap = text
		}
		if child == None {
			return s
		}
		inner := t.String(child)
		if isSpace(inner) {
			parted = true
			continue
		}
		s.children++
		if breaksLine(text[len(bytes.TrimRightFunc(text, unicode.IsSpace)):]) {
			s.childrenOnOwnLines++
		}
		inSentence := s.ownPieces > 0 && s.ownPieces < piecesInAll
		switch {
		case t.HoldsSeveralValues(child, false):
			s.runsTogether = true
		case previous == None:
			s.runsTogether = s.runsTogether || len(text) > 0 && t.fuses(child, lastRune(text), firstRune(inner), inSentence)
		case len(gap) > 0 && !breaksLine(gap): // spaces on one line part words
		case piecesInAll == 0 || !t.isMarkupPair(previous, child, inSentence, len(gap) > 0 || parted):
			s.runsTogether = true
		}
		previous = child
		listed = child
		gap = nil
		parted = false
	}
}

func (t *Tree) countOwnPieces(id ID) (pieces int) {
	for content := t.Content(id); ; {
		text, child := content.Next()
		if !isSpace(text) {
			pieces++
		}
		if child == None {
			return pieces
		}
	}
}

// fuses reports whether a child and the text that touches it are two values. own and inner are the characters that meet.
func (t *Tree) fuses(child ID, own, inner rune, inSentence bool) bool {
	switch {
	case !isWordCharacter(own) || unicode.IsSpace(inner):
		return false
	case unicode.IsDigit(own) && unicode.IsDigit(inner):
		return true
	case inSentence || t.isStyle(child) || unicode.In(own, unspacedScripts...):
		return false
	}
	return isWordCharacter(inner) || unicode.IsDigit(own)
}

// isMarkupPair reports whether two children with no words between them belong to the text around them.
func (t *Tree) isMarkupPair(first, second ID, inSentence, parted bool) bool {
	last := lastRune(t.String(first))
	next := firstRune(t.String(second))
	if t.isStyle(first) && t.isStyle(second) {
		return parted || !unicode.IsDigit(last) || !unicode.IsDigit(next)
	}
	return inSentence && (parted || !isWordCharacter(last) || !isWordCharacter(next) || unicode.In(last, unspacedScripts...))
}

// styles are HTML's elements that only change how letters look, and so may stand inside a word, as in m<sup>2</sup>.
var styles = []string{"b", "i", "u", "em", "strong", "span", "sub", "sup"}

func (t *Tree) isStyle(id ID) bool { return slices.Contains(styles, Spelling(t.Nodes[id].Name)) }

// unspacedScripts are written without spaces between words.
var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// isSpace is IsBlank for all of Unicode, as indentation that was pasted may be of no-break spaces.
func isSpace(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func breaksLine(text []byte) bool { return bytes.IndexByte(text, '\n') >= 0 }

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func firstRune(text []byte) rune {
	r, _ := utf8.DecodeRune(text)
	return r
}

func lastRune(text []byte) rune {
	r, _ := utf8.DecodeLastRune(text)
	return r
}
