package fragments

import (
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// schemaCheck validates the elements that a cut lies in: their attributes, their text, and the sequence of their
// children. What is inside other elements is the same in every order, so it proves nothing. Nil checks nothing.
type schemaCheck struct {
	schema    *xsd.Schema
	validator *xsd.Validator
	children  map[*xsd.Element][]xsd.Child // which the schema works out anew each time
	depth     int                          // open elements that the validator has
	skipped   int                          // open elements that it has not, below those
}

func (c *schemaCheck) reset() {
	if c != nil {
		c.depth = 0
		c.skipped = 0
	}
}

// gap ends the check if children of a checked element are left out.
func (c *schemaCheck) gap() {
	if c != nil && c.skipped == 0 {
		c.depth = 0
	}
}

// start takes a start tag, whose element is the last of names, and reports whether all is valid so far.
func (c *schemaCheck) start(s *xmlscan.Scanner, names []*xmlscan.Name, holdsCut bool) bool {
	switch {
	case c == nil:
		return true
	case len(names) == 1 && !c.allows(names):
		return false
	case c.skipped > 0:
		c.skipped++
	case holdsCut:
		if c.depth == 0 {
			decl, possible := c.declaration(names)
			if decl == nil {
				return possible
			}
			c.validator.Reset(decl.ID())
		}
		c.depth++
		c.validator.Start(s)
	case c.depth > 0:
		c.skipped++
		c.validator.Skip(s)
	default:
		return true
	}
	return len(c.validator.Problems()) == 0
}

// end is start for an end tag.
func (c *schemaCheck) end(s *xmlscan.Scanner) bool {
	if c == nil || c.depth == 0 {
		return true
	}
	if c.skipped > 0 {
		c.skipped--
		return true
	}
	c.depth--
	c.validator.End(s)
	return len(c.validator.Problems()) == 0
}

// allows reports whether elements can be nested as names are.
func (c *schemaCheck) allows(names []*xmlscan.Name) bool {
	if c == nil || len(names) == 0 {
		return true
	}
	_, possible := c.declaration(names)
	return possible
}

// declaration returns the declaration of the last of names, if the names alone settle it, and whether it can have one.
func (c *schemaCheck) declaration(names []*xmlscan.Name) (decl *xsd.Element, possible bool) {
	for _, root := range c.schema.Globals() {
		if root.Name == names[0].QName {
			decl = root
		}
	}
	for _, name := range names[1:] {
		if decl == nil {
			break
		}
		if decl.AnyChild() {
			return nil, true
		}
		children, known := c.children[decl]
		if !known {
			children = decl.Children()
			c.children[decl] = children
		}
		decl = nil
		for _, child := range children {
			if child.Name != name.QName {
				continue
			}
			if decl != nil && decl != child.Element {
				return nil, true
			}
			decl = child.Element
		}
	}
	return decl, decl != nil
}
