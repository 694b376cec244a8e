package xsd

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

var (
	typeName      = xmlscan.Intern("type")
	nilName       = xmlscan.Intern("nil")
	instanceNames = []xmlscan.Symbol{typeName, nilName, xmlscan.Intern("schemaLocation"), xmlscan.Intern("noNamespaceSchemaLocation")}
)

// instanceAttribute returns the start tag's attribute xsi:local, or nil.
func instanceAttribute(s *xmlscan.Scanner, local xmlscan.Symbol) *xmlscan.Attr {
	for i := range s.Attrs {
		name := s.Attrs[i].Name
		if name.Space == instanceSpace && name.Local == local {
			return &s.Attrs[i]
		}
	}
	return nil
}

// checkStartTag settles the type of an element that has just started, and checks its attributes. It returns false if
// the element has no usable type, so that its content cannot be checked.
func (v *Validator) checkStartTag(s *xmlscan.Scanner, f *frame) bool {
	if f.decl.abstract {
		v.report(s, Type, v.path(), "%s is abstract; use an element that substitutes for it", f.name.Raw)
		return false
	}
	attr := instanceAttribute(s, typeName)
	if attr != nil {
		if !v.applyXSIType(s, f, attr) {
			return false
		}
	} else if f.decl.id == typedByItself {
		v.report(s, Undefined, v.path(), "%s needs a definition in the schema, and has none in %s", f.name.Raw, describeSpace(f.name.Space))
		return false
	}
	if f.typ.abstract {
		v.report(s, Type, v.path(), "the type of %s is abstract; name a type derived from it in xsi:type", f.name.Raw)
		return false
	}
	attr = instanceAttribute(s, nilName)
	if attr != nil {
		v.checkNil(s, f, attr)
	}
	v.checkAttributes(s, f)
	return true
}

// applyXSIType gives the element the type that its xsi:type names, and reports whether that is allowed.
func (v *Validator) applyXSIType(s *xmlscan.Scanner, f *frame, attr *xmlscan.Attr) bool {
	space, local, ok := datatype.ParseQName(attr.Value, s)
	name := qname(space, string(local))
	fault := ""
	t := v.schema.types[name]
	switch {
	case !ok:
		fault = "is not a name, or its prefix is not declared"
	case t == nil:
		var names []xmlscan.QName
		for known := range v.schema.types {
			names = append(names, known)
		}
		slices.SortFunc(names, func(a, b xmlscan.QName) int { return v.schema.types[a].id - v.schema.types[b].id })
		fault = "is not a type of the schema" + hint(name, names)
	case !t.derivesFrom(f.typ, f.decl.block|f.typ.block):
		fault = "cannot stand in for the declared type of " + f.name.Raw
	default:
		f.typ = t
		return true
	}
	v.report(s, Type, v.attributePath(attr.Name), "%s %s %s", attr.Name.Raw, excerpt(attr.Value), fault)
	return false
}

func (v *Validator) checkNil(s *xmlscan.Scanner, f *frame, attr *xmlscan.Attr) {
	nilled, ok := datatype.ParseBoolean(attr.Value)
	switch {
	case !ok:
		v.reportValue(s, attr.Value, attr.Name, "is not true, false, 1 or 0")
	case !f.decl.nillable || nilled && f.decl.value != nil && f.decl.value.fixed:
		v.report(s, Nil, v.attributePath(attr.Name), "the schema does not allow xsi:nil on %s", f.name.Raw)
		f.nilled = nilled
	default:
		f.nilled = nilled && f.decl.id > typedByItself
	}
}

func (v *Validator) checkAttributes(s *xmlscan.Scanner, f *frame) {
	required := 0
	for i := range s.Attrs {
		attr := &s.Attrs[i]
		a := f.typ.attribute(attr.Name.QName)
		if a == nil {
			a = v.unlistedAttribute(s, f, attr.Name)
			if a == nil {
				continue
			}
		} else if a.required {
			required++
		}
		if v.checkText(s, a.typ, attr.Value, attr.Name) && a.value != nil {
			v.checkFixed(s, a.typ, attr.Value, a.value, attr.Name)
		}
	}
	if required == f.typ.required && !f.typ.defaultsIDs {
		return
	}
	for _, a := range f.typ.attributes {
		switch {
		case hasAttribute(s, a.name):
		case a.required:
			v.report(s, Missing, v.attributePath(nameFor(a.name)), "%s needs the attribute %s", f.name.Raw, a.name.Local.Value())
		case a.value != nil && a.typ.HasIDs:
			v.checkDefault(s, a.typ, a.value, nameFor(a.name))
		}
	}
}

func hasAttribute(s *xmlscan.Scanner, name xmlscan.QName) bool {
	return slices.ContainsFunc(s.Attrs, func(attr xmlscan.Attr) bool { return attr.Name.QName == name })
}

func (a *attribute) isID() bool { return a != nil && a.typ.Builtin == "ID" }

// hasOtherID reports whether the element has an ID attribute besides name: one that its type declares, or an earlier
// one that its wildcard allows.
func (v *Validator) hasOtherID(s *xmlscan.Scanner, t *typeDef, name *xmlscan.Name) bool {
	for _, attr := range s.Attrs {
		if attr.Name == name {
			break
		}
		if v.schema.wildcardAttribute(t, attr.Name.QName).isID() {
			return true
		}
	}
	return slices.ContainsFunc(t.attributes, (*attribute).isID)
}

// nameFor makes a name for messages about an attribute that is not in the document.
func nameFor(name xmlscan.QName) *xmlscan.Name {
	return &xmlscan.Name{QName: name, Raw: name.Local.Value()}
}

// wildcardAttribute returns the global declaration that a type's wildcard applies to a name, or nil.
func (s *Schema) wildcardAttribute(t *typeDef, name xmlscan.QName) *attribute {
	w := t.anyAttribute
	if w == nil || w.Process == content.Skip || !w.Allows(name.Space) {
		return nil
	}
	return s.attributes[name]
}

// unlistedAttribute handles an attribute that the element's type does not declare. It returns the global declaration to
// check it against, or nil if there is nothing more to check.
func (v *Validator) unlistedAttribute(s *xmlscan.Scanner, f *frame, name *xmlscan.Name) *attribute {
	if name.Space == instanceSpace && slices.Contains(instanceNames, name.Local) {
		return nil
	}
	a := v.schema.wildcardAttribute(f.typ, name.QName)
	if a != nil {
		if a.isID() && v.hasOtherID(s, f.typ, name) {
			v.report(s, Duplicate, v.attributePath(name), "%s can have only one attribute that is an ID", f.name.Raw)
		}
		return a
	}
	w := f.typ.anyAttribute
	if w == nil || w.Process == content.Strict || !w.Allows(name.Space) {
		var names []xmlscan.QName
		for _, a := range f.typ.attributes {
			names = append(names, a.name)
		}
		v.report(s, Undefined, v.attributePath(name), "the attribute %s is not defined for %s%s", name.Raw, f.name.Raw, hint(name.QName, names))
	}
	return nil
}
