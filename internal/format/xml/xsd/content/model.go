package content

import (
	"errors"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// Model is a compiled particle, safe for concurrent use.
type Model struct {
	// Slots numbers the element names of the model, so that a caller can count siblings in a slice.
	Slots map[xmlscan.QName]int32

	states []*state // the start, then one for each leaf
	width  int      // counters that can be in use at once
	// all means that the model is an xs:all. Its counters are then one flag for each leaf, set once that has occurred.
	all bool
}

// state is the position just after a leaf has matched. It is final if the children may end there.
type state struct {
	id       int
	edges    []Edge
	final    bool
	term     *Term
	repeats  bool
	required bool      // in an all group
	counters []counter // of the counted particles around the leaf, outermost first
}

// counter describes the count of a particle that has a minimum or maximum above one. The count itself is in a reading,
// and is the number of times that the particle has begun again. first is the particle's first state.
type counter struct {
	min, max int
	first    *state
}

// Edge leads from a state to that of the next child. Element and Slot are those of that child's term.
type Edge struct {
	// direct is the child's name if that alone decides that this edge is taken, with no counting.
	direct  xmlscan.QName
	to      *state
	Element int32
	Slot    int32
	// keep is how many counters, from the outermost, stay in use. The others are reset.
	keep int32
	// again means that the particle of the last kept counter begins again, so that its count goes up.
	again bool
}

// Budget is the number of particles and edges that may still be compiled. It bounds a whole schema's time and memory.
type Budget int

// maxOpenTerms bounds the work of proving an edge direct. A state that more wildcards and substitution groups can
// follow has no direct edges.
const maxOpenTerms = 16

var errTooLarge = errors.New("the content models are too large once their groups are written out")

type compiler struct {
	*Model
	budget *Budget
}

// fragment describes a compiled particle to the one around it: the states that it can begin and end with, and whether
// it can be empty.
type fragment struct {
	first, last []*state
	optional    bool
}

// Compile builds the model of a particle.
func Compile(p *Particle, budget *Budget) (*Model, error) {
	start := &state{}
	c := compiler{&Model{Slots: map[xmlscan.QName]int32{}, states: []*state{start}, all: p.Kind == All}, budget}
	whole := c.particle(p, nil, false)
	start.final = whole.optional
	if c.all {
		c.width = len(c.states) - 1
		c.link(c.states, c.states[1:], 0, false)
	} else {
		c.link([]*state{start}, whole.first, 0, false)
		for _, s := range whole.last {
			s.final = true
		}
	}
	if *budget < 0 {
		return nil, errTooLarge
	}
	for _, s := range c.states {
		c.finish(s)
	}
	return c.Model, nil
}

func (c *compiler) particle(p *Particle, counters []counter, repeats bool) fragment {
	*c.budget -= 4
	if p.Max == 0 || *c.budget < 0 {
		return fragment{optional: true}
	}
	outer := len(counters)
	firstState := len(c.states)
	counted := p.Min > 1 || p.Max > 1 && p.Max != Unbounded
	if counted {
		counters = append(slices.Clip(counters), counter{min: p.Min, max: p.Max})
		c.width = max(c.width, len(counters))
	}
	f := c.body(p, counters, repeats || p.Max > 1)
	if counted {
		for _, s := range c.states[firstState:] {
			s.counters[outer].first = c.states[firstState]
			if f.optional {
				// The particle can be empty, so empty repeats can always make up the minimum.
				s.counters[outer].min = 0
			}
		}
	}
	if p.Max > 1 {
		c.link(f.last, f.first, len(counters), counted)
	}
	f.optional = f.optional || p.Min == 0
	return f
}

// body compiles one occurrence of a particle.
func (c *compiler) body(p *Particle, counters []counter, repeats bool) fragment {
	if p.Kind == Leaf {
		s := &state{id: len(c.states), term: p.Term, counters: counters, repeats: repeats, required: p.Min > 0}
		c.states = append(c.states, s)
		_, known := c.Slots[p.Term.Name]
		if !known && p.Term.Wildcard == nil {
			c.Slots[p.Term.Name] = int32(len(c.Slots))
		}
		return fragment{first: []*state{s}, last: []*state{s}}
	}
	f := fragment{optional: p.Kind != Choice}
	for _, child := range p.Children {
		next := c.particle(child, counters, repeats)
		switch p.Kind {
		case Choice:
			f = fragment{append(f.first, next.first...), append(f.last, next.last...), f.optional || next.optional}
		case All:
			f.optional = f.optional && next.optional
		default:
			c.link(f.last, next.first, len(counters), false)
			if f.optional {
				f.first = append(f.first, next.first...)
			}
			if !next.optional {
				f.last = nil
				f.optional = false
			}
			f.last = append(f.last, next.last...)
		}
	}
	return f
}

// link adds an edge from each of some states to each of others.
func (c *compiler) link(from, to []*state, keep int, again bool) {
	*c.budget -= Budget(len(from) * len(to))
	if *c.budget < 0 {
		return
	}
	for _, s := range from {
		for _, next := range to {
			s.edges = append(s.edges, Edge{to: next, Element: next.term.Element, Slot: c.Slots[next.term.Name], keep: int32(keep), again: again})
		}
	}
}

// finish drops repeated edges, puts the rest in schema order and marks the direct ones.
func (c *compiler) finish(s *state) {
	slices.SortStableFunc(s.edges, func(a, b Edge) int { return a.to.id - b.to.id })
	s.edges = slices.Clone(slices.Compact(s.edges))
	uses := map[int32]int{}
	var open []*Term
	for _, e := range s.edges {
		term := e.to.term
		if term.Wildcard != nil || term.Substitutes != nil {
			open = append(open, term)
		} else {
			uses[e.Slot]++
		}
	}
	if len(open) > maxOpenTerms {
		return
	}
	for i := range s.edges {
		e := &s.edges[i]
		term := e.to.term
		rivals := 0
		if c.all || term.Wildcard != nil || e.again || int(e.keep) < len(s.counters) {
			continue
		}
		for _, other := range open {
			if other.matches(term.Name) {
				rivals++
			}
		}
		if uses[e.Slot]+rivals == 1 {
			e.direct = term.Name
		}
	}
}

// Terms yields every term, and whether it can occur more than once in its place.
func (m *Model) Terms(yield func(term *Term, repeats bool) bool) {
	for _, s := range m.states[1:] {
		if !yield(s.term, s.repeats) {
			return
		}
	}
}
