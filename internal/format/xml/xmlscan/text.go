package xmlscan

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// charData appends the text up to the next '<' to out.
func (s *Scanner) charData(c *cursor, out []byte) []byte {
	for c.ok() {
		start := c.i
		c.i = plainEnd(c.b, c.i, '<', true)
		out = append(out, c.b[start:c.i]...)
		if !c.more() {
			break
		}
		switch c.b[c.i] {
		case '<':
			return out
		case '&':
			out = s.reference(c, out, false)
		case '>':
			c.failAt(c.i-2, "']]>' is not allowed in text: write ]]&gt;")
		default:
			out = c.literalChar(out)
		}
	}
	return out
}

// attrValue appends the normalised value that ends at quote to out. In an entity's text, quote is 0.
func (s *Scanner) attrValue(c *cursor, out []byte, quote byte) []byte {
	for c.ok() {
		start := c.i
		c.i = plainEnd(c.b, c.i, quote, false)
		out = append(out, c.b[start:c.i]...)
		next := c.peek()
		switch {
		case !c.more():
			if quote != 0 {
				c.unexpected("a closing quote")
			}
			return out
		case next == quote && quote != 0:
			c.i++
			return out
		case next == '<':
			c.fail("'<' is not allowed in an attribute's value: write &lt;, or add a missing quote")
		case next == '&':
			out = s.reference(c, out, true)
		default:
			out = c.literalChar(out)
			if class[next]&space != 0 {
				out[len(out)-1] = ' '
			}
		}
	}
	return out
}

// reference appends what the reference at the cursor stands for to out.
func (s *Scanner) reference(c *cursor, out []byte, inAttr bool) []byte {
	start := c.i
	if c.eat("&#") {
		return c.charReference(out)
	}
	name := c.entityReference()
	char := predefined(name)
	if char != 0 || !c.ok() {
		return append(out, char)
	}
	entity, declared := s.dtd.entity(name)
	switch {
	case !declared && s.dtd != nil && s.dtd.Unread != "":
		c.failAt(start, "the entity &%s; depends on %s, which is never fetched: replace it with its text", name, s.dtd.Unread)
	case !declared:
		c.failAt(start, "the entity &%s; is not declared: write the character itself, or &amp; for a plain '&'", name)
	case entity.External:
		c.failAt(start, "the entity &%s; is external, and is never fetched: replace it with its text", name)
	case strings.Contains(entity.Text, "<"):
		c.failAt(start, "the entity &%s; holds markup, but only entities of plain text are expanded", name)
	default:
		if inner, ok := s.enterEntity(c, start, entity); ok {
			if inAttr {
				out = s.attrValue(&inner, out, 0)
			} else {
				out = s.charData(&inner, out)
			}
			s.leaveEntity(c, start, &inner)
		}
		if len(out) > MaxToken {
			c.failAt(start, "entities expand to more than the limit of %d MiB in one place", MaxToken>>20)
		}
	}
	return out
}

func predefined(name []byte) byte {
	switch string(name) {
	case "amp":
		return '&'
	case "lt":
		return '<'
	case "gt":
		return '>'
	case "quot":
		return '"'
	case "apos":
		return '\''
	}
	return 0
}

// entityReference reads &name; or %name; and returns the name.
func (c *cursor) entityReference() []byte {
	c.i++
	name := c.plainName("an entity's name (for a plain '&', write &amp;)")
	c.expect(";", "to end the reference (for a plain '&', write &amp;)")
	return name
}

// charReference reads what follows '&#' and appends its character to out.
func (c *cursor) charReference(out []byte) []byte {
	start := c.i - len("&#")
	base := 10
	if c.eat("x") {
		base = 16
	}
	digits := c.i
	code := 0
	for ; ; c.i++ {
		digit := strings.IndexByte("0123456789abcdefABCDEF", c.peek())
		if digit >= 16 {
			digit -= 6
		}
		if digit < 0 || digit >= base {
			break
		}
		code = min(code*base+digit, utf8.MaxRune+1)
	}
	if c.i == digits {
		c.unexpected("a digit in the character reference")
	}
	c.expect(";", "to end the character reference")
	if !isChar(rune(code)) {
		c.failAt(start, "%.20s refers to a character that is not allowed in XML", c.b[start:c.i])
	}
	return utf8.AppendRune(out, rune(code))
}

// enterEntity returns a cursor on the text of the entity whose reference c has read from start.
func (s *Scanner) enterEntity(c *cursor, start int, entity Entity) (cursor, bool) {
	reference := c.b[start:c.i]
	if slices.ContainsFunc(s.entities, func(open []byte) bool { return string(open) == string(reference) }) {
		c.failAt(start, "the entity %s refers to itself", reference)
	} else if len(s.entities) == MaxEntityDepth {
		c.failAt(start, "entities are nested deeper than the limit of %d", MaxEntityDepth)
	}
	s.charge(c, len(entity.Text))
	if !c.ok() {
		return cursor{}, false
	}
	s.entities = append(s.entities, reference)
	return cursor{b: bytesOf(entity.Text), replacement: true}, true
}

// leaveEntity reports a fault in an entity's text at the reference in the document.
func (s *Scanner) leaveEntity(c *cursor, start int, inner *cursor) {
	s.entities = s.entities[:len(s.entities)-1]
	if inner.ok() {
		return
	}
	if c.replacement {
		c.fail("%s", inner.fault)
	} else {
		c.failAt(start, "in the entity %s: %s", c.b[start:c.i], inner.fault)
	}
}

// charge counts bytes that the DTD adds to the document.
func (s *Scanner) charge(c *cursor, n int) {
	s.expanded += int64(n)
	if s.expanded > MaxExpansion+MaxExpansionRatio*s.TagEnd() {
		c.fail("entities and attribute defaults expand past the limit of %d MiB plus %d times the text before them",
			MaxExpansion>>20, MaxExpansionRatio)
	}
}
