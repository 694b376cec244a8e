package split

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// MaxKinds is the most paths in read.transaction.
const MaxKinds = 64

// route is the way from the document to one kind of transaction.
type route struct {
	path  *path.Path
	steps []step
	// declared has the names that a schema allows directly in such a transaction.
	declared []string
}

// step is as much of a path's step as can be decided at a start tag.
type step struct {
	path.Step
	filters  []path.Predicate // on attributes
	position int64            // among those that pass the filters
	counts   bool             // some predicate is [n], so elements matter even if nothing in them does
	exact    bool             // it has no other predicates
	plain    bool             // its local name is all that an element must pass
}

func newStep(s path.Step) step {
	out := step{Step: s}
	rest := s.Predicates
	for len(rest) > 0 && !s.Attribute && testsAttribute(rest[0]) {
		out.filters = append(out.filters, rest[0])
		rest = rest[1:]
	}
	out.counts = slices.ContainsFunc(rest, func(p path.Predicate) bool { return p.Path == nil })
	if len(rest) > 0 && !s.Attribute && rest[0].Path == nil {
		out.position = rest[0].Position
		rest = rest[1:]
	}
	out.exact = len(rest) == 0
	out.plain = out.filters == nil && s.Space == record.Symbol{}
	return out
}

func testsAttribute(p path.Predicate) bool {
	return p.Path != nil && !p.Path.Absolute && p.Path.Up == 0 && p.Path.Guards == nil &&
		len(p.Path.Steps) == 1 && p.Path.Steps[0].Attribute && p.Path.Steps[0].Predicates == nil
}

// passes applies the name test and the filters.
func (s *step) passes(t *Tag) bool {
	return (s.Local == t.Name.Local || s.Local == record.Symbol{}) && (s.plain || s.filter(t))
}

func (s *step) filter(t *Tag) bool {
	for _, f := range s.filters {
		if !slices.ContainsFunc(t.Attrs, func(a record.Attr) bool {
			return f.Path.Steps[0].Matches(a.Name.QName) && (!f.Compares || string(a.Value) == f.Text)
		}) {
			return false
		}
	}
	return s.Matches(t.Name.QName)
}

// takes reports whether the step selects a child of parent, and counts the child towards the step's [n].
func (s *step) takes(parent *frame, t *Tag) bool {
	if !s.passes(t) {
		return false
	}
	parent.Routed++
	return s.position == 0 || s.position == parent.Routed
}

func stepsOf(p *path.Path) ([]step, error) {
	if p.Up > 0 || p.Guards != nil || len(p.Steps) == 0 {
		return nil, errors.New("must name elements from the top down")
	}
	var steps []step
	for _, s := range p.Steps {
		next := newStep(s)
		if s.Attribute {
			return nil, errors.New("must select elements, not attributes")
		}
		if !next.exact {
			return nil, errors.New("can test only attributes and position, as in [@type='A'] or [1]; to choose by content, give a target a when")
		}
		steps = append(steps, next)
	}
	return steps, nil
}

// NewPlan returns a plan for the transactions at some paths from the document. The error reads well after the name of
// the flow's key.
func NewPlan(transactions ...*path.Path) (*Plan, error) {
	if len(transactions) > MaxKinds {
		return nil, fmt.Errorf("may have at most %d paths; a * stands for any name", MaxKinds)
	}
	p := &Plan{}
	for _, transaction := range transactions {
		steps, err := stepsOf(transaction)
		if err != nil {
			return nil, err
		}
		if len(transactions) > 1 && slices.ContainsFunc(steps, func(s step) bool { return s.position > 0 }) {
			return nil, errors.New("cannot have [n] in a list of paths")
		}
		for _, other := range p.routes {
			if len(other.steps) != len(steps) && path.MayCoincide(other.path.Steps, transaction.Steps) {
				return nil, fmt.Errorf("has both %s and %s, but a transaction cannot be inside another; keep one", other.path, transaction)
			}
		}
		p.routes = append(p.routes, route{path: transaction, steps: steps})
		p.depth = max(p.depth, len(steps))
	}
	for _, r := range p.routes {
		shortfall := p.depth - len(r.steps)
		if !slices.Contains(p.shortfalls, shortfall) {
			p.shortfalls = append(p.shortfalls, shortfall)
		}
	}
	p.anchored = make([][]int, p.depth+1)
	return p, nil
}

// CutParts cuts each transaction into parts of size lines. The error reads well after the path's name.
func (p *Plan) CutParts(line *path.Path, size int) (err error) {
	p.partSize = int64(size)
	p.line, err = stepsOf(line)
	return err
}

// spellRoutes writes read.transaction as one text.
func (p *Plan) spellRoutes() string {
	var texts []string
	for _, r := range p.routes {
		texts = append(texts, r.path.String())
	}
	return strings.Join(texts, ", ")
}

// uneven reports whether some kinds of transaction stand higher up than others.
func (p *Plan) uneven() bool { return len(p.shortfalls) > 1 }

// followRoutes decides whether the element that has just opened is a group or a transaction, or inside a transaction
// whether it leads to a line. It reports whether the element begins a transaction.
func (x *Indexer) followRoutes(parent, f *frame, t *Tag) (begins bool) {
	if x.Inside {
		below := x.Depth - x.transactionDepth()
		f.OnRoute = below <= len(x.plan.line) && x.plan.line[below-1].takes(parent, t)
		return false
	}
	f.Left = parent.Left
	for i := range x.plan.routes {
		steps := x.plan.routes[i].steps
		if parent.Left&(1<<i) != 0 || !steps[x.Depth-1].takes(parent, t) {
			f.Left |= 1 << i
			continue
		}
		f.OnRoute = true
		if len(steps) == x.Depth {
			x.Current.Route = i
			return true
		}
	}
	return false
}

// transactionDepth is the number of open elements at the open transaction's start tag.
func (x *Indexer) transactionDepth() int { return len(x.plan.routes[x.Current.Route].steps) }

// depthOf returns the depth of the open group or transaction of a level.
func (x *Indexer) depthOf(level int) int {
	if level == x.plan.depth {
		return x.transactionDepth()
	}
	return level
}

// level returns the level of the innermost open element, which is a group or a transaction.
func (x *Indexer) level() int {
	if x.Inside {
		return x.plan.depth
	}
	return x.Depth
}

// checkNamespaces refuses a document in which one step of a route has matched elements of two namespaces.
func (x *Indexer) checkNamespaces() {
	if x.RouteSpaces == nil {
		x.RouteSpaces = make([][]string, len(x.plan.routes))
	}
	steps := x.plan.routes[x.Current.Route].steps
	first := &x.RouteSpaces[x.Current.Route]
	for i := range steps {
		space := x.Holders[x.plan.depth].Space
		if i < len(steps)-1 {
			space = x.Holders[i+1].Space
		}
		if i == len(*first) {
			*first = append(*first, space)
		}
		if space != (*first)[i] && steps[i].Name != "*" {
			x.Refuse("line %d: %s in read.transaction matches elements in two namespaces, %q and %q; "+
				"declare the one you mean in read.namespaces and use its prefix", x.Current.Line, steps[i].Name, (*first)[i], space)
		}
	}
}
