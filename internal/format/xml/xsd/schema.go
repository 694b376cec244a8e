// Package xsd validates XML against an XSD 1.0 schema, as a stream of scanner events.
//
// It reports every problem and carries on, can begin at any element declaration, and does not allocate for valid
// content. A construct that it does not support is refused when the schema is loaded, and nothing is fetched from the
// network.
//
// [Load] compiles schema files into a [Schema]. It parses them (markup.go, node.go), checks their grammar (grammar.go),
// follows their imports (files.go) and builds the declarations (load*.go). A [Validator] then takes a document's start
// and end tags (validator.go). It checks the order of children with package content, values with package datatype, the
// number of required attributes in attributes.go, and keys and IDs in identity.go. After a wrong child, recover.go
// finds the way back into the model.
//
// The names here are those of the XSD specification: a particle is something with minOccurs and maxOccurs, a term is an
// element or a wildcard, and a facet is one restriction of a simple type.
package xsd

import (
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

const (
	schemaSpace = "http://www.w3.org/2001/XMLSchema"
	xmlSpace    = "http://www.w3.org/XML/1998/namespace"
)

var instanceSpace = xmlscan.Intern("http://www.w3.org/2001/XMLSchema-instance")

// Schema is a compiled schema, safe for concurrent use.
type Schema struct {
	globals    []*Element
	elements   map[xmlscan.QName]*Element
	attributes map[xmlscan.QName]*attribute
	types      map[xmlscan.QName]*typeDef

	// The index of a component in these lists is its id. Loading the same files always gives the same ids.
	elementsByID    []*Element
	typesByID       []*typeDef
	constraintsByID []*constraint

	anyType *typeDef
}

// DeclID says what an element is validated against. It may be stored: the same schema files always give the same ids.
type DeclID int32

const (
	// Document is the root of a document, which needs a global declaration.
	Document DeclID = iota
	// Unvalidated is an element that the schema does not look into, or that has been reported as undefined.
	Unvalidated
	// undeclared is an element that a lax wildcard allows, and that has no global declaration.
	undeclared
	// typedByItself is an element that a strict wildcard allows, and that has no global declaration. It needs xsi:type.
	typedByItself
)

// Element is an element declaration.
type Element struct {
	Name xmlscan.QName

	id                 DeclID
	typ                *typeDef
	value              *valueConstraint
	nillable, abstract bool
	// plain means that a start tag without attributes needs no check.
	plain       bool
	block       derivation
	constraints []*constraint
	// head is the element that this one can substitute for, and substitutes has the ids of those that can substitute
	// for it.
	head        *Element
	substitutes map[xmlscan.QName]int32
	schema      *Schema
	// contents caches the result of findContents.
	contents func() contents
}

// derivation is a set of the ways in which one type or element can stand in for another.
type derivation uint8

const (
	byExtension derivation = 1 << iota
	byRestriction
	bySubstitution
)

// typeDef is a simple or complex type. It has a value if its content is text, a model if its content is elements, and
// neither if it is empty.
type typeDef struct {
	value        *datatype.Type
	model        *content.Model
	mixed        bool
	abstract     bool
	complex      bool
	required     int  // attributes
	defaultsIDs  bool // an attribute has a default that refers to an ID
	attributes   []*attribute
	anyAttribute *content.Wildcard

	id   int
	base *typeDef
	// method is how the type derives from base.
	method   derivation
	block    derivation
	members  []*typeDef // of a union
	derived  []*typeDef
	particle *content.Particle
}

// attribute is a declaration, or its use in a type.
type attribute struct {
	name     xmlscan.QName
	typ      *datatype.Type
	value    *valueConstraint
	required bool
}

// valueConstraint is a default or fixed value.
type valueConstraint struct {
	text       []byte
	fixed      bool
	namespaces datatype.Resolver
}

// derivesFrom says whether t is base, or comes from it in ways that are not blocked.
func (t *typeDef) derivesFrom(base *typeDef, blocked derivation) bool {
	for step := t; step != nil; step = step.base {
		if step == base {
			return true
		}
		if step.method&blocked != 0 {
			break
		}
	}
	for _, member := range base.members {
		if blocked&byRestriction == 0 && t.derivesFrom(member, blocked) {
			return true
		}
	}
	return false
}

func (t *typeDef) attribute(name xmlscan.QName) *attribute {
	for _, a := range t.attributes {
		if a.name == name {
			return a
		}
	}
	return nil
}

func qname(space, local string) xmlscan.QName {
	return xmlscan.QName{Space: xmlscan.Intern(space), Local: xmlscan.Intern(local)}
}
