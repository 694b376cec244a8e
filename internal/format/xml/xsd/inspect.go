package xsd

import (
	"maps"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// Child is an element that another can hold.
type Child struct {
	*Element
	Repeats bool
}

// Attribute is an attribute that an element can have.
type Attribute struct {
	Name    xmlscan.QName
	Builtin string // the nearest built-in type, such as "decimal"
}

// Globals returns the elements that can be a document's root.
func (s *Schema) Globals() []*Element { return s.globals }

// NeedsWhole reports whether an element with this declaration can hold identity constraints or IDs. If so, validating
// its children separately, by way of Skip, may leave those unchecked.
func (s *Schema) NeedsWhole(id DeclID) bool {
	found := s.elementsByID[id].contents()
	return id != Unvalidated && (found.ids || found.constraints)
}

// ID returns the id with which a Validator begins at this element.
func (e *Element) ID() DeclID { return e.id }

// Builtin returns the nearest built-in type of the element's text, such as "decimal", or "" if it has no simple
// content.
func (e *Element) Builtin() string {
	if e.typ.value == nil {
		return ""
	}
	return e.typ.value.Builtin
}

// Accepts says whether text fits the element's declared type or, if one is named, that of its attribute.
func (e *Element) Accepts(attribute *xmlscan.Name, text []byte) bool {
	t := e.typ.value
	if attribute != nil {
		a := e.typ.attribute(attribute.QName)
		if a == nil {
			return true
		}
		t = a.typ
	}
	return t == nil || t.Check(text, &datatype.Context{Namespaces: new(xmlscan.Scanner)}) == nil
}

// Children returns the declared children, with those of derived types and substitution groups. A name can occur more
// than once.
func (e *Element) Children() []Child { return e.schema.children(e.possibleTypes()...) }

func (s *Schema) children(types ...*typeDef) []Child {
	var children []Child
	index := map[int32]int{}
	for _, t := range types {
		if t.model == nil {
			continue
		}
		seen := map[xmlscan.QName]bool{}
		for term, repeats := range t.model.Terms {
			if term.Wildcard != nil {
				continue
			}
			for _, id := range append([]int32{term.Element}, slices.Sorted(maps.Values(term.Substitutes))...) {
				child := s.elementsByID[id]
				if child.abstract {
					continue
				}
				_, listed := index[id]
				if !listed {
					index[id] = len(children)
					children = append(children, Child{Element: child})
				}
				if repeats || seen[child.Name] {
					children[index[id]].Repeats = true
				}
				seen[child.Name] = true
			}
		}
	}
	return children
}

// Attributes returns the declared attributes, with those of derived types. Those of the xsi namespace are always
// allowed too.
func (e *Element) Attributes() []Attribute {
	var all []Attribute
	for _, t := range e.possibleTypes() {
		for _, a := range t.attributes {
			found := (Attribute{a.name, a.typ.Builtin})
			if !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	return all
}

// AnyChild says whether a wildcard lets in children that Children does not list.
func (e *Element) AnyChild() bool { return len(e.wildcards()) > 0 }

// AnyAttribute says whether a wildcard lets in attributes that Attributes does not list.
func (e *Element) AnyAttribute() bool {
	return slices.ContainsFunc(e.possibleTypes(), func(t *typeDef) bool { return t.anyAttribute != nil })
}

func (e *Element) wildcards() (found []*content.Wildcard) {
	for _, t := range e.possibleTypes() {
		if t.model == nil {
			continue
		}
		for term := range t.model.Terms {
			if term.Wildcard != nil {
				found = append(found, term.Wildcard)
			}
		}
	}
	return found
}

// possibleTypes returns the declared type, and the derived types that xsi:type can name in its place. For anyType, from
// which every type derives, it returns only that.
func (e *Element) possibleTypes() []*typeDef {
	types := []*typeDef{e.typ}
	for i := 0; i < len(types) && e.typ != e.schema.anyType; i++ {
		for _, t := range types[i].derived {
			if t.method&(e.block|e.typ.block) == 0 {
				types = append(types, t)
			}
		}
	}
	return types
}

// contents says whether an element, or anything that can occur in it, has IDs or identity constraints.
type contents struct{ ids, constraints bool }

func (e *Element) findContents() (found contents) {
	queue := []*Element{e}
	seen := map[*Element]bool{e: true}
	visit := func(next *Element) {
		if !seen[next] {
			seen[next] = true
			queue = append(queue, next)
		}
	}
	for i := 0; i < len(queue); i++ {
		e := queue[i]
		found.constraints = found.constraints || len(e.constraints) > 0
		found.ids = found.ids || e.typ.value != nil && e.typ.value.HasIDs
		for _, t := range e.possibleTypes() {
			found.ids = found.ids || slices.ContainsFunc(t.attributes, func(a *attribute) bool { return a.typ.HasIDs })
		}
		for _, child := range e.Children() {
			visit(child.Element)
		}
		for _, wildcard := range e.wildcards() {
			for _, global := range e.schema.globals {
				if wildcard.Process != content.Skip && wildcard.Allows(global.Name.Space) {
					visit(global)
				}
			}
		}
	}
	return found
}
