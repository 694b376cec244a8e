package xsd

import (
	"slices"
	"strings"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
	"example.com/tranche/internal/format/xml/xsd/pattern"
)

// attributeSet is the attributes that a type or an attribute group lists.
type attributeSet struct {
	uses       []*attribute
	prohibited []xmlscan.QName
	wildcard   *content.Wildcard
}

// typeOf returns the type that n names in the attribute key, or defines inline, or nil.
func (l *loader) typeOf(n node, key string) *typeDef {
	inline, ok := n.child("simpleType", "complexType")
	switch {
	case ok && n.has(key):
		n.fail("it has both the attribute %q and a type of its own", key)
	case ok:
		return l.typeDefinition(inline)
	case n.has(key):
		return l.lookup(n, "type", n.attr(key)).typ
	}
	return nil
}

func (n node) needSimple(t *typeDef) *datatype.Type {
	if t == nil || t.complex {
		n.fail("it needs a simple type")
	}
	return t.value
}

func (l *loader) anySimpleType() *typeDef { return l.types[qname(schemaSpace, "anySimpleType")] }

func (l *loader) typeDefinition(n node) *typeDef {
	t := &typeDef{method: byRestriction}
	if n.tag == "simpleType" {
		l.simpleType(t, n.needChild("restriction", "list", "union"))
	} else {
		l.complexType(t, n)
	}
	l.typeNodes[t] = n
	return l.addType(t)
}

func (l *loader) simpleType(t *typeDef, n node) {
	t.base = l.anySimpleType()
	switch n.tag {
	case "restriction":
		t.base = l.typeOf(n, "base")
		t.value = l.restrict(n, n.needSimple(t.base))
		if !slices.ContainsFunc(n.children(), func(c node) bool { return c.tag != "simpleType" }) {
			// A union keeps its members only without facets, since naming a member in xsi:type would bypass them.
			t.members = t.base.members
		}
	case "list":
		var err error
		t.value, err = datatype.List(n.needSimple(l.typeOf(n, "itemType")))
		n.must(err)
	default:
		for name := range strings.FieldsSeq(n.attr("memberTypes")) {
			t.members = append(t.members, l.lookup(n, "type", name).typ)
		}
		for _, c := range n.children() {
			t.members = append(t.members, l.typeDefinition(c))
		}
		var members []*datatype.Type
		for _, member := range t.members {
			members = append(members, n.needSimple(member))
		}
		var err error
		t.value, err = datatype.Union(members)
		n.must(err)
	}
}

// restrict applies the facets among n's children.
func (l *loader) restrict(n node, base *datatype.Type) *datatype.Type {
	var facets []datatype.Facet
	for _, c := range n.children() {
		if listed(facetTags, c.tag) {
			c.need("value")
			value, _ := c.raw("value")
			facets = append(facets, datatype.Facet{Name: c.tag, Value: value, Namespaces: c})
		}
	}
	t, err := base.Restrict(facets)
	n.must(err)
	l.patternBytes += t.PatternBytes() - base.PatternBytes()
	if l.patternBytes > pattern.MaxBytes {
		n.must(pattern.ErrMemory)
	}
	return t
}

func (l *loader) complexType(t *typeDef, n node) {
	t.complex = true
	t.base = l.anyType
	t.abstract = n.flag("abstract")
	t.mixed = n.flag("mixed")
	t.block = n.blocked() &^ bySubstitution
	body := n
	wrapper, derived := n.child("simpleContent", "complexContent")
	if derived {
		if len(n.elements) > 1 {
			n.fail("nothing can stand beside its xs:%s", wrapper.tag)
		}
		body = wrapper.needChild("restriction", "extension")
		t.base = l.lookup(body, "type", body.need("base")).typ
		if body.tag == "extension" {
			t.method = byExtension
		}
		if wrapper.has("mixed") {
			t.mixed = wrapper.flag("mixed")
		}
	}
	if derived && wrapper.tag == "simpleContent" {
		l.simpleContent(t, body)
	} else {
		l.complexContent(t, body)
	}
	t.inheritAttributes(l.attributeSet(body))
}

func (l *loader) simpleContent(t *typeDef, n node) {
	t.value = t.base.value
	t.mixed = false
	if inline, ok := n.child("simpleType"); ok {
		t.value = l.typeDefinition(inline).value
	}
	if t.value == nil {
		n.fail("its base %q has no simple content", n.attr("base"))
	}
	t.value = l.restrict(n, t.value)
}

// complexContent sets the type's particle. An extension's particle follows that of its base.
func (l *loader) complexContent(t *typeDef, n node) {
	if !t.base.complex {
		n.fail("its base %q is a simple type, which needs xs:simpleContent", n.attr("base"))
	}
	if c, ok := n.child("sequence", "choice", "all", "group"); ok {
		p := l.particle(c)
		empty := p.Max == 0 || c.tag != "group" && len(c.elements) == 0 && (p.Kind != content.Choice || p.Min == 0)
		if !empty {
			t.particle = p
		}
	}
	inherited := t.base.particle
	switch {
	case t.method != byExtension:
	case t.particle == nil:
		t.mixed = t.base.mixed || t.mixed && inherited == nil && t.base.value == nil
		t.value = t.base.value
		t.particle = inherited
	case t.base.value != nil:
		n.fail("elements cannot be added to the simple content of %q", n.attr("base"))
	case inherited == nil || inherited == noChildren:
	case inherited.Kind == content.All || t.particle.Kind == content.All:
		n.refuseXSD11("extending an xs:all, or extending by one,")
	default:
		t.particle = &content.Particle{Kind: content.Sequence, Min: 1, Max: 1, Children: []*content.Particle{inherited, t.particle}}
	}
	if t.particle == nil && t.mixed {
		t.particle = noChildren
	}
}

// noChildren is the particle of a mixed type that allows text but no elements.
var noChildren = &content.Particle{Kind: content.Sequence, Min: 1, Max: 1}

func (t *typeDef) inheritAttributes(own *attributeSet) {
	t.attributes = own.uses
	t.anyAttribute = own.wildcard
	if t.method == byExtension {
		t.anyAttribute = own.wildcard.Union(t.base.anyAttribute)
	}
	for _, a := range t.base.attributes {
		if t.attribute(a.name) == nil && (t.method == byExtension || !slices.Contains(own.prohibited, a.name)) {
			t.attributes = append(t.attributes, a)
		}
	}
	for _, a := range t.attributes {
		if a.required {
			t.required++
		}
		t.defaultsIDs = t.defaultsIDs || a.value != nil && a.typ.HasIDs
	}
}

func (l *loader) attributeSet(n node) *attributeSet {
	set := &attributeSet{}
	if c, ok := n.child("anyAttribute"); ok {
		set.wildcard = c.wildcard()
	}
	add := func(uses ...*attribute) {
		for _, a := range uses {
			i := slices.IndexFunc(set.uses, func(b *attribute) bool { return b.name == a.name })
			if i < 0 {
				set.uses = append(set.uses, a)
			} else if set.uses[i] != a {
				n.fail("it has the attribute %q twice", a.name.Local.Value())
			}
		}
	}
	for _, c := range n.children() {
		switch c.tag {
		case "attributeGroup":
			group := l.lookup(c, "attributeGroup", c.need("ref")).attributes
			add(group.uses...)
			set.wildcard = set.wildcard.Intersect(group.wildcard)
		case "attribute":
			a := l.attribute(c, false)
			if c.attr("use") == "prohibited" {
				set.prohibited = append(set.prohibited, a.name)
			} else {
				add(a)
			}
		}
	}
	return set
}

func (l *loader) attribute(n node, global bool) *attribute {
	var a attribute
	if n.has("ref") {
		a = *l.lookup(n, "attribute", n.attr("ref")).attribute
	} else {
		a.name = n.declaredName(global || n.file.root.oneOf("attributeFormDefault", "unqualified", "qualified") == 1)
		a.typ = l.anySimpleType().value
		t := l.typeOf(n, "type")
		if t != nil {
			a.typ = n.needSimple(t)
		}
	}
	value := n.valueConstraint()
	if value != nil {
		n.checkValue(value, a.typ)
		a.value = value
	}
	a.required = n.oneOf("use", "optional", "required", "prohibited") == 1
	return &a
}
