package fragments

import (
	"fmt"
	"math/big"
	"slices"
)

// graph holds which piece can follow which state.
type graph struct {
	*ordering
	rules  *rules
	pieces []Piece
	closes [][]byte // firstClosed of each piece
	start  *state
	states map[string]*state
	found  []*state // in order of discovery
	// closed is set once every state that any order can reach has been followed.
	closed bool
}

func (o *ordering) newGraph(pieces []Piece) *graph {
	g := &graph{ordering: o, rules: newRules(o.Options), pieces: pieces, start: new(state), states: map[string]*state{}}
	for _, p := range pieces {
		g.closes = append(g.closes, firstClosed(o.outline(p, false)[0]))
	}
	g.found = []*state{g.start}
	g.start.needs = new(big.Int)
	for queue := []*state{g.start}; len(queue) > 0; queue = queue[1:] {
		// Several pieces that fit almost anywhere, such as ones without a tag, multiply the states.
		// Then the search goes unpruned.
		if len(g.found) > 20*len(pieces)+100 || !g.spend(len(pieces)) {
			return g
		}
		from := queue[0]
		for _, e := range g.follow(from, func(piece int) bool { return from.needs.Bit(piece) == 0 }) {
			needs := new(big.Int).SetBit(from.needs, e.piece, 1)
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

// follow returns the edges that leave a state, in the pieces' order of arrival: at least those of the wanted pieces.
func (g *graph) follow(from *state, wanted func(piece int) bool) []edge {
	edges := from.edges
	mayClose := from.mayClose()
	for i, p := range g.pieces {
		if from.tried.Bit(i) == 1 || !wanted(i) {
			continue
		}
		from.tried.SetBit(&from.tried, i, 1)
		if !g.spend(30) || !mayClose(g.closes[i]) {
			continue
		}
		if e, ok := g.step(g.rules, from, p); ok && g.keep(32) {
			e.piece, e.to = i, g.intern(e.to)
			at, _ := slices.BinarySearchFunc(edges, i, func(e edge, i int) int { return e.piece - i })
			edges = slices.Insert(slices.Clip(edges), at, e) // a copy, since a search may be ranging over the old list
		}
	}
	from.edges = edges
	return edges
}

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
		g.keep(500 + 2*len(key))
	}
	return g.states[string(key)]
}

// links is a closed graph seen piece to piece, which allows more than the states do but is quick to reason about.
type links struct {
	next, previous [][]int
	first, last    []bool // can begin or end a document
}

func (g *graph) links(collation collations) *links {
	n := len(g.pieces)
	l := &links{make([][]int, n), make([][]int, n), make([]bool, n), make([]bool, n)}
	type arrival struct {
		piece int
		at    *state
	}
	seen := map[arrival]bool{}
	for _, from := range g.found {
		for _, e := range from.edges {
			if e.ascends&collation == 0 {
				continue
			}
			l.first[e.piece] = l.first[e.piece] || from == g.start
			l.last[e.piece] = l.last[e.piece] || e.to.complete
			if seen[arrival{e.piece, e.to}] {
				continue
			}
			seen[arrival{e.piece, e.to}] = true
			for _, next := range e.to.edges {
				if next.ascends&collation != 0 && next.piece != e.piece {
					l.next[e.piece] = append(l.next[e.piece], next.piece)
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

// viable reports whether the unused pieces could all still find a place after the piece last (-1 for none): each must
// be reachable, and have a predecessor and a successor of its own.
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

// unmatched gives as many needy pieces as it can a free partner each, and returns those that get none.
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
