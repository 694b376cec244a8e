package split

import (
	"slices"

	"example.com/tranche/internal/data/path"
)

// Need is how much of a path's matches is used.
type Need uint8

// Without any of these, every match is needed, but only as a place that other paths start from.
const (
	Content Need = 1 << iota // the text and elements inside a match
	First                    // only the first match
	Rivals                   // with First: also what shows that a later match has another value
)

// Projection is the part of a document that some paths can reach. The index keeps it for each enclosing group apart.
type Projection struct {
	plan     *Plan
	deepest  int
	limit    int64
	channels []int // by level; -1 where it has none
}

// channel is one table of the index. It holds the tags and text that a projection keeps for the groups of one level.
type channel struct {
	level int
	limit int64
	paths []string
}

// pattern is a path as the indexer matches it against tags, from each group of a level downwards, with what to do at a match.
type pattern struct {
	level     int
	steps     []step
	attribute *step // follows the steps
	action    action
	into      int // a channel, or an amount's slot
	first     bool
	// rivals goes on after the first match, until one has another value. With Records that value is at within.
	rivals bool
	within []path.Step
}

type action uint8

const (
	keepElement action = iota
	keepContent
	takeKey
	addAmount
)

// Project begins a projection. It keeps only what paths reach from the level deepest or above, because the caller
// reads all below that from the input. A document is refused if one group needs more than limit bytes of memory.
func (p *Plan) Project(deepest int, limit int64) *Projection {
	return &Projection{plan: p, deepest: deepest, limit: limit, channels: slices.Repeat([]int{-1}, p.depth+1)}
}

// Empty reports that the projection holds nothing but the start tags of enclosing groups.
func (pr *Projection) Empty() bool { return slices.Max(pr.channels) < 0 }

// Keep adds what a path reaches from a group or transaction of the given level.
func (pr *Projection) Keep(level int, p *path.Path, need Need) {
	if level < pr.plan.depth || !pr.plan.uneven() {
		pr.keep(location{level: level}, p, need, p.String())
		return
	}
	for _, shortfall := range pr.plan.shortfalls {
		pr.keep(location{level: level, shortfall: shortfall}, p, need, p.String())
	}
}

func (pr *Projection) keep(from location, p *path.Path, need Need, name string) {
	pr.keepTested(from, p.Guards, name)
	at, ok := from.follow(p)
	if !ok {
		return
	}
	for i, s := range p.Steps {
		pr.keepTested(location{at.level, at.shortfall, at.steps[:len(at.steps)-len(p.Steps)+i+1]}, s.Predicates, name)
	}
	if at.level > pr.deepest {
		return
	}
	plan := pr.plan
	if pr.channels[at.level] < 0 {
		pr.channels[at.level] = len(plan.channels)
		plan.channels = append(plan.channels, channel{level: at.level, limit: pr.limit})
	}
	kept := pattern{into: pr.channels[at.level], first: need&First != 0 && at.exact()}
	kept.rivals = kept.first && need&Rivals != 0
	if need&Content != 0 {
		kept.action = keepContent
	}
	c := &plan.channels[kept.into]
	if !slices.Contains(c.paths, name) {
		c.paths = append(c.paths, name)
	}
	plan.add(at, kept)
}

// keepTested adds what predicates look at. A kept element has all its attributes anyway.
func (pr *Projection) keepTested(at location, predicates []path.Predicate, name string) {
	for _, p := range predicates {
		switch {
		case p.Path == nil || testsAttribute(p) && (len(at.steps) > 0 || at.level < pr.plan.depth):
		case p.Compares:
			pr.keep(at, p.Path, Content, name)
		default:
			pr.keep(at, p.Path, 0, name)
		}
	}
}

func (p *Plan) add(at location, with pattern) {
	if p.records != nil {
		at, with = p.wholeRecords(at, with)
	}
	with.level = at.level
	with.steps = at.steps
	i := slices.IndexFunc(at.steps, func(s step) bool { return s.Attribute })
	if i >= 0 {
		if i < len(at.steps)-1 {
			return
		}
		with.attribute = &at.steps[i]
		with.steps = at.steps[:i]
	}
	p.anchored[at.level] = append(p.anchored[at.level], len(p.patterns))
	p.patterns = append(p.patterns, with)
}

// location is where a path leads: up to the group of a level, and from there only down.
type location struct {
	level int
	// shortfall is the number of levels that a transaction higher up than others has no groups of.
	shortfall int
	steps     []step
}

// follow reports false for a path that goes above the document.
func (at location) follow(p *path.Path) (location, bool) {
	if p.Absolute {
		at = location{}
	}
	undone := min(p.Up, len(at.steps))
	at.steps = slices.Clone(at.steps[:len(at.steps)-undone])
	if p.Up > undone {
		at.level -= p.Up - undone + at.shortfall
		at.shortfall = 0
	}
	for _, s := range p.Steps {
		at.steps = append(at.steps, newStep(s))
	}
	return at, at.level >= 0
}

func (at location) exact() bool {
	return !slices.ContainsFunc(at.steps, func(s step) bool { return !s.exact })
}
