package content

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// Process is the processContents of a wildcard.
type Process uint8

// What a wildcard does with the things it lets in.
const (
	Strict Process = iota
	Lax
	Skip
)

// Wildcard allows the listed namespaces or, with Except, all others.
type Wildcard struct {
	Spaces  []xmlscan.Symbol
	Except  bool
	Process Process
}

// Allows says whether a namespace is let in.
func (w *Wildcard) Allows(space xmlscan.Symbol) bool {
	return slices.Contains(w.Spaces, space) != w.Except
}

// Union allows what either allows, and processes it as w does. A nil wildcard is left out.
func (w *Wildcard) Union(other *Wildcard) *Wildcard {
	return w.combine(other, func(a, b bool) bool { return a || b })
}

// Intersect allows what both allow, and processes it as w does. A nil wildcard is left out.
func (w *Wildcard) Intersect(other *Wildcard) *Wildcard {
	return w.combine(other, func(a, b bool) bool { return a && b })
}

func (w *Wildcard) combine(other *Wildcard, allows func(a, b bool) bool) *Wildcard {
	if w == nil {
		return other
	}
	if other == nil {
		return w
	}
	both := &Wildcard{Except: allows(w.Except, other.Except), Process: w.Process}
	for _, space := range slices.Concat(w.Spaces, other.Spaces) {
		if allows(w.Allows(space), other.Allows(space)) != both.Allows(space) {
			both.Spaces = append(both.Spaces, space)
		}
	}
	return both
}
