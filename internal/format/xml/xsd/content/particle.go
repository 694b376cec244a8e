// Package content checks the order and number of an element's children against an XSD content model.
//
// [Compile] turns a [Particle] into a [Model]: an automaton with one state for each element or wildcard that the
// particle names. Repeats are counted instead of being written out, so its size does not depend on maxOccurs. A
// [Cursor] moves through a model, one child at a time. If a child does not fit, repair.go works out what is missing.
package content

import (
	"math"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// Unbounded is the Max of a particle that may repeat without end.
const Unbounded = math.MaxInt

// Kind says how a particle is made of its children.
type Kind uint8

// The kinds of particle.
const (
	Leaf Kind = iota
	Sequence
	Choice
	All
)

// Particle is a term or a group, with how often it occurs.
type Particle struct {
	Kind     Kind
	Min, Max int
	Children []*Particle
	Term     *Term
}

// Term is what one child can be: a named element or a substitute for it, or anything that a wildcard allows.
// Element and the values of Substitutes are the caller's numbers for declarations.
type Term struct {
	Name        xmlscan.QName
	Element     int32
	Substitutes map[xmlscan.QName]int32
	Wildcard    *Wildcard
}

func (t *Term) matches(name xmlscan.QName) bool {
	if t.Wildcard != nil {
		return t.Wildcard.Allows(name.Space)
	}
	if t.Name == name {
		return true
	}
	_, ok := t.Substitutes[name]
	return ok
}

// String names the term for a message.
func (t *Term) String() string {
	if t.Wildcard != nil {
		return "*"
	}
	return t.Name.Local.Value()
}
