package xsd

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
)

// Mixed says whether text may stand among the element's children.
func (e *Element) Mixed() bool {
	return slices.ContainsFunc(e.possibleTypes(), func(t *typeDef) bool { return t.mixed })
}

// Derivable says whether xsi:type can give the element another complex type than the declared one.
func (e *Element) Derivable() bool { return e.typ.complex && len(e.possibleTypes()) > 1 }

// Alternatives says whether one child can stand in the place of another: they are in different branches of a choice,
// or in one substitution group.
func (e *Element) Alternatives(a, b xmlscan.QName) bool {
	return slices.ContainsFunc(e.possibleTypes(), func(t *typeDef) bool { return t.particle != nil && offersEither(t.particle, a, b) })
}

// offersEither reports whether the innermost particle that allows both names is a choice or a single term.
func offersEither(p *content.Particle, a, b xmlscan.QName) bool {
	if !offers(p, a) || !offers(p, b) {
		return false
	}
	if p.Kind == content.Leaf {
		return true
	}
	for _, child := range p.Children {
		if offers(child, a) && offers(child, b) {
			return offersEither(child, a, b)
		}
	}
	return p.Kind == content.Choice
}

func offers(p *content.Particle, name xmlscan.QName) bool {
	if p.Kind != content.Leaf {
		return slices.ContainsFunc(p.Children, func(child *content.Particle) bool { return offers(child, name) })
	}
	_, substitutes := p.Term.Substitutes[name]
	return substitutes || p.Term.Name == name
}
