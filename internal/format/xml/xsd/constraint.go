package xsd

import (
	"slices"
	"strings"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// constraint is an xs:unique, xs:key or xs:keyref.
type constraint struct {
	id       int
	kind     string
	name     string
	selector xpath
	fields   []xpath
	refer    *constraint
}

func (c *constraint) String() string { return c.kind + " " + c.name }

// xpath is the small part of XPath that constraints use.
type xpath struct {
	source string
	routes []route
}

// route is one of the alternatives of an xpath, which | separates. anyDepth means that it begins with .//.
type route struct {
	anyDepth  bool
	steps     []nameTest
	attribute *nameTest
}

// nameTest is one step of a route. A zero Space matches any namespace, and a zero Local any name.
type nameTest xmlscan.QName

func (t nameTest) matches(name xmlscan.QName) bool {
	var wild xmlscan.Symbol
	return (t.Local == wild || t.Local == name.Local) && (t.Space == wild || t.Space == name.Space)
}

// reaches says whether the route's element steps lead through exactly these elements.
func (r *route) reaches(below []frame) bool {
	extra := len(below) - len(r.steps)
	if extra < 0 || extra > 0 && !r.anyDepth {
		return false
	}
	for i, step := range r.steps {
		if !step.matches(below[extra+i].name.QName) {
			return false
		}
	}
	return true
}

func (x *xpath) selectsElement(below []frame) bool {
	return slices.ContainsFunc(x.routes, func(r route) bool { return r.attribute == nil && r.reaches(below) })
}

func (x *xpath) selectsAttribute(below []frame, name xmlscan.QName) bool {
	return slices.ContainsFunc(x.routes, func(r route) bool { return r.attribute != nil && r.attribute.matches(name) && r.reaches(below) })
}

func (l *loader) constraint(n node) *constraint {
	name := n.declaredName(true)
	c := &constraint{id: len(l.constraintsByID), kind: n.tag, name: name.Local.Value(), selector: n.needChild("selector").xpath()}
	for _, field := range n.children() {
		if field.tag == "field" {
			c.fields = append(c.fields, field.xpath())
		}
	}
	if c.fields == nil {
		n.fail("it needs an xs:field")
	}
	if l.constraints[name] != nil {
		n.fail("another identity constraint has that name")
	}
	l.constraintsByID = append(l.constraintsByID, c)
	l.constraints[name] = c
	if n.tag == "keyref" {
		l.keyrefs[c] = n
	}
	return c
}

// linkKeyrefs finds the key that each keyref refers to, once all are known.
func (l *loader) linkKeyrefs() {
	for _, c := range l.constraintsByID {
		if n, ok := l.keyrefs[c]; ok {
			c.refer = l.constraints[n.reference(n.need("refer"))]
			if c.refer == nil || c.refer.kind == "keyref" || len(c.refer.fields) != len(c.fields) {
				n.fail("%q is not an xs:key or xs:unique with as many fields", n.attr("refer"))
			}
		}
	}
}

func (n node) xpath() xpath {
	x := xpath{source: n.need("xpath")}
	for text := range strings.SplitSeq(strings.Join(strings.Fields(x.source), ""), "|") {
		var r route
		text, r.anyDepth = strings.CutPrefix(text, ".//")
		for step := range strings.SplitSeq(strings.ReplaceAll(text, "attribute::", "@"), "/") {
			name, isAttribute := strings.CutPrefix(step, "@")
			switch {
			case r.attribute != nil || isAttribute && n.tag == "selector":
				n.fail("in %q an attribute stands where an element is needed", x.source)
			case isAttribute:
				r.attribute = new(n.nameTest(name))
			case step != ".":
				r.steps = append(r.steps, n.nameTest(strings.TrimPrefix(step, "child::")))
			}
		}
		x.routes = append(x.routes, r)
	}
	return x
}

// nameTest reads one step. As in all XPath 1.0, a name without a prefix is in no namespace.
func (n node) nameTest(step string) (test nameTest) {
	if step == "*" {
		return test
	}
	space := ""
	local := step
	ok := true
	prefix, rest, prefixed := strings.Cut(step, ":")
	if prefixed {
		space, ok = n.Resolve(prefix)
		local = rest
	}
	if !ok || local != "*" && !datatype.IsNCName([]byte(local)) {
		n.fail("the step %q of %q is not in the XPath that XSD allows, or its prefix is not declared", step, n.attr("xpath"))
	}
	test.Space = xmlscan.Intern(space)
	if local != "*" {
		test.Local = xmlscan.Intern(local)
	}
	return test
}
