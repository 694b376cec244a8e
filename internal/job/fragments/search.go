package fragments

import "slices"

// byContent orders fragments from their bytes alone.
func (o *ordering) byContent(fragments []Fragment) {
	fragments = slices.DeleteFunc(fragments, func(p Fragment) bool {
		if p.Summary.Size == 0 {
			o.result.Spare = append(o.result.Spare, p)
		}
		return p.Summary.Size == 0
	})
	fragments = o.takeWhole(fragments)
	for len(fragments) > 0 {
		o.begin()
		if len(fragments) > MaxFragments {
			o.bound("%d pieces", MaxFragments)
		}
		s := newSearch(o.newGraph(fragments))
		s.cover()
		basis := ByArrival
		if len(s.covers) == 1 && o.err == nil {
			basis = ByContent
		}
		if basis == ByContent || len(s.covers) > 0 && o.Arrival {
			for _, order := range s.covers[0] {
				o.deliver(order, basis)
			}
			return
		}
		hold := s.explain()
		proved := s.separate()
		if len(proved) == 0 {
			o.result.hold(fragments, hold)
			return
		}
		for _, order := range proved {
			o.deliver(order, ByContent)
		}
		fragments = without(fragments, slices.Concat(proved...))
	}
}

// takeWhole delivers each fragment that is a document, and returns the others.
func (o *ordering) takeWhole(fragments []Fragment) (rest []Fragment) {
	o.begin()
	for _, p := range fragments {
		if o.isWhole(p, fragments) {
			o.deliver([]Fragment{p}, Whole)
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}

// isWhole reports whether a fragment begins with an XML declaration and is a complete document. Whatever else is wrong
// with it is for its flow to report. Without a declaration it might be one element from the middle of a document.
func (o *ordering) isWhole(p Fragment, others []Fragment) bool {
	if p.Summary.Gzip {
		return o.accept([]Fragment{p}).ok
	}
	e, read := o.step(new(rules), new(state), p)
	return read && e.to.complete && declaration(o.text) != nil && !o.isFollowed(e.to, p, others) && o.err == nil
}

// isWholeUndeclared is isWhole for a fragment without an XML declaration. It must have the flow's root element, fit
// neither before nor after any of the others, and be accepted.
func (o *ordering) isWholeUndeclared(p Fragment, others []Fragment) bool {
	if o.Transaction == nil || len(o.Transaction.Steps) < 2 || o.Transaction.Steps[0].Name == "*" {
		return false
	}
	r := &rules{transaction: o.Transaction.Steps}
	e, read := o.step(r, new(state), p)
	if !read || !e.to.complete || o.isFollowed(e.to, p, others) {
		return false
	}
	precedes := func(other Fragment) bool {
		before, begins := o.step(r, new(state), other)
		if !begins || other.Summary.Size == 0 {
			return false
		}
		_, follows := o.step(r, before.to, p)
		return follows
	}
	return !slices.ContainsFunc(others, precedes) && o.accept([]Fragment{p}).ok
}

// isFollowed reports whether another fragment can follow p, which ends in the state end. A last line break can.
func (o *ordering) isFollowed(end *state, p Fragment, others []Fragment) bool {
	return slices.ContainsFunc(others, func(next Fragment) bool {
		_, follows := o.step(new(rules), end, next)
		return follows && next.ID != p.ID && next.Summary.Size > 0
	})
}

// search walks the graph depth first, looking for covers. A cover is a set of accepted documents that together use
// every fragment once. One cover is an answer, and two mean that the order is ambiguous.
type search struct {
	*graph
	twin      []int // the previous fragment with the same bytes, or -1
	kind      []int // the first fragment with the same bytes
	collation collations
	pruning   *links

	used   []bool
	path   []edge
	starts []int // where in path the documents begin

	// covers has the different covers found so far. Each is a list of documents.
	covers [][][]Fragment
	// longest is the longest path within one document, which helps to explain a failure.
	longest []edge
	refused []Fragment // the first order that Accept refused
	refusal string
}

func newSearch(g *graph) *search {
	s := &search{graph: g, used: make([]bool, len(g.fragments))}
	latest := map[string]int{}
	for i, p := range g.fragments {
		if j, ok := latest[p.Summary.SHA256]; ok {
			s.twin = append(s.twin, j)
			s.kind = append(s.kind, s.kind[j])
		} else {
			s.twin = append(s.twin, -1)
			s.kind = append(s.kind, i)
		}
		latest[p.Summary.SHA256] = i
	}
	return s
}

// collations returns the ways of comparing keys that could give different orders, and so each need a search.
func (s *search) collations() []collations {
	differ := func(from *state) bool {
		return slices.ContainsFunc(from.edges, func(e edge) bool { return e.ascends != shorterFirst|asText })
	}
	if s.rules.key != nil && (!s.closed || slices.ContainsFunc(s.found, differ)) {
		return []collations{shorterFirst, asText}
	}
	return []collations{shorterFirst}
}

// try extends the path by each unused fragment that can follow a state, calls then, and takes the fragment back. Of
// fragments with the same bytes it tries only the first unused one.
func (s *search) try(from *state, then func(edge)) {
	s.spend(50 + 3*len(s.fragments))
	for _, e := range s.follow(from, func(fragment int) bool { return !s.used[fragment] }) {
		twin := s.twin[e.fragment]
		if len(s.covers) > 1 || !s.spend(20) {
			return
		}
		if s.used[e.fragment] || twin >= 0 && !s.used[twin] || e.ascends&s.collation == 0 {
			continue
		}
		s.path = append(s.path, e)
		s.used[e.fragment] = true
		then(e)
		s.path = s.path[:len(s.path)-1]
		s.used[e.fragment] = false
	}
}

// cover searches until it has found two covers, or there are no more.
func (s *search) cover() {
	for _, s.collation = range s.collations() {
		if s.closed {
			s.pruning = s.links(s.collation)
		}
		s.beginDocument(0)
	}
}

// beginDocument starts a further document, with a fragment whose kind is not below least. Ordering the documents by
// their first fragments in this way finds each cover only once.
func (s *search) beginDocument(least int) {
	s.starts = append(s.starts, len(s.path))
	s.try(s.start, func(e edge) {
		if s.kind[e.fragment] >= least {
			s.extend(e)
		}
	})
	s.starts = s.starts[:len(s.starts)-1]
}

// extend goes on from the edge that the path has just taken.
func (s *search) extend(e edge) {
	if len(s.starts) == 1 && len(s.path) > len(s.longest) {
		s.longest = slices.Clone(s.path)
	}
	if len(s.path) == len(s.fragments) {
		if e.to.complete {
			s.checkCover()
		}
		return
	}
	if s.pruning != nil && !s.viable(s.pruning, s.used, e.fragment) {
		return
	}
	s.try(e.to, s.extend)
	if e.to.complete {
		s.beginDocument(s.kind[s.path[s.starts[len(s.starts)-1]].fragment])
	}
}

// checkCover records the path as a cover if Accept takes all its documents, and they differ from the first cover's.
func (s *search) checkCover() {
	var cover [][]Fragment
	for i, end := range append(slices.Clone(s.starts[1:]), len(s.path)) {
		cover = append(cover, s.order(s.path[s.starts[i]:end]))
	}
	if len(s.covers) > 0 && s.sameDocuments(cover, s.covers[0]) {
		return
	}
	for _, order := range cover {
		v := s.accept(order)
		if !v.ok {
			if s.refusal == "" {
				s.refused = order
				s.refusal = v.reason
			}
			return
		}
	}
	s.covers = append(s.covers, cover)
}

// sameDocuments reports whether two covers have the same documents, in any order. Their order can differ where their
// first fragments have the same bytes.
func (s *search) sameDocuments(a, b [][]Fragment) bool {
	b = slices.Clone(b)
	for _, order := range a {
		i := slices.IndexFunc(b, func(other []Fragment) bool { return s.sameBytes(order, other) })
		if i < 0 {
			return false
		}
		b = slices.Delete(b, i, i+1)
	}
	return len(b) == 0
}

func (s *search) order(path []edge) []Fragment {
	s.spend(100 * len(path))
	order := make([]Fragment, len(path))
	for i, e := range path {
		order[i] = s.fragments[e.fragment]
	}
	return order
}

// separate returns the documents that are certain although other fragments are left. Such a document meets its stated
// count and shares no fragment with another fitting document. Nor could it take in a left-over fragment in which no
// transaction starts, since the count would not show that one to be missing.
func (s *search) separate() (proved [][]Fragment) {
	if !s.Counted || s.err != nil || len(s.covers) > 0 && len(s.covers[0]) == 1 {
		return nil
	}
	s.covers = nil
	var fitting [][]edge
	var walk func(edge)
	walk = func(e edge) {
		if e.to.complete {
			order := s.order(s.path)
			known := func(other []edge) bool { return s.sameBytes(order, s.order(other)) }
			if s.accept(order).ok && !slices.ContainsFunc(fitting, known) {
				fitting = append(fitting, slices.Clone(s.path))
			}
		}
		s.try(e.to, walk)
	}
	for _, s.collation = range s.collations() {
		s.try(s.start, walk)
	}
	claims := make([]int, len(s.fragments))
	for _, e := range slices.Concat(fitting...) {
		claims[e.fragment]++
	}
	doubtful := func(e edge) bool {
		return claims[e.fragment] > 1 || slices.ContainsFunc(e.to.edges, func(next edge) bool { return claims[next.fragment] == 0 && !next.counted })
	}
	for _, path := range fitting {
		if s.err == nil && !slices.ContainsFunc(path, doubtful) {
			proved = append(proved, s.order(path))
		}
	}
	return proved
}
