package xmlscan

import "bytes"

// maxKnownAttrs bounds what each element remembers for the fast path.
const maxKnownAttrs = 64

// writtenAttr is an attribute or namespace declaration before names are resolved.
type writtenAttr struct {
	spelling *spelling
	value    []byte
	at       int
}

// startTag reads what follows '<', leaving the attributes in s.written.
func (s *Scanner) startTag(c *cursor) (token, []byte) {
	name := c.name("an element's name after '<' (in text, write &lt;)")
	s.written = s.written[:0]
	s.values = s.values[:0]
	for c.ok() {
		spaced := c.space()
		switch {
		case c.eat(">"):
			return startTag, name
		case c.eat("/>"):
			return emptyTag, name
		case !spaced:
			c.unexpected("white space, '>' or '/>' in the tag <" + string(name) + ">")
		default:
			at := c.i
			attr := c.name("an attribute's name, '>' or '/>'")
			c.equals()
			start := len(s.values)
			s.values = s.attrValue(c, s.values, c.quote()[0])
			s.addAttr(c, attr, s.values[start:len(s.values):len(s.values)], at)
		}
	}
	return noTag, nil
}

func (s *Scanner) addAttr(c *cursor, name, value []byte, at int) {
	if !c.ok() {
		return
	}
	a := s.names.attribute(name)
	if a == nil {
		c.failAt(at, "the attribute name %s has a misplaced colon", name)
	} else if len(s.written) == MaxAttrs {
		c.failAt(at, "an element has more than the limit of %d attributes", MaxAttrs)
	} else {
		s.written = append(s.written, writtenAttr{a, value, at})
	}
}

// openElement applies the start tag at s.tag.
func (s *Scanner) openElement(c *cursor, name []byte) {
	s.serial++
	for i, a := range s.written {
		if a.spelling.serial == s.serial {
			c.failAt(a.at, "<%s> has the attribute %s twice", name, a.spelling.raw)
		}
		a.spelling.serial = s.serial
		a.spelling.index = i
	}
	if s.todo&applyAttlists != 0 {
		s.applyAttlist(c, s.dtd.Attributes[string(name)])
	}
	scope := len(s.scope)
	for i := range s.written {
		if s.written[i].spelling.declares {
			s.declare(c, &s.written[i])
		}
	}
	e := s.names.element(name)
	switch {
	case s.rootSeen && len(s.open) == 0:
		c.failAt(s.tag, "<%s> follows the root element: %s", name, severalDocuments)
	case len(s.open) >= MaxDepth:
		c.failAt(s.tag, "elements are nested deeper than the limit of %d", MaxDepth)
	case e == nil:
		c.failAt(s.tag, "the element name %s has a misplaced colon", name)
	case !s.names.resolve(e):
		c.failAt(s.tag, "the prefix of <%s> is not declared: add xmlns:%s", name, e.prefixName)
	default:
		s.resolveAttrs(c, e)
		s.guess.learn(e)
		s.push(e, scope)
		s.rootSeen = true
		s.todo &^= outsideRoot
	}
}

// resolveAttrs fills s.Attrs, and teaches them to the fast path.
func (s *Scanner) resolveAttrs(c *cursor, e *spelling) {
	if len(s.written) == len(s.Bindings) {
		return
	}
	e.attrs = e.attrs[:0]
	prefixed := 0
	for _, a := range s.written {
		if a.spelling.declares {
			continue
		}
		if !s.names.resolve(a.spelling) {
			c.failAt(a.at, "the prefix of the attribute %s is not declared: add xmlns:%s", a.spelling.raw, a.spelling.prefixName)
			break
		}
		s.Attrs = append(s.Attrs, Attr{Name: a.spelling.name, Value: a.value})
		if len(e.attrs) < maxKnownAttrs {
			e.attrs = append(e.attrs, knownAttr{a.spelling, a.spelling.name})
		}
		if a.spelling.prefixName != "" {
			prefixed++
		}
	}
	if prefixed > 1 {
		s.checkQNamesDiffer(c)
	}
	if !c.ok() {
		e.attrs = nil
	}
}

// checkQNamesDiffer finds one attribute written with two prefixes.
func (s *Scanner) checkQNamesDiffer(c *cursor) {
	if s.qnames == nil {
		s.qnames = map[QName]struct{}{}
	}
	for i, a := range s.Attrs {
		s.qnames[a.Name.QName] = struct{}{}
		if len(s.qnames) <= i {
			c.failAt(s.tag, "the attribute %s is there twice, under two prefixes of one namespace", a.Name.Raw)
		}
	}
	for _, a := range s.Attrs {
		delete(s.qnames, a.Name.QName)
	}
}

// applyAttlist adds the defaults and the normalisation that the DTD declares for the tag being read.
func (s *Scanner) applyAttlist(c *cursor, declared []AttrDecl) {
	s.charge(c, len(declared))
	for _, d := range declared {
		a := s.names.attribute(bytesOf(d.Name))
		if a != nil && a.serial == s.serial {
			written := &s.written[a.index]
			if d.Tokens {
				written.value = collapseSpaces(written.value)
			}
		} else if d.Default != nil {
			s.charge(c, len(*d.Default))
			s.addAttr(c, bytesOf(d.Name), bytesOf(*d.Default), s.tag)
		}
	}
}

// collapseSpaces trims value and shortens each run of spaces to one, in place.
func collapseSpaces(value []byte) []byte {
	out := value[:0]
	for _, c := range bytes.Trim(value, " ") {
		if c != ' ' || out[len(out)-1] != ' ' {
			out = append(out, c)
		}
	}
	return out
}

// closeElement applies the end tag at s.tag.
func (s *Scanner) closeElement(c *cursor, name []byte) {
	if len(s.open) == 0 {
		c.failAt(s.tag, "</%s> has no start tag", name)
	} else if f := &s.open[len(s.open)-1]; f.name.Raw != string(name) {
		s.countTo(s.tag)
		c.failAt(s.tag, "</%s> does not close <%s>, opened on line %d", name, f.name.Raw, f.line)
	} else {
		s.pop()
	}
}
