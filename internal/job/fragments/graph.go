package fragments

import (
	"fmt"
	"math/big"
	"slices"
)

// graph records which fragment can follow which state. Its nodes are states, and its edges are fragments.
type graph struct {
	*ordering
	rules     *rules
	fragments []Fragment
	// firstClosedBy has the result of firstClosed for each fragment.
	firstClosedBy [][]byte
	start         *state
	states        map[string]*state
	found         []*state // in order of discovery
	// closed is set once every state that any order can reach has been followed.
	closed bool
}

// newGraph explores the states that the fragments can reach, breadth first.
func (o *ordering) newGraph(fragments []Fragment) *graph {
	g := &graph{ordering: o, rules: newRules(o.Options), fragments: fragments, start: new(state), states: map[string]*state{}}
	for _, p := range fragments {
		g.firstClosedBy = append(g.firstClosedBy, firstClosed(o.outline(p, false)[0]))
	}
	g.found = []*state{g.start}
	g.start.needs = new(big.Int)
	for queue := []*state{g.start}; len(queue) > 0; queue = queue[1:] {
		// Fragments that fit almost anywhere, such as those without a tag, multiply the states. The graph then stays
		// open, and the search explores it as it goes, without pruning.
		if len(g.found) > 20*len(fragments)+100 || !g.spend(len(fragments)) {
			return g
		}
		from := queue[0]
		for _, e := range g.follow(from, func(fragment int) bool { return from.needs.Bit(fragment) == 0 }) {
			needs := new(big.Int).SetBit(from.needs, e.fragment, 1)
			g.spend(100)
			if e.to.needs == nil || needs.And(needs, e.to.needs).Cmp(e.to.needs) != 0 {
				queue = append(queue, e.to)
				e.to.needs = needs
			}
		}
	}
	g.closed = true
	return g
}

// follow returns the edges that leave a state, in the fragments' order of arrival. It first tries each wanted fragment
// that has not been tried there yet.
func (g *graph) follow(from *state, wanted func(fragment int) bool) []edge {
	edges := from.edges
	mayClose := from.mayClose()
	for i, p := range g.fragments {
		if from.tried.Bit(i) == 1 || !wanted(i) {
			continue
		}
		from.tried.SetBit(&from.tried, i, 1)
		if !g.spend(30) || !mayClose(g.firstClosedBy[i]) {
			continue
		}
		e, ok := g.step(g.rules, from, p)
		if ok && g.reserve(32) {
			e.fragment = i
			e.to = g.intern(e.to)
			at, _ := slices.BinarySearchFunc(edges, i, func(e edge, i int) int { return e.fragment - i })
			// Clip forces a copy, since a search may be ranging over the old list.
			edges = slices.Insert(slices.Clip(edges), at, e)
		}
	}
	from.edges = edges
	return edges
}

// intern returns the graph's own state that equals s, and adds s if there is none.
func (g *graph) intern(s *state) *state {
	key := fmt.Appendf(nil, "%v %q %p %t %v %q", s.encoding, s.carry, s.scan.DTD, s.scan.Closed, s.spine, s.key)
	for _, el := range s.scan.Open {
		key = fmt.Appendf(key, "%s%q", el.Name, el.Bindings)
	}
	key = append(append(key, 0), s.text...)
	g.spend(2000 + len(key))
	if g.states[string(key)] == nil {
		g.found = append(g.found, s)
		g.states[string(key)] = s
		g.reserve(500 + 2*len(key))
	}
	return g.states[string(key)]
}

// links says which fragment of a closed graph can follow which, whatever the state. That allows more orders than the
// states do, but is quick to reason about, so the search uses it to give up hopeless paths early.
type links struct {
	next, previous [][]int
	first, last    []bool // can begin or end a document
}

func (g *graph) links(collation collations) *links {
	n := len(g.fragments)
	l := &links{make([][]int, n), make([][]int, n), make([]bool, n), make([]bool, n)}
	type arrival struct {
		fragment int
		at       *state
	}
	seen := map[arrival]bool{}
	for _, from := range g.found {
		for _, e := range from.edges {
			if e.ascends&collation == 0 {
				continue
			}
			l.first[e.fragment] = l.first[e.fragment] || from == g.start
			l.last[e.fragment] = l.last[e.fragment] || e.to.complete
			if seen[arrival{e.fragment, e.to}] {
				continue
			}
			seen[arrival{e.fragment, e.to}] = true
			for _, next := range e.to.edges {
				if next.ascends&collation != 0 && next.fragment != e.fragment {
					l.next[e.fragment] = append(l.next[e.fragment], next.fragment)
				}
			}
		}
	}
	for i := range l.next {
		slices.Sort(l.next[i])
		l.next[i] = slices.Compact(l.next[i])
		for _, j := range l.next[i] {
			l.previous[j] = append(l.previous[j], i)
		}
	}
	return l
}

// viable reports whether all unused fragments could still be placed after the fragment last, which is -1 at the start.
// Each must be reachable, and have a predecessor and a successor that no other needs.
func (g *graph) viable(l *links, used []bool, last int) bool {
	reached := slices.Clone(used)
	var queue []int
	for i := range used {
		if i == last || !used[i] && l.first[i] {
			reached[i] = true
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		g.spend(10 + 2*len(l.next[queue[0]]))
		for _, next := range l.next[queue[0]] {
			if !reached[next] {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	unused := func(i int) bool { return !used[i] }
	free := func(i int) bool { return !used[i] || i == last }
	return !slices.Contains(reached, false) &&
		g.unmatched(l.previous, func(i int) bool { return unused(i) && !l.first[i] }, free) == nil &&
		g.unmatched(l.next, func(i int) bool { return free(i) && !l.last[i] }, unused) == nil
}

// unmatched gives as many needy fragments as it can a free partner each, and returns those that get none. It is
// bipartite matching by augmenting paths.
func (g *graph) unmatched(partners [][]int, needy, free func(int) bool) (left []int) {
	takenBy := slices.Repeat([]int{-1}, len(partners))
	tried := slices.Repeat([]int{-1}, len(partners))
	var match func(i, round int) bool
	match = func(i, round int) bool {
		g.spend(20 + 8*len(partners[i]))
		for _, j := range partners[i] {
			if takenBy[j] < 0 && free(j) {
				takenBy[j] = i
				return true
			}
		}
		for _, j := range partners[i] {
			if takenBy[j] >= 0 && tried[j] != round {
				tried[j] = round
				if match(takenBy[j], round) {
					takenBy[j] = i
					return true
				}
			}
		}
		return false
	}
	for i := range partners {
		if needy(i) && !match(i, i) {
			left = append(left, i)
		}
	}
	return left
}
