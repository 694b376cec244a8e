package mapping

import (
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
)

// probe is a path of the flow as an Audit looks for it.
type probe struct {
	code flow.Code
	// path starts at the transaction, the group of level, or the canonical's record. It is nil where only names are sought.
	path                        *path.Path
	inCanonical, batch, onGroup bool
	level                       int
	// place spells the path whole, and context the each that it is read in.
	place, context string
	// routes has the route of the path, and one for each path in its predicates.
	routes []route
	// totalOf is the target for which it is a control total that must not be an unnoticed 0, or nil.
	totalOf *Target
	// conditional is set if it has predicates, and defaulted if its field has a default.
	conditional, defaulted bool
	// repeats is set if it reads a field of the canonical, whose own path has a probe.
	repeats bool
}

// route is the names on a path's way.
type route struct {
	// path is absolute, or starts at the transaction or the canonical's record.
	path        *path.Path
	inCanonical bool
	// open is set if it goes below what the canonical's fields spell out, where no schema or header has checked it.
	open bool
}

// addRoute notes the way to a path's matches, in the source if the canonical only passes them on.
func (s scope) addRoute(p *path.Path) {
	r := route{path: s.compose(p), inCanonical: s.inCanonical}
	chain, _ := s.follow(r.path.Steps)
	if s.inCanonical && len(chain) > 0 {
		f := chain[len(chain)-1]
		rest := r.path.Steps[len(chain):]
		r.open = len(rest) > 0
		if f.Default != nil {
			return
		}
		if (f.op == pathOp || f.op == copyOp) && !f.reader.onGroup {
			r.path = f.reader.inside.compose(&path.Path{Steps: rest})
			r.inCanonical = false
		}
	}
	*s.routes = append(*s.routes, r)
}

// addProbe notes a reader that has been compiled in this scope.
func (s scope) addProbe(r *reader, use access) {
	whole := r.inside.at
	if s.treeOnly || len(whole.Steps) == 0 { // a stated value that is missing is a mismatch
		return
	}
	p := &probe{
		code: r.code, path: whole, inCanonical: s.inCanonical, batch: s.batch, onGroup: r.onGroup, level: r.level,
		place: whole.String(), context: s.at.String(), routes: *s.routes,
		conditional: whole.String() != whole.Bare().String() || r.path.Guards != nil, defaulted: s.defaulted,
	}
	if r.onGroup {
		p.path = r.path
	}
	if s.framing && use == summed && !s.defaulted {
		p.totalOf = s.target
	}
	p.repeats = s.inCanonical && !p.isOpen() && p.place == whole.Bare().String()
	s.probes = append(s.probes, p)
}

func (p *probe) isOpen() bool {
	return slices.ContainsFunc(p.routes, func(r route) bool { return r.open })
}

// keyProbes returns the probes of read.key and the document's lookups. Records need not hold their matches.
func (p *Program) keyProbes() (probes []*probe) {
	add := func(from scope, code flow.Code) scope {
		compiled, err := p.syntax.Compile(code)
		if err != nil || !p.traits.ListsNames && compiled.Absolute {
			return from
		}
		inside := from.enter(compiled)
		probes = append(probes, &probe{code: code, place: inside.at.String(), context: from.at.String(), routes: []route{{path: from.compose(compiled)}}})
		return inside
	}
	if p.flow.Read.Key.Given() && !p.traits.ChecksNames {
		add(p.top(), p.flow.Read.Key)
	}
	for _, l := range p.Lookups {
		if p.traits.ListsNames && l.Rows != nil {
			row := add(p.top(), l.Rows.Each)
			add(row, l.Rows.Key)
			add(row, l.Rows.Value)
		}
	}
	return probes
}
