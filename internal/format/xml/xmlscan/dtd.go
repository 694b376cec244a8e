package xmlscan

import (
	"slices"
	"strconv"
)

// DTD is what the internal subset of a DOCTYPE changes about the rest of the document.
type DTD struct {
	Entities   map[string]Entity     `json:"entities,omitempty"`
	Attributes map[string][]AttrDecl `json:"attributes,omitempty"` // by the element's name as spelt
	Unread     string                `json:"unread,omitempty"`     // names external declarations, for messages
}

// Entity is a declared entity.
type Entity struct {
	Text     string `json:"text,omitempty"`
	External bool   `json:"external,omitempty"`
}

// AttrDecl is an attribute's declaration that has an effect.
type AttrDecl struct {
	Name    string  `json:"name"`
	Tokens  bool    `json:"tokens,omitempty"` // its type is not CDATA, so its spaces collapse
	Default *string `json:"default,omitempty"`
}

func (d *DTD) entity(name []byte) (Entity, bool) {
	if d == nil {
		return Entity{}, false
	}
	entity, ok := d.Entities[string(name)]
	return entity, ok
}

func (s *Scanner) setDTD(d *DTD) {
	s.dtd = d
	if d != nil && len(d.Attributes) > 0 {
		s.todo |= applyAttlists
	}
}

// subset parses declarations.
type subset struct {
	s          *Scanner
	dtd        *DTD
	parameters map[string]Entity
	declared   map[[2]string]bool // element and attribute: the first declaration counts
	// overridden is set after external declarations, which would win over any later one for the same entity.
	overridden bool
}

// doctype reads what follows '<!DOCTYPE'.
func (s *Scanner) doctype(outer *cursor) {
	c := new(cursor) // a copy, so that the cursor of every other token can stay on the stack
	*c = *outer
	s.dtd = &DTD{Entities: map[string]Entity{}, Attributes: map[string][]AttrDecl{}}
	p := subset{s: s, dtd: s.dtd, parameters: map[string]Entity{}, declared: map[[2]string]bool{}}
	c.needSpace("after DOCTYPE")
	c.name("the root element's name")
	if c.space() && c.peek() != '[' && c.peek() != '>' {
		p.dtd.Unread = "the external DTD " + strconv.Quote(string(c.externalID(false)))
		c.space()
	}
	if c.eat("[") {
		p.declarations(c)
		c.expect("]", "or a declaration in the DOCTYPE")
		c.space()
	}
	c.expect(">", "to close the DOCTYPE")
	s.dtd = nil
	if c.ok() && !c.short {
		s.setDTD(p.dtd)
	}
	*outer = *c
}

// externalID reads SYSTEM or PUBLIC with their literals, and returns the system literal.
func (c *cursor) externalID(notation bool) []byte {
	if c.eat("PUBLIC") {
		c.needSpace("after PUBLIC")
		start := c.i
		if slices.ContainsFunc(c.until(c.quote()), func(b byte) bool { return class[b]&publicID == 0 }) {
			c.failAt(start, "the public identifier has a character that is not allowed there")
		}
		spaced := c.space()
		if notation && c.peek() == '>' {
			return nil
		} else if !spaced {
			c.unexpected("white space and a system identifier")
		}
	} else {
		c.expect("SYSTEM", "or 'PUBLIC'")
		c.needSpace("after SYSTEM")
	}
	return c.until(c.quote())
}

// declarations reads as long as declarations follow.
func (p *subset) declarations(c *cursor) {
	for {
		c.space()
		switch {
		case c.peek() == '%':
			p.parameterReference(c)
			continue
		case c.eat("<!--"):
			c.comment()
			continue
		case c.eat("<?"):
			c.instruction(false, false)
			continue
		case c.eat("<!ELEMENT"):
			c.elementDecl()
		case c.eat("<!ATTLIST"):
			p.attlistDecl(c)
		case c.eat("<!ENTITY"):
			p.entityDecl(c)
		case c.eat("<!NOTATION"):
			c.needSpace("after NOTATION")
			c.plainName("a notation's name")
			c.needSpace("after the notation's name")
			c.externalID(true)
		default:
			return
		}
		c.space()
		c.expect(">", "to close the declaration")
	}
}

func (p *subset) parameterReference(c *cursor) {
	start := c.i
	name := c.entityReference()
	entity, ok := p.parameters[string(name)]
	if !ok || entity.External {
		p.dtd.Unread = "the external declarations %" + string(name) + ";"
		p.overridden = true
	} else if inner, ok := p.s.enterEntity(c, start, entity); ok {
		p.declarations(&inner)
		if inner.more() {
			inner.unexpected("a declaration")
		}
		p.s.leaveEntity(c, start, &inner)
	}
}

func (p *subset) entityDecl(c *cursor) {
	c.needSpace("after ENTITY")
	table := p.dtd.Entities
	parameter := c.eat("%")
	if parameter {
		table = p.parameters
		c.needSpace("after '%'")
	}
	name := c.plainName("an entity's name")
	c.needSpace("after the entity's name")
	var entity Entity
	quote := c.peek()
	if quote == '"' || quote == '\'' {
		entity.Text = string(c.entityValue())
	} else {
		entity.External = true
		c.externalID(false)
		if c.space() && !parameter && c.eat("NDATA") {
			c.needSpace("after NDATA")
			c.name("a notation's name")
		}
	}
	_, declared := table[string(name)]
	if !declared && !p.overridden {
		table[string(name)] = entity
	}
}

// entityValue reads a quoted value, expanding character references and keeping the others for later.
func (c *cursor) entityValue() (out []byte) {
	for quote := c.quote(); c.ok() && !c.eat(quote); {
		start := c.i
		switch {
		case !c.more():
			c.unexpected("a closing quote")
		case c.peek() == '%':
			c.fail("'%%' is not allowed in an entity's value in the internal subset: write &#37;")
		case c.eat("&#"):
			out = c.charReference(out)
		case c.peek() == '&':
			c.entityReference()
			out = append(out, c.b[start:c.i]...)
		default:
			out = c.literalChar(out)
		}
	}
	return out
}

func (p *subset) attlistDecl(c *cursor) {
	c.needSpace("after ATTLIST")
	element := string(c.name("an element's name"))
	for c.space() && c.peek() != '>' {
		d := AttrDecl{Name: string(c.name("an attribute's name"))}
		c.needSpace("after the attribute's name")
		d.Tokens = c.attrType() != "CDATA"
		c.needSpace("after the attribute's type")
		if !c.eat("#REQUIRED") && !c.eat("#IMPLIED") {
			if c.eat("#FIXED") {
				c.needSpace("after #FIXED")
			}
			value := p.s.attrValue(c, nil, c.quote()[0])
			if d.Tokens {
				value = collapseSpaces(value)
			}
			d.Default = new(string(value))
		}
		key := [2]string{element, d.Name}
		if !p.declared[key] && (d.Tokens || d.Default != nil) {
			p.dtd.Attributes[element] = append(p.dtd.Attributes[element], d)
		}
		p.declared[key] = true
	}
}

// attrType reads an attribute's type and returns its keyword, if it has one.
func (c *cursor) attrType() string {
	start := c.i
	keyword := ""
	if c.peek() != '(' {
		keyword = string(c.name("an attribute's type"))
	}
	switch keyword {
	case "CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS":
		return keyword
	case "NOTATION":
		c.needSpace("after NOTATION")
	case "":
	default:
		c.failAt(start, "%s is not an attribute type", keyword)
	}
	c.expect("(", "to open the list of values")
	for more := true; more; more = c.eat("|") {
		c.space()
		if keyword == "" {
			c.nameToken("a value")
		} else {
			c.name("a notation's name")
		}
		c.space()
	}
	c.expect(")", "to close the list of values")
	return keyword
}

func (c *cursor) elementDecl() {
	c.needSpace("after ELEMENT")
	c.name("an element's name")
	c.needSpace("after the element's name")
	if c.eat("EMPTY") || c.eat("ANY") {
		return
	}
	c.expect("(", "or EMPTY or ANY")
	c.space()
	if !c.eat("#PCDATA") {
		c.contentGroup(1)
		return
	}
	mixed := false
	for c.space(); c.eat("|"); c.space() {
		c.space()
		c.name("an element's name")
		mixed = true
	}
	c.expect(")", "to close the content model")
	if !c.eat("*") && mixed {
		c.unexpected("'*' after mixed content")
	}
}

// contentGroup reads a choice or sequence after its '('.
func (c *cursor) contentGroup(depth int) {
	if depth > MaxDepth {
		c.fail("a content model is nested deeper than the limit of %d", MaxDepth)
	}
	for separator := ""; ; {
		c.space()
		if c.eat("(") {
			c.contentGroup(depth + 1)
		} else {
			c.name("an element's name")
			c.occurrence()
		}
		c.space()
		if separator == "" {
			separator = ","
			if c.peek() == '|' {
				separator = "|"
			}
		}
		if !c.eat(separator) {
			break
		}
	}
	c.expect(")", "to close the content model")
	c.occurrence()
}

func (c *cursor) occurrence() { _ = c.eat("?") || c.eat("*") || c.eat("+") }
