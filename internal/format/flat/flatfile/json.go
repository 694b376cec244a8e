package flatfile

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/tranche/internal/data/record"
)

// token is a JSON value. Those inside an object or list follow it.
type token struct {
	key, text           span  // a string's is inside its quotes
	next                int32 // the token after all that is in it
	kind                record.Kind
	keyEscapes, escapes bool
}

type span struct{ from, to int32 }

// pastLimit is the fault of a line with too many values, or too deep ones.
const pastLimit = "limit"

// jsonParser reads one line into tokens. Unlike encoding/json it does not allocate, and it tells where each value is.
type jsonParser struct {
	data   []byte
	at     int
	tokens []token
	// fault says what is wrong at the place where reading stopped. The tokens before that place can still be used.
	fault string
	// joined says that the fault is another object after the first.
	joined bool
	room   []byte

	builder
}

func (j *jsonParser) parse(line []byte) {
	j.data = line
	j.at = 0
	j.tokens = j.tokens[:0]
	j.fault = ""
	j.joined = false
	if hasPrefix(line, "\uFEFF") { // where files were joined
		j.at = len("\uFEFF")
	}
	if j.peek() != '{' {
		j.tokens = append(j.tokens, token{kind: record.Object, next: 1})
		j.expected("an object, as in {\"id\": 1},")
	} else if j.read(token{}, 0) {
		j.peek()
		if j.at < len(line) {
			j.joined = hasPrefix(bytes.TrimLeft(line[j.at:], ", \t"), "{")
			j.expected("the end of the line")
		}
	}
}

func (j *jsonParser) expected(what string) bool {
	j.fault = fmt.Sprintf("%s is expected at character %d", what, utf8.RuneCount(j.data[:j.at])+1)
	if j.at == len(j.data) {
		j.fault = fmt.Sprintf("the line ends where %s is expected", what)
	}
	return false
}

// peek passes white space, and returns the next byte, or 0.
func (j *jsonParser) peek() byte {
	for ; j.at < len(j.data); j.at++ {
		c := j.data[j.at]
		if c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// read reads a value into a token that has its key.
func (j *jsonParser) read(t token, depth int) (ok bool) {
	if len(j.tokens) == MaxValues || depth > MaxDepth {
		j.fault = pastLimit
		return false
	}
	c := j.peek()
	t.text.from = int32(j.at)
	switch c {
	case '{', '[':
		t.kind = record.Object
		if c == '[' {
			t.kind = record.Array
		}
		i := len(j.tokens)
		j.tokens = append(j.tokens, t)
		ok = j.members(c+2, depth+1) // each closing bracket is two on from its opening one
		j.tokens[i].text.to = int32(j.at)
		j.tokens[i].next = int32(len(j.tokens))
		return ok
	case '"':
		t.text, t.escapes, ok = j.string()
	case 't':
		t.kind = record.Boolean
		ok = j.word("true")
	case 'f':
		t.kind = record.Boolean
		ok = j.word("false")
	case 'n':
		t.kind = record.Null
		ok = j.word("null")
	default:
		t.kind = record.Number
		ok = j.number()
	}
	t.next = int32(len(j.tokens) + 1)
	if c != '"' {
		t.text.to = int32(j.at)
	}
	if ok {
		j.tokens = append(j.tokens, t)
	}
	return ok
}

func (j *jsonParser) members(closing byte, depth int) bool {
	j.at++
	if j.peek() == closing {
		j.at++
		return true
	}
	for {
		var t token
		if closing == '}' {
			var ok bool
			if j.peek() != '"' {
				return j.expected("a key in double quotes")
			}
			t.key, t.keyEscapes, ok = j.string()
			if !ok {
				return false
			}
			if j.peek() != ':' {
				return j.expected("a colon")
			}
			j.at++
		}
		if !j.read(t, depth) {
			return false
		}
		c := j.peek()
		if c != ',' && c != closing {
			return j.expected("a comma or " + string(closing))
		}
		j.at++
		if c == closing {
			return true
		}
	}
}

func (j *jsonParser) word(word string) bool {
	if !hasPrefix(j.data[j.at:], word) {
		return j.expected("a value")
	}
	j.at += len(word)
	return true
}

func (j *jsonParser) take(a, b byte) bool {
	found := j.at < len(j.data) && (j.data[j.at] == a || j.data[j.at] == b)
	if found {
		j.at++
	}
	return found
}

func (j *jsonParser) digits() bool {
	from := j.at
	for j.at < len(j.data) && j.data[j.at]-'0' <= 9 {
		j.at++
	}
	return j.at > from
}

func (j *jsonParser) number() bool {
	j.take('-', '-')
	if !j.take('0', '0') && !j.digits() {
		return j.expected("a value")
	}
	if j.take('.', '.') && !j.digits() {
		return j.expected("a digit")
	}
	if j.take('e', 'E') {
		j.take('+', '-')
		return j.digits() || j.expected("a digit")
	}
	return true
}

func (j *jsonParser) string() (s span, escapes, ok bool) {
	data := j.data
	i := j.at + 1
	s.from = int32(i)
	for i < len(data) && data[i] >= ' ' {
		switch data[i] {
		case '"':
			s.to = int32(i)
			j.at = i + 1
			return s, escapes, true
		case '\\':
			_, size := unescape(data[i:])
			j.at = i
			if size == 0 {
				return s, false, j.expected(`the escape of a whole character, such as \n or \u00e9,`)
			}
			i += size
			escapes = true
		default:
			i++
		}
	}
	j.at = i
	return s, false, j.expected("a closing quote")
}

var shortEscapes = [256]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads the escape that text starts with. The size is 0 for a wrong one, and for half a surrogate pair.
func unescape(text []byte) (r rune, size int) {
	if len(text) > 1 && shortEscapes[text[1]] != 0 {
		return shortEscapes[text[1]], 2
	}
	r = codeUnit(text)
	switch {
	case r < 0:
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, 6
	}
	r = utf16.DecodeRune(r, codeUnit(text[6:]))
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func codeUnit(text []byte) rune {
	if len(text) < 6 || !hasPrefix(text, `\u`) {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// decode returns a string's text, which is valid until the next call.
func (j *jsonParser) decode(s span, escapes bool) []byte {
	text := j.data[s.from:s.to]
	if !escapes {
		return text
	}
	j.room = j.room[:0]
	for len(text) > 0 {
		if text[0] != '\\' {
			j.room = append(j.room, text[0])
			text = text[1:]
			continue
		}
		r, size := unescape(text)
		j.room = utf8.AppendRune(j.room, r)
		text = text[size:]
	}
	return j.room
}

func (j *jsonParser) key(i int) []byte { return j.decode(j.tokens[i].key, j.tokens[i].keyEscapes) }

// value is empty for null, an object and a list.
func (j *jsonParser) value(i int) []byte {
	t := &j.tokens[i]
	if t.kind < record.Null {
		return j.decode(t.text, t.escapes)
	}
	return nil
}
