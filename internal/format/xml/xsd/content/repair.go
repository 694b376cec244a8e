package content

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// Gap is a child that is missing.
type Gap struct {
	Term *Term
	// Others are the terms that would have done as well.
	Others []*Term
	// Least is the child's minimum if it is there, but too few times. Otherwise it is zero.
	Least int
}

// Find returns a term that matches name anywhere in the model, or nil. Unless the model is an xs:all, it also returns
// the position just after that term, for Cursor.Load.
func (m *Model) Find(name xmlscan.QName) (term *Term, after []int) {
	for _, s := range m.states[1:] {
		if s.term.Wildcard == nil && s.term.matches(name) {
			if !m.all {
				after = append([]int{s.id}, make([]int, m.width)...)
			}
			return s.term, after
		}
	}
	return nil, nil
}

// Expected returns the terms that may come next.
func (c *Cursor) Expected() (terms []*Term) {
	for reading := range slices.Chunk(c.current(), c.model.width+1) {
		edges := c.model.states[reading[0]].edges
		for i := range edges {
			e := &edges[i]
			if c.model.allows(reading, e) && !slices.Contains(terms, e.to.term) {
				terms = append(terms, e.to.term)
			}
		}
	}
	return terms
}

// Last returns the term of the latest child, or nil.
func (c *Cursor) Last() *Term { return c.model.states[c.current()[0]].term }

// SkipAhead moves past a child that may only come later, and returns the fewest children that must be missing before
// it. Among equally short ways, it takes the one through the names in prefer. If there is no way, it returns false and
// does not move.
func (c *Cursor) SkipAhead(name xmlscan.QName, prefer []string) ([]Gap, bool) {
	if c.model.all {
		return nil, false
	}
	arrives := func(s *state) bool { return s.term.Wildcard == nil && s.term.matches(name) }
	way := c.search(arrives, prefer)
	if way == nil {
		return nil, false
	}
	gaps := c.gaps(way[:len(way)-1], int(way[0].keep), arrives)
	for _, e := range way {
		c.moveTo(c.model.follow(c.spare[:0], c.reading(), e))
	}
	return gaps, true
}

// Lacking returns the fewest children that would complete the content. It is empty if none can.
func (c *Cursor) Lacking(prefer []string) (gaps []Gap) {
	if c.model.all {
		for _, s := range c.model.missingFromAll(c.reading()) {
			gaps = append(gaps, Gap{Term: s.term})
		}
		return gaps
	}
	var way []*Edge
	keep := 0
	if !c.model.states[c.reading()[0]].final {
		way = c.search(func(s *state) bool { return s.final }, prefer)
		if way != nil {
			keep = int(way[0].keep)
		}
	}
	return c.gaps(way, keep, nil)
}

func (c *Cursor) reading() []int { return c.current()[:c.model.width+1] }

// search returns the fewest edges that lead to a goal, or nil. It ignores minimum counts.
func (c *Cursor) search(goal func(*state) bool, prefer []string) []*Edge {
	type step struct {
		edge *Edge
		from int
	}
	reading := c.reading()
	start := c.model.states[reading[0]]
	queue := []step{{edge: &Edge{to: start}}}
	seen := make([]bool, len(c.model.states))
	for i := 0; i < len(queue); i++ {
		at := queue[i].edge.to
		if i > 0 && goal(at) {
			var way []*Edge
			for ; i > 0; i = queue[i].from {
				way = append(way, queue[i].edge)
			}
			slices.Reverse(way)
			return way
		}
		for _, preferred := range []bool{true, false} {
			for j := range at.edges {
				e := &at.edges[j]
				if seen[e.to.id] || preferred != slices.Contains(prefer, e.to.term.String()) || c.model.exhausted(reading, e) {
					continue
				}
				seen[e.to.id] = true
				queue = append(queue, step{e, i})
			}
		}
	}
	return nil
}

// gaps describes the missing children that the edges of way stand for. They lead up to a state that arrives accepts, or
// to the end of the content if arrives is nil.
func (c *Cursor) gaps(way []*Edge, keep int, arrives func(*state) bool) (gaps []Gap) {
	from := c.model.states[c.reading()[0]]
	k := from.belowMinimum(c.reading(), keep)
	if k != nil {
		gaps = append(gaps, Gap{Term: k.first.term, Least: k.min})
	}
	for i, e := range way {
		gap := Gap{Term: e.to.term}
		onward := arrives
		if i+1 < len(way) {
			onward = func(s *state) bool { return s == way[i+1].to }
		}
		for _, other := range from.edges {
			leadsOn := onward == nil && other.to.final ||
				onward != nil && slices.ContainsFunc(other.to.edges, func(next Edge) bool { return onward(next.to) })
			if other.to != e.to && leadsOn {
				gap.Others = append(gap.Others, other.to.term)
			}
		}
		gaps = append(gaps, gap)
		from = e.to
	}
	return gaps
}
