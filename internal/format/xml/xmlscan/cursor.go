package xmlscan

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// cursor reads one token. Its first fault sticks, and from then on it sees no more input, so parsers need not
// check after each step.
type cursor struct {
	b     []byte
	i     int
	short bool // it looked past the end of b, so more input could change the result
	// replacement is set within an entity's text, whose line ends are already normalised.
	replacement bool
	fault       string
	faultAt     int
}

func (c *cursor) ok() bool { return c.fault == "" }

func (c *cursor) fail(format string, args ...any) { c.failAt(c.i, format, args...) }

func (c *cursor) failAt(i int, format string, args ...any) {
	if c.ok() {
		c.fault = fmt.Sprintf(format, args...)
		c.faultAt = i
	}
}

// more reports whether there is a byte to read.
func (c *cursor) more() bool {
	if c.ok() && c.i >= len(c.b) {
		c.short = true
	}
	return c.ok() && c.i < len(c.b)
}

// peek returns the next byte, or 0.
func (c *cursor) peek() byte {
	if c.more() {
		return c.b[c.i]
	}
	return 0
}

// eat passes over text if it comes next.
func (c *cursor) eat(text string) bool {
	if !c.more() || c.b[c.i] != text[0] {
		return false
	}
	n := min(len(text), len(c.b)-c.i)
	if string(c.b[c.i:c.i+n]) != text[:n] {
		return false
	}
	if n < len(text) {
		c.short = true
		return false
	}
	c.i += n
	return true
}

func (c *cursor) expect(text, where string) {
	if !c.eat(text) {
		c.unexpected("'" + text + "' " + where)
	}
}

// unexpected fails at the next character.
func (c *cursor) unexpected(wanted string) {
	if !c.more() {
		c.fail("expected %s", wanted)
	} else if r, size := c.char(); size > 0 {
		c.fail("expected %s, found %q", wanted, r)
	}
}

// space passes over white space and reports whether there was any.
func (c *cursor) space() bool {
	start := c.i
	for class[c.peek()]&space != 0 {
		c.i++
	}
	return c.i > start
}

func (c *cursor) needSpace(where string) {
	if !c.space() {
		c.unexpected("white space " + where)
	}
}

// char decodes the next character, which must exist. If XML does not allow it, char fails and returns size 0.
func (c *cursor) char() (r rune, size int) {
	r, size = utf8.DecodeRune(c.b[c.i:])
	switch {
	case r == utf8.RuneError && size == 1:
		c.short = c.short || !utf8.FullRune(c.b[c.i:])
		c.fail("the byte 0x%02X is not valid UTF-8: if the file has another encoding, name it in read.encoding", c.b[c.i])
	case !isChar(r):
		c.fail("the character U+%04X is not allowed in XML", r)
	default:
		return r, size
	}
	return 0, 0
}

// name reads a Name.
func (c *cursor) name(wanted string) []byte {
	start := c.i
	name := c.nameToken(wanted)
	r, _ := utf8.DecodeRune(name)
	if !isNameStart(r) {
		c.failAt(start, "expected %s, but a name cannot start with %q", wanted, r)
	}
	return name
}

// plainName reads a name in which Namespaces in XML allows no colon.
func (c *cursor) plainName(wanted string) []byte {
	name := c.name(wanted)
	if bytes.IndexByte(name, ':') >= 0 {
		c.failAt(c.i-len(name), "%s cannot contain a colon: %s", wanted, name)
	}
	return name
}

// nameToken reads an Nmtoken.
func (c *cursor) nameToken(wanted string) []byte {
	start := c.i
	for c.more() {
		i := c.i
		for i < len(c.b) && class[c.b[i]]&namePart != 0 {
			i++
		}
		c.i = i
		if c.peek() < utf8.RuneSelf {
			break
		}
		r, size := c.char()
		if !isNamePart(r) {
			break
		}
		c.i += size
	}
	if c.i == start {
		c.unexpected(wanted)
	} else if c.i-start > MaxName {
		c.failAt(start, "a name is longer than the limit of %d bytes", MaxName)
	}
	return c.b[start:c.i]
}

// until reads characters up to end, and passes over that too.
func (c *cursor) until(end string) []byte {
	start := c.i
	for c.ok() {
		c.i = plainEnd(c.b, c.i, end[0], true)
		if c.eat(end) {
			return c.b[start : c.i-len(end)]
		}
		if !c.more() {
			c.unexpected("'" + end + "'")
			break
		}
		_, size := c.char()
		c.i += size
	}
	return nil
}

// quote reads an opening quote.
func (c *cursor) quote() string {
	if c.eat(`"`) {
		return `"`
	}
	if !c.eat("'") {
		c.unexpected("a value in quotes")
	}
	return "'"
}

// equals reads the = between a name and its value.
func (c *cursor) equals() {
	c.space()
	c.expect("=", "after the attribute's name")
	c.space()
}

// literalChar reads one character and appends it to out, with its line end normalised.
func (c *cursor) literalChar(out []byte) []byte {
	if !c.replacement && c.eat("\r") {
		c.eat("\n")
		return append(out, '\n')
	}
	_, size := c.char()
	c.i += size
	return append(out, c.b[c.i-size:c.i]...)
}
