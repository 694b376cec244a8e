package xsd

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// node is an element of a schema file, with what an error message needs to say where it is.
type node struct {
	*markup
	file  *file
	owner *definition // the top-level definition that it is in
}

// loadError is the value of the panic with which loading ends, from any depth. LoadAll turns it into its error.
type loadError struct{ error }

// fail ends loading with an error about the node. It does not return.
func (n node) fail(format string, args ...any) {
	where := n.String()
	if n.owner != nil && n.owner.node.markup != n.markup {
		where += " in " + n.owner.node.String()
	}
	panic(loadError{fmt.Errorf("%s: line %d: %s: %s", n.file.name, n.line, where, fmt.Sprintf(format, args...))})
}

func (n node) must(err error) {
	if err != nil {
		n.fail("%v", err)
	}
}

func (n node) String() string {
	for _, key := range []string{"name", "ref", "schemaLocation"} {
		if n.has(key) {
			return fmt.Sprintf("xs:%s %q", n.tag, n.attr(key))
		}
	}
	return "xs:" + n.tag
}

// raw returns an attribute in no namespace, as written.
func (n node) raw(key string) (value string, ok bool) {
	for _, a := range n.attrs {
		if a.name.Raw == key {
			return a.value, true
		}
	}
	return "", false
}

func (n node) has(key string) bool {
	_, ok := n.raw(key)
	return ok
}

func (n node) attr(key string) string {
	value, _ := n.raw(key)
	return strings.TrimSpace(value)
}

func (n node) need(key string) string {
	if !n.has(key) {
		n.fail("the attribute %q is missing", key)
	}
	return n.attr(key)
}

func (n node) flag(key string) bool {
	value, ok := datatype.ParseBoolean([]byte(n.attr(key)))
	if !ok && n.has(key) {
		n.fail("%s must be true or false", key)
	}
	return value
}

// oneOf returns the position of an attribute's value among choices, the first of which is the default.
func (n node) oneOf(key string, choices ...string) int {
	i := slices.Index(choices, n.attr(key))
	if i < 0 && n.has(key) {
		n.fail("%s must be one of %s", key, strings.Join(choices, ", "))
	}
	return max(i, 0)
}

func (n node) children() []node {
	found := make([]node, len(n.elements))
	for i, e := range n.elements {
		found[i] = node{e, n.file, n.owner}
	}
	return found
}

// child returns the only child with one of the tags.
func (n node) child(tags ...string) (found node, ok bool) {
	for _, c := range n.children() {
		if slices.Contains(tags, c.tag) {
			if ok {
				c.fail("it cannot stand beside %s", found)
			}
			found = c
			ok = true
		}
	}
	return found, ok
}

func (n node) needChild(tags ...string) node {
	found, ok := n.child(tags...)
	if !ok {
		n.fail("it needs an xs:%s", strings.Join(tags, " or xs:"))
	}
	return found
}

// reference reads the name of another component.
func (n node) reference(text string) xmlscan.QName {
	space, local, ok := datatype.ParseQName([]byte(text), n)
	if !ok {
		n.fail("%q is not a name, or its prefix is not declared", text)
	}
	if space == "" && n.file.chameleon {
		space = n.file.space
	}
	return qname(space, string(local))
}

// declaredName returns the name that the node declares.
func (n node) declaredName(qualified bool) xmlscan.QName {
	local := n.need("name")
	if !datatype.IsNCName([]byte(local)) {
		n.fail("that is not an XML name")
	}
	if n.has("form") {
		qualified = n.oneOf("form", "unqualified", "qualified") == 1
	}
	if qualified {
		return qname(n.file.space, local)
	}
	return qname("", local)
}

// blocked returns the derivations that the attribute block forbids, or else the file's blockDefault.
func (n node) blocked() (set derivation) {
	words := n.file.root.attr("blockDefault")
	if n.has("block") {
		words = n.attr("block")
	}
	for word := range strings.FieldsSeq(words) {
		ways, ok := map[string]derivation{
			"extension": byExtension, "restriction": byRestriction, "substitution": bySubstitution, "#all": ^derivation(0),
		}[word]
		if !ok {
			n.fail("%q is not something that can be blocked", word)
		}
		set |= ways
	}
	return set
}

func (n node) valueConstraint() *valueConstraint {
	if n.has("default") && n.has("fixed") {
		n.fail("it cannot have both a default and a fixed value")
	}
	for _, key := range []string{"default", "fixed"} {
		if text, ok := n.raw(key); ok {
			return &valueConstraint{text: []byte(text), fixed: key == "fixed", namespaces: n}
		}
	}
	return nil
}

func (n node) checkValue(value *valueConstraint, t *datatype.Type) {
	if value == nil {
		return
	}
	if err := t.Check(value.text, &datatype.Context{Namespaces: value.namespaces}); err != nil {
		n.fail("its default or fixed value %q %v", value.text, err)
	}
}
