package content

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// MaxReadings bounds the ways of counting the same children that are followed at once.
const MaxReadings = 256

// Cursor is a place in a model.
//
// Nested repeats such as (a{1,2}){2} can count the same children in several ways. Each such reading is a state's id
// followed by the counters. Nearly always there is one, and then its state is in at.
type Cursor struct {
	at       *state
	readings []int // may be empty while at is set and every counter is zero
	spare    []int
	model    *Model
}

// elsewhere has no edges and is not final, which keeps the quick paths away from a cursor with several readings.
var elsewhere = &state{}

// Reset moves to the start of a model.
func (c *Cursor) Reset(m *Model) {
	c.model = m
	c.at = m.states[0]
	c.readings = c.readings[:0]
}

// Direct takes a child that needs no counting, and otherwise returns nil and leaves it to Step.
func (c *Cursor) Direct(name xmlscan.QName) *Edge {
	edges := c.at.edges
	for i := range edges {
		if e := &edges[i]; e.direct == name {
			c.at = e.to
			return e
		}
	}
	return nil
}

// current returns the readings, written out in full.
func (c *Cursor) current() []int {
	if len(c.readings) == 0 {
		c.readings = append(c.readings, make([]int, c.model.width+1)...)
	}
	if c.at != elsewhere {
		c.readings[0] = c.at.id
	}
	return c.readings
}

func (c *Cursor) moveTo(readings []int) {
	c.spare = c.readings
	c.readings = readings
	c.at = elsewhere
	if len(readings) == c.model.width+1 {
		c.at = c.model.states[readings[0]]
	}
}

// Step takes a child and returns the term that it matches. If it may not come here, Step returns nil and stays.
func (c *Cursor) Step(name xmlscan.QName) *Term {
	var matched *Term
	m := c.model
	next := c.spare[:0]
	for reading := range slices.Chunk(c.current(), m.width+1) {
		from := m.states[reading[0]]
		for i := range from.edges {
			if e := &from.edges[i]; e.to.term.matches(name) && m.allows(reading, e) {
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

// Overloaded says that readings had to be left out, so the cursor's later answers may be wrong.
func (c *Cursor) Overloaded() bool { return len(c.readings) > MaxReadings*(c.model.width+1) }

// Done says whether the children may end here.
func (c *Cursor) Done() bool { return c.at.final && len(c.at.counters) == 0 || c.doneCounting() }

func (c *Cursor) doneCounting() bool {
	for reading := range slices.Chunk(c.current(), c.model.width+1) {
		if s := c.model.states[reading[0]]; c.model.all && c.model.unmarked(reading) == nil || s.final && s.short(reading, 0) == nil {
			return true
		}
	}
	return false
}

// short returns a counter, from the given depth in, whose particle has not yet occurred often enough.
func (s *state) short(reading []int, depth int) *counter {
	for i := depth; i < len(s.counters); i++ {
		if reading[1+i]+1 < s.counters[i].min {
			return &s.counters[i]
		}
	}
	return nil
}

// unmarked returns the required members of an all group that have not occurred.
func (m *Model) unmarked(reading []int) (lacking []*state) {
	for _, s := range m.states[1:] {
		if s.required && reading[s.id] == 0 {
			lacking = append(lacking, s)
		}
	}
	return lacking
}

func (m *Model) allows(reading []int, e *Edge) bool {
	return !m.exhausted(reading, e) && m.states[reading[0]].short(reading, int(e.keep)) == nil
}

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
		if k := e.to.counters[e.keep-1]; k.max != Unbounded || next[e.keep]+1 < k.min {
			next[e.keep]++
		}
	}
	return readings
}

// prune settles the last reading against the others, keeping none that another makes needless.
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

// Save returns the place as plain numbers.
func (c *Cursor) Save() []int { return slices.Clone(c.current()) }

// Load moves to a place that Save gave for the same model, and says whether it is one.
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
