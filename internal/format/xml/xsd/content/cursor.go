package content

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// MaxReadings is the most readings that a cursor follows at once.
const MaxReadings = 256

// Cursor is a position in a model.
//
// With nested repeats such as (a{1,2}){2}, the same children can be counted in several ways, and only later children
// show which is right. Each way is called a reading, and the cursor follows all of them. A reading is the id of a state
// followed by Model.width counters, and readings holds them end to end. Nearly always there is just one, and at is then
// its state.
type Cursor struct {
	at       *state
	readings []int // may be empty while at is set and every counter is zero
	spare    []int
	model    *Model
}

// severalStates is a cursor's at while it has several readings. It has no edges and is not final, so the fast paths in
// Direct and Done never apply.
var severalStates = &state{}

// Reset moves to the start of a model.
func (c *Cursor) Reset(m *Model) {
	c.model = m
	c.at = m.states[0]
	c.readings = c.readings[:0]
}

// Direct is the fast path. It moves past a child whose name alone decides the edge, and returns that edge. Otherwise it
// returns nil, and the caller must use Step.
func (c *Cursor) Direct(name xmlscan.QName) *Edge {
	edges := c.at.edges
	for i := range edges {
		e := &edges[i]
		if e.direct == name {
			c.at = e.to
			return e
		}
	}
	return nil
}

// current returns the readings, brought up to date with any moves that Direct has made.
func (c *Cursor) current() []int {
	if len(c.readings) == 0 {
		c.readings = append(c.readings, make([]int, c.model.width+1)...)
	}
	if c.at != severalStates {
		c.readings[0] = c.at.id
	}
	return c.readings
}

func (c *Cursor) moveTo(readings []int) {
	c.spare = c.readings
	c.readings = readings
	c.at = severalStates
	if len(readings) == c.model.width+1 {
		c.at = c.model.states[readings[0]]
	}
}

// Step moves past a child, and returns the term that it matches. If the child may not come here, Step returns nil and
// does not move.
func (c *Cursor) Step(name xmlscan.QName) *Term {
	var matched *Term
	m := c.model
	next := c.spare[:0]
	for reading := range slices.Chunk(c.current(), m.width+1) {
		from := m.states[reading[0]]
		for i := range from.edges {
			e := &from.edges[i]
			if e.to.term.matches(name) && m.allows(reading, e) {
				next = m.prune(m.follow(next, reading, e))
				if matched == nil || matched.Wildcard != nil {
					matched = e.to.term
				}
			}
		}
	}
	if matched != nil {
		c.moveTo(next)
	}
	return matched
}

// TooManyReadings reports whether readings had to be left out, so that the cursor's later answers may be wrong.
func (c *Cursor) TooManyReadings() bool { return len(c.readings) > MaxReadings*(c.model.width+1) }

// Done says whether the children may end here.
func (c *Cursor) Done() bool { return c.at.final && len(c.at.counters) == 0 || c.doneCounting() }

func (c *Cursor) doneCounting() bool {
	for reading := range slices.Chunk(c.current(), c.model.width+1) {
		s := c.model.states[reading[0]]
		if c.model.all && c.model.missingFromAll(reading) == nil || s.final && s.belowMinimum(reading, 0) == nil {
			return true
		}
	}
	return false
}

// belowMinimum returns a counter whose particle has not yet occurred often enough, or nil. It passes over the outermost
// depth counters.
func (s *state) belowMinimum(reading []int, depth int) *counter {
	for i := depth; i < len(s.counters); i++ {
		if reading[1+i]+1 < s.counters[i].min {
			return &s.counters[i]
		}
	}
	return nil
}

// missingFromAll returns the required members of an all group that have not occurred.
func (m *Model) missingFromAll(reading []int) (lacking []*state) {
	for _, s := range m.states[1:] {
		if s.required && reading[s.id] == 0 {
			lacking = append(lacking, s)
		}
	}
	return lacking
}

// allows reports whether the counters of a reading let it take an edge.
func (m *Model) allows(reading []int, e *Edge) bool {
	return !m.exhausted(reading, e) && m.states[reading[0]].belowMinimum(reading, int(e.keep)) == nil
}

// exhausted reports whether taking an edge would pass a maximum.
func (m *Model) exhausted(reading []int, e *Edge) bool {
	if m.all {
		return reading[e.to.id] > 0
	}
	return e.again && reading[e.keep]+1 >= e.to.counters[e.keep-1].max
}

// follow appends the reading that an edge leads to.
func (m *Model) follow(readings, reading []int, e *Edge) []int {
	readings = append(readings, reading...)
	next := readings[len(readings)-len(reading):]
	next[0] = e.to.id
	if m.all {
		next[e.to.id] = 1
		return readings
	}
	clear(next[1+e.keep:])
	if e.again {
		// With no maximum, all counts past the minimum are alike.
		k := e.to.counters[e.keep-1]
		if k.max != Unbounded || next[e.keep]+1 < k.min {
			next[e.keep]++
		}
	}
	return readings
}

// prune is called after a reading has been appended. It drops that reading if another covers it, and otherwise drops
// those that it covers.
func (m *Model) prune(readings []int) []int {
	size := m.width + 1
	last := len(readings) - size
	added := readings[last:]
	kept := 0
	for i := 0; i < last; i += size {
		if m.covers(readings[i:i+size], added) {
			return readings[:last]
		}
	}
	for i := 0; i < last; i += size {
		if !m.covers(added, readings[i:i+size]) {
			kept += copy(readings[kept:], readings[i:i+size])
		}
	}
	if kept <= MaxReadings*size {
		kept += copy(readings[kept:], added)
	}
	return readings[:kept]
}

// covers says whether reading a accepts every continuation that b does.
func (m *Model) covers(a, b []int) bool {
	if a[0] != b[0] || m.all {
		return slices.Equal(a, b)
	}
	for i, k := range m.states[a[0]].counters {
		x := a[1+i]
		y := b[1+i]
		if x < y && x+1 < k.min || x > y && k.max != Unbounded {
			return false
		}
	}
	return true
}

// Save returns the position as plain numbers.
func (c *Cursor) Save() []int { return slices.Clone(c.current()) }

// Load moves to a position that Save returned for the same model. It reports false if saved cannot be one.
func (c *Cursor) Load(saved []int) bool {
	size := c.model.width + 1
	for i := 0; i < len(saved); i += size {
		if saved[i] < 0 || saved[i] >= len(c.model.states) {
			return false
		}
	}
	if len(saved) == 0 || len(saved)%size != 0 {
		return false
	}
	c.moveTo(append(c.spare[:0], saved...))
	return true
}
