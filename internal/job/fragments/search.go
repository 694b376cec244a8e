package fragments

import "slices"

// byContent orders pieces from their bytes alone.
func (o *ordering) byContent(pieces []Piece) {
	pieces = slices.DeleteFunc(pieces, func(p Piece) bool {
		if p.Summary.Size == 0 {
			o.result.Spare = append(o.result.Spare, p)
		}
		return p.Summary.Size == 0
	})
	pieces = o.takeWhole(pieces)
	for len(pieces) > 0 {
		o.begin()
		if len(pieces) > MaxPieces {
			o.bound("%d pieces", MaxPieces)
		}
		s := newSearch(o.newGraph(pieces))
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
			o.result.hold(pieces, hold)
			return
		}
		for _, order := range proved {
			o.deliver(order, ByContent)
		}
		pieces = without(pieces, slices.Concat(proved...))
	}
}

// takeWhole delivers each piece that is a document, and returns the others.
func (o *ordering) takeWhole(pieces []Piece) (rest []Piece) {
	o.begin()
	for _, p := range pieces {
		if o.isWhole(p, pieces) {
			o.deliver([]Piece{p}, Whole)
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}

// isWhole reports whether a piece declares itself a document and is one. Whatever else is wrong with such a document
// is for its flow to report. Without a declaration it may be an element out of the middle.
func (o *ordering) isWhole(p Piece, others []Piece) bool {
	if p.Summary.Gzip {
		return o.accept([]Piece{p}).ok
	}
	e, read := o.step(new(rules), new(state), p)
	return read && e.to.complete && declaration(o.text) != nil && !o.isFollowed(e.to, p, others) && o.err == nil
}

// isWholeUndeclared takes the flow's own root element in place of a declaration, if the piece then passes every check.
func (o *ordering) isWholeUndeclared(p Piece, others []Piece) bool {
	if o.Transaction == nil || len(o.Transaction.Steps) < 2 || o.Transaction.Steps[0].Name == "*" {
		return false
	}
	r := &rules{transaction: o.Transaction.Steps}
	e, read := o.step(r, new(state), p)
	return read && e.to.complete && !o.isFollowed(e.to, p, others) && !slices.ContainsFunc(others, func(other Piece) bool {
		before, begins := o.step(r, new(state), other)
		begins = begins && other.Summary.Size > 0
		if begins {
			_, begins = o.step(r, before.to, p)
		}
		return begins
	}) && o.accept([]Piece{p}).ok
}

func (o *ordering) isFollowed(end *state, p Piece, others []Piece) bool {
	return slices.ContainsFunc(others, func(next Piece) bool {
		_, follows := o.step(new(rules), end, next)
		return follows && next.ID != p.ID && next.Summary.Size > 0
	})
}

// search walks the graph depth first.
type search struct {
	*graph
	twin      []int // the previous piece with the same bytes, or -1
	kind      []int // the first piece with the same bytes
	collation collations
	pruning   *links

	used   []bool
	path   []edge
	starts []int // where in path the documents begin

	covers  [][][]Piece // different sets of accepted documents that use every piece
	longest []edge
	refused []Piece // the first order that Accept refused
	refusal string
}

func newSearch(g *graph) *search {
	s := &search{graph: g, used: make([]bool, len(g.pieces))}
	latest := map[string]int{}
	for i, p := range g.pieces {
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

// collations returns those that could give different orders.
func (s *search) collations() []collations {
	differ := func(from *state) bool {
		return slices.ContainsFunc(from.edges, func(e edge) bool { return e.ascends != shorterFirst|asText })
	}
	if s.rules.key != nil && (!s.closed || slices.ContainsFunc(s.found, differ)) {
		return []collations{shorterFirst, asText}
	}
	return []collations{shorterFirst}
}

// try takes each unused piece that can follow a state in turn, and calls then. Of equal pieces it takes the first.
func (s *search) try(from *state, then func(edge)) {
	s.spend(50 + 3*len(s.pieces))
	for _, e := range s.follow(from, func(piece int) bool { return !s.used[piece] }) {
		twin := s.twin[e.piece]
		if len(s.covers) > 1 || !s.spend(20) {
			return
		}
		if s.used[e.piece] || twin >= 0 && !s.used[twin] || e.ascends&s.collation == 0 {
			continue
		}
		s.path = append(s.path, e)
		s.used[e.piece] = true
		then(e)
		s.path = s.path[:len(s.path)-1]
		s.used[e.piece] = false
	}
}

// cover looks for two ways of using every piece.
func (s *search) cover() {
	for _, s.collation = range s.collations() {
		if s.closed {
			s.pruning = s.links(s.collation)
		}
		s.beginDocument(0)
	}
}

// beginDocument starts a further document. Taking them in the order of their first pieces finds each set once.
func (s *search) beginDocument(least int) {
	s.starts = append(s.starts, len(s.path))
	s.try(s.start, func(e edge) {
		if s.kind[e.piece] >= least {
			s.extend(e)
		}
	})
	s.starts = s.starts[:len(s.starts)-1]
}

func (s *search) extend(e edge) {
	if len(s.starts) == 1 && len(s.path) > len(s.longest) {
		s.longest = slices.Clone(s.path)
	}
	if len(s.path) == len(s.pieces) {
		if e.to.complete {
			s.judge()
		}
		return
	}
	if s.pruning != nil && !s.viable(s.pruning, s.used, e.piece) {
		return
	}
	s.try(e.to, s.extend)
	if e.to.complete {
		s.beginDocument(s.kind[s.path[s.starts[len(s.starts)-1]].piece])
	}
}

// judge keeps the path if Accept takes all its documents and their bytes are new.
func (s *search) judge() {
	var cover [][]Piece
	for i, end := range append(slices.Clone(s.starts[1:]), len(s.path)) {
		cover = append(cover, s.order(s.path[s.starts[i]:end]))
	}
	if len(s.covers) > 0 && s.sameDocuments(cover, s.covers[0]) {
		return
	}
	for _, order := range cover {
		if v := s.accept(order); !v.ok {
			if s.refusal == "" {
				s.refused = order
				s.refusal = v.reason
			}
			return
		}
	}
	s.covers = append(s.covers, cover)
}

// sameDocuments ignores the order of the documents, which is open where their first pieces have the same bytes.
func (s *search) sameDocuments(a, b [][]Piece) bool {
	b = slices.Clone(b)
	for _, order := range a {
		i := slices.IndexFunc(b, func(other []Piece) bool { return s.sameBytes(order, other) })
		if i < 0 {
			return false
		}
		b = slices.Delete(b, i, i+1)
	}
	return len(b) == 0
}

func (s *search) order(path []edge) []Piece {
	s.spend(100 * len(path))
	order := make([]Piece, len(path))
	for i, e := range path {
		order[i] = s.pieces[e.piece]
	}
	return order
}

// separate returns the documents that are certain although other pieces are left. Such a document meets its stated
// count, has no piece that any other fitting document has, and has no place for a piece that the count would not miss.
func (s *search) separate() (proved [][]Piece) {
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
	claims := make([]int, len(s.pieces))
	for _, e := range slices.Concat(fitting...) {
		claims[e.piece]++
	}
	doubtful := func(e edge) bool {
		return claims[e.piece] > 1 || slices.ContainsFunc(e.to.edges, func(next edge) bool { return claims[next.piece] == 0 && !next.counted })
	}
	for _, path := range fitting {
		if s.err == nil && !slices.ContainsFunc(path, doubtful) {
			proved = append(proved, s.order(path))
		}
	}
	return proved
}
