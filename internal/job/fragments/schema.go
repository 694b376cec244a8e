package fragments

import (
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// schemaCheck validates the elements that a cut lies in: their attributes, their text, and the sequence of their
// children. What is inside other elements is the same in every order, so it proves nothing. A nil schemaCheck accepts
// everything.
type schemaCheck struct {
	schema    *xsd.Schema
	validator *xsd.Validator
	// children caches Element.Children, which is worked out anew on each call.
	children map[*xsd.Element][]xsd.Child
	// depth counts the open elements that the validator is checking.
	depth int
	// skipped counts the open elements inside those, which it is not checking.
	skipped int
}

func (c *schemaCheck) reset() {
	if c != nil {
		c.depth = 0
		c.skipped = 0
	}
}

// gap is called where the outline leaves elements out. If they are children of a checked element, the check must end.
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

// end takes an end tag, and reports whether all is valid so far.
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

// allows reports whether the schema lets elements with these names be nested, outermost first.
func (c *schemaCheck) allows(names []*xmlscan.Name) bool {
	if c == nil || len(names) == 0 {
		return true
	}
	_, possible := c.declaration(names)
	return possible
}

// declaration returns the declaration of the innermost of names, and whether the schema allows that nesting. The
// declaration is nil if the names alone do not settle which one applies.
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
