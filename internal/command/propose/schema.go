package propose

import (
	"fmt"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

var instanceType = xmlscan.QName{Space: instanceSpace, Local: xmlscan.Intern("type")}

// applySchema tells the sample's kinds what the schema knows of them. It drops those that the schema does not allow,
// because no path of a flow may name them; they make their transactions invalid.
func applySchema(root *kind, schema *xsd.Schema) error {
	globals := map[xmlscan.QName]*xsd.Element{}
	for _, global := range schema.Globals() {
		globals[global.Name] = global
	}
	declaration := globals[root.name.QName]
	if declaration == nil {
		return fmt.Errorf("the schema has no element %s in the namespace %q, which is the sample's root", root.local(), root.name.Space.Value())
	}
	root.declare(declaration)
	root.declareChildren(globals, true)
	return nil
}

// declare adds a declaration. An element has several where types that derive from its parent's each declare it.
func (k *kind) declare(element *xsd.Element) {
	if slices.Contains(k.declarations, element) {
		return
	}
	if k.declarations == nil {
		k.builtin = element.Builtin()
	} else if k.builtin != element.Builtin() {
		k.builtin = "string"
	}
	k.declarations = append(k.declarations, element)
}

// declareChildren gives the kinds in k their declarations. validated is false below a wildcard, where an undeclared
// child may not make its transaction invalid. So there k is copied whole if it has one.
func (k *kind) declareChildren(globals map[xmlscan.QName]*xsd.Element, validated bool) {
	declared := map[*kind]bool{}
	k.matchDeclared(func(name kindName) *kind {
		declared[k.byName[name]] = true
		return k.byName[name]
	})
	before := len(k.children)
	k.children = slices.DeleteFunc(k.children, func(child *kind) bool {
		if declared[child] || child.name.QName == instanceType {
			return false
		}
		if child.attribute {
			return !k.allows((*xsd.Element).AnyAttribute)
		}
		return !k.allows((*xsd.Element).AnyChild)
	})
	k.overflowed = k.overflowed || !validated && len(k.children) < before
	for _, child := range k.children {
		global := globals[child.name.QName]
		if global != nil && !declared[child] && !child.attribute {
			child.declare(global)
		}
		if child.declarations != nil {
			child.declareChildren(globals, validated && declared[child])
		} else if !child.attribute {
			child.shareRepeats()
		}
	}
}

// matchDeclared passes each declaration of a child or attribute on to the kind that find returns for its name, if any.
func (k *kind) matchDeclared(find func(kindName) *kind) {
	for _, element := range k.declarations {
		for _, a := range element.Attributes() {
			attribute := find(kindName{a.Name, true})
			if attribute != nil {
				attribute.builtin = a.Builtin
			}
		}
		if element.Derivable() && element.Builtin() == "" {
			find(kindName{instanceType, true})
		}
		for _, declared := range element.Children() {
			child := find(kindName{declared.Name, false})
			if child != nil {
				child.mayRepeat = child.mayRepeat || declared.Repeats
				child.declare(declared.Element)
			}
		}
	}
}

// complete returns the children, with those that only the schema knows of. A schema may recur without end, so they are
// added one level at a time, and only once the sample's own structure has been judged.
func (k *kind) complete() []*kind {
	if !k.completed {
		k.completed = true
		k.matchDeclared(func(name kindName) *kind {
			known := k.byName[name]
			if known != nil {
				return known
			}
			return k.addChild(&xmlscan.Name{QName: name.QName, Raw: name.Local.Value()}, name.attribute)
		})
	}
	return k.children
}

// allows reports whether any of the kind's declarations passes a test.
func (k *kind) allows(test func(*xsd.Element) bool) bool {
	return slices.ContainsFunc(k.declarations, test)
}

// isOpenEnded reports whether the schema lets in content that it gives no names for.
func (k *kind) isOpenEnded() bool {
	return k.allows((*xsd.Element).AnyChild) || k.allows((*xsd.Element).AnyAttribute) || k.allows((*xsd.Element).Mixed)
}

// replaces reports whether the schema lets k stand in the place of a sibling.
func (k *kind) replaces(sibling *kind) bool {
	return k.parent == sibling.parent && k.parent.allows(func(e *xsd.Element) bool { return e.Alternatives(k.name.QName, sibling.name.QName) })
}
