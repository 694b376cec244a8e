package reconcile

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// tokens is the part of a jsontext.Decoder that a replyReader needs.
type tokens interface {
	PeekKind() jsontext.Kind
	ReadValue() (jsontext.Value, error)
	SkipValue() error
	// ReadToken is only asked to pass a bracket, or whether there is a token at all.
	ReadToken() (jsontext.Token, error)
}

// checkedJSON gives the tokens of a text that the decoder has found valid. The decoder checks a whole value in a
// fraction of the time that it takes to hand out its tokens, and finding those again needs no further checks.
type checkedJSON struct {
	text []byte
	// at is where the next token begins.
	at int
}

// kindOf has the kind of token that each byte begins. It is 0 for the bytes between tokens.
var kindOf = [256]jsontext.Kind{
	'{': '{', '}': '}', '[': '[', ']': ']', '"': '"', 't': 't', 'f': 'f', 'n': 'n', '-': '0',
	'0': '0', '1': '0', '2': '0', '3': '0', '4': '0', '5': '0', '6': '0', '7': '0', '8': '0', '9': '0',
}

// reset begins a text, and reports whether it is a series of valid values. It uses the decoder to find that out.
func (c *checkedJSON) reset(text []byte, decoder *jsontext.Decoder) bool {
	c.text = text
	c.moveTo(0)
	// The decoder reads a bytes.Buffer in place.
	decoder.Reset(bytes.NewBuffer(text), allowDuplicates)
	for {
		if _, err := decoder.ReadValue(); err != nil {
			return err == io.EOF
		}
	}
}

// moveTo moves to the first token at or after an offset.
func (c *checkedJSON) moveTo(at int) {
	for at < len(c.text) && kindOf[c.text[at]] == 0 {
		at++
	}
	c.at = at
}

func (c *checkedJSON) PeekKind() jsontext.Kind {
	if c.at == len(c.text) {
		return 0
	}
	return kindOf[c.text[c.at]]
}

func (c *checkedJSON) ReadToken() (jsontext.Token, error) {
	if c.at == len(c.text) {
		return jsontext.Token{}, io.EOF
	}
	c.moveTo(c.at + 1)
	return jsontext.Token{}, nil
}

func (c *checkedJSON) SkipValue() error {
	_, err := c.ReadValue()
	return err
}

func (c *checkedJSON) ReadValue() (jsontext.Value, error) {
	start := c.at
	if start == len(c.text) {
		return nil, io.EOF
	}
	var end int
	switch c.text[start] {
	case '"':
		end = endOfString(c.text, start)
	case '{', '[':
		end = endOfBrackets(c.text, start)
	case 't', 'n':
		end = start + len("true")
	case 'f':
		end = start + len("false")
	default:
		end = endOfNumber(c.text, start)
	}
	c.moveTo(end)
	return c.text[start:end], nil
}

func endOfString(text []byte, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func endOfBrackets(text []byte, at int) int {
	for depth := 0; ; at++ {
		switch text[at] {
		case '"':
			at = endOfString(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
}

func endOfNumber(text []byte, at int) int {
	for at < len(text) && (kindOf[text[at]] == '0' || text[at] == '.' || text[at] == '+' || text[at] == 'e' || text[at] == 'E') {
		at++
	}
	return at
}
