package xsd

import (
	"errors"
	"strconv"
	"strings"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
)

// modelGroup is a sequence, choice or all, without how often it occurs.
type modelGroup struct {
	kind     content.Kind
	children []*content.Particle
}

// element compiles an element declaration, apart from its type, which completeElement adds.
func (l *loader) element(n node, global bool) *Element {
	e := l.addElement(&Element{
		Name:     n.declaredName(global || n.file.root.oneOf("elementFormDefault", "unqualified", "qualified") == 1),
		value:    n.valueConstraint(),
		nillable: n.flag("nillable"),
		abstract: n.flag("abstract"),
		block:    n.blocked(),
	}, n)
	if n.has("substitutionGroup") {
		if len(strings.Fields(n.attr("substitutionGroup"))) > 1 {
			n.refuseXSD11("a list of substitution groups")
		}
		e.head = l.lookup(n, "element", n.attr("substitutionGroup")).element
	}
	for _, c := range n.children() {
		if !strings.HasSuffix(c.tag, "Type") {
			e.constraints = append(e.constraints, l.constraint(c))
		}
	}
	return e
}

func (l *loader) completeElement(e *Element) {
	if e.typ != nil {
		return
	}
	n := l.declarations[e.id]
	if e.head != nil {
		l.completeElement(e.head)
	}
	e.typ = l.typeOf(n, "type")
	switch {
	case e.typ == nil && e.head != nil:
		e.typ = e.head.typ
	case e.typ == nil:
		e.typ = l.anyType
	case e.head != nil && !e.typ.derivesFrom(e.head.typ, 0):
		n.fail("its type is not derived from that of %q, for which it substitutes", e.head.Name.Local.Value())
	}
	e.plain = !e.abstract && !e.typ.abstract && e.typ.required == 0 && !e.typ.defaultsIDs
	if e.typ.value != nil {
		n.checkValue(e.value, e.typ.value)
	} else if e.value != nil && !e.typ.mixed {
		n.fail("it has a default or fixed value, but its type holds no text")
	}
}

// linkSubstitutes tells each head of a substitution group, and each term that names one, which elements may stand in
// for it.
func (l *loader) linkSubstitutes() {
	for _, e := range l.elementsByID {
		for head := e.head; head != nil; head = head.head {
			blocked := head.block | head.typ.block
			for t := e.typ; t != head.typ && t.base != nil; t = t.base {
				blocked |= t.base.block
			}
			if head.block&bySubstitution != 0 || !e.typ.derivesFrom(head.typ, blocked) {
				continue
			}
			if head.substitutes == nil {
				head.substitutes = map[xmlscan.QName]int32{}
			}
			head.substitutes[e.Name] = int32(e.id)
		}
	}
	for _, term := range l.terms {
		term.Substitutes = l.elementsByID[term.Element].substitutes
	}
}

func (l *loader) particle(n node) *content.Particle {
	p := &content.Particle{Min: n.count("minOccurs"), Max: content.Unbounded}
	if n.attr("maxOccurs") != "unbounded" {
		p.Max = n.count("maxOccurs")
	}
	if p.Min > p.Max {
		n.fail("minOccurs is more than maxOccurs")
	}
	if p.Max > 1 && (n.tag == "all" || n.parent.tag == "all") {
		n.refuseXSD11("a repeat in xs:all")
	}
	switch n.tag {
	case "any":
		p.Term = &content.Term{Wildcard: n.wildcard()}
	case "element":
		var e *Element
		if n.has("ref") {
			e = l.lookup(n, "element", n.attr("ref")).element
		} else {
			e = l.element(n, false)
		}
		p.Term = &content.Term{Name: e.Name, Element: int32(e.id)}
		l.terms = append(l.terms, p.Term)
	default:
		group := l.modelGroup(n)
		p.Kind = group.kind
		p.Children = group.children
		if p.Kind == content.All && (p.Max > 1 || n.parent.tag == "sequence" || n.parent.tag == "choice") {
			n.fail("an xs:all must be the whole content of a type")
		}
	}
	return p
}

func (l *loader) modelGroup(n node) *modelGroup {
	if n.tag == "group" {
		return l.lookup(n, "group", n.need("ref")).group
	}
	group := &modelGroup{kind: map[string]content.Kind{"sequence": content.Sequence, "choice": content.Choice, "all": content.All}[n.tag]}
	for _, c := range n.children() {
		p := l.particle(c)
		if p.Max > 0 {
			group.children = append(group.children, p)
		}
	}
	return group
}

// count reads minOccurs or maxOccurs. A number too large to count to is as good as unbounded.
func (n node) count(key string) int {
	if !n.has(key) {
		return 1
	}
	count, err := strconv.Atoi(n.attr(key))
	if count < 0 || err != nil && !errors.Is(err, strconv.ErrRange) {
		n.fail("%s is %q, which is not a count", key, n.attr(key))
	}
	return count
}

func (n node) wildcard() *content.Wildcard {
	w := &content.Wildcard{Process: content.Process(n.oneOf("processContents", "strict", "lax", "skip"))}
	words := n.attr("namespace")
	switch {
	case !n.has("namespace") || words == "##any":
		w.Except = true
		words = ""
	case words == "##other":
		w.Except = true
		words = "##targetNamespace ##local"
	}
	for word := range strings.FieldsSeq(words) {
		switch {
		case word == "##targetNamespace":
			word = n.file.space
		case word == "##local":
			word = ""
		case strings.HasPrefix(word, "##"):
			n.fail("%q cannot stand in a list of namespaces", word)
		}
		w.Spaces = append(w.Spaces, xmlscan.Intern(word))
	}
	return w
}
