// Package path compiles the paths of a flow and runs them on record trees, without allocation. A path selects what
// XPath would, except that an unprefixed step matches its local name in any namespace.
//
// Compile with the flow's Syntax, then call First or All. A compiled path is in a normal form that is easy to
// reason about: it starts at the root or goes Up some levels, and from there only goes down. A "." is dropped, and a
// ".." after a step becomes a predicate, so a/b/../c is a[b]/c.
package path

import (
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/record"
)

// Path is a compiled path. It never changes, and is safe for concurrent use.
type Path struct {
	// Absolute paths start at the root. Others start Up levels above the context node.
	Absolute bool
	Up       int
	// Guards must all hold at the context node. They are rare: a/../b is b with the guard a.
	Guards []Predicate
	Steps  []Step
}

// Step selects children or attributes.
type Step struct {
	// Name is the step as the flow spells it, without @ and predicates.
	Name string
	// Local is zero for *. Space is zero for any namespace.
	Local, Space record.Symbol
	Attribute    bool
	Predicates   []Predicate
	// Among narrows a * to some names. Only Merge makes such a step, to reason with; First and All do not heed it.
	Among []record.Symbol
}

// Predicate is [n], [path] or [path='text'].
type Predicate struct {
	// Position is n, from 1, or else 0.
	Position int64
	// Path must select a node, from the node that is tested. With Compares, one whose string value is Text.
	Path     *Path
	Compares bool
	Text     string
}

// Matches reports whether an element or attribute name passes the step's name test.
func (s *Step) Matches(name record.QName) bool {
	var anything record.Symbol
	return s.allows(name.Local) && (s.Space == anything || s.Space == name.Space)
}

// allows reports whether a local name passes the step's name test.
func (s *Step) allows(local record.Symbol) bool {
	if s.Local != (record.Symbol{}) {
		return s.Local == local
	}
	return s.Among == nil || slices.Contains(s.Among, local)
}

// sharesName reports whether some local name passes the name tests of both steps.
func (s *Step) sharesName(other *Step) bool {
	if s.Local != (record.Symbol{}) {
		return other.allows(s.Local)
	}
	return s.Among == nil || slices.ContainsFunc(s.Among, other.allows)
}

// Join returns the path that selects what next selects from each node that p selects. An absolute next is returned as it is.
func (p *Path) Join(next *Path) *Path {
	if next.Absolute {
		return next
	}
	joined := &Path{Absolute: p.Absolute, Up: p.Up, Guards: slices.Clone(p.Guards), Steps: slices.Clone(p.Steps)}
	for _, guard := range next.Guards {
		joined.require(guard)
	}
	for range next.Up {
		joined.ascend()
	}
	joined.Steps = append(joined.Steps, next.Steps...)
	return joined
}

// From returns the path's steps from the document's top, if it starts where some other such steps lead. It reports
// false for a path that goes above the document.
func (p *Path) From(start []Step) ([]Step, bool) {
	if p.Absolute {
		start = nil
	}
	if p.Up > len(start) {
		return nil, false
	}
	return slices.Concat(start[:len(start)-p.Up], p.Steps), true
}

// IsPlain reports whether the path only goes down, by names.
func (p *Path) IsPlain() bool {
	return !p.Absolute && p.Up == 0 && p.Guards == nil && len(p.Steps) > 0 &&
		!slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Name == "*" || s.Predicates != nil })
}

// Bare returns the path without predicates and guards. It selects all that p does, and maybe more.
func (p *Path) Bare() *Path {
	bare := &Path{Absolute: p.Absolute, Up: p.Up, Steps: slices.Clone(p.Steps)}
	for i := range bare.Steps {
		bare.Steps[i].Predicates = nil
	}
	return bare
}

// ascend goes to the parent of what the path selects so far.
func (p *Path) ascend() {
	if len(p.Steps) == 0 {
		p.Up++
		return
	}
	last := p.Steps[len(p.Steps)-1]
	p.Steps = p.Steps[:len(p.Steps)-1]
	p.require(Predicate{Path: &Path{Steps: []Step{last}}})
}

// require adds a condition on what the path selects so far.
func (p *Path) require(condition Predicate) {
	if len(p.Steps) > 0 {
		last := &p.Steps[len(p.Steps)-1]
		last.Predicates = append(slices.Clip(last.Predicates), condition)
		return
	}
	condition.Path = (&Path{Absolute: p.Absolute, Up: p.Up}).Join(condition.Path)
	p.Guards = append(p.Guards, condition)
}

// String spells the path in its normal form.
func (p *Path) String() string {
	var steps []string
	for range p.Up {
		steps = append(steps, "..")
	}
	for _, s := range p.Steps {
		if s.Attribute {
			s.Name = "@" + s.Name
		}
		steps = append(steps, s.Name+spell(s.Predicates))
	}
	if len(p.Guards) > 0 || len(steps) == 0 && !p.Absolute {
		steps = slices.Insert(steps, 0, "."+spell(p.Guards))
	}
	if p.Absolute {
		return "/" + strings.Join(steps, "/")
	}
	return strings.Join(steps, "/")
}

func spell(predicates []Predicate) string {
	var text strings.Builder
	for _, p := range predicates {
		text.WriteByte('[')
		if p.Path == nil {
			text.WriteString(strconv.FormatInt(p.Position, 10))
		} else {
			text.WriteString(p.Path.String())
		}
		if p.Compares {
			quote := "'"
			if strings.Contains(p.Text, quote) {
				quote = `"`
			}
			text.WriteString("=" + quote + p.Text + quote)
		}
		text.WriteByte(']')
	}
	return text.String()
}

// MayCoincide reports whether two lists of steps may select the same nodes, as far as the shorter goes.
func MayCoincide(a, b []Step) bool {
	differ := func(x, y record.Symbol) bool { return x != y && x != record.Symbol{} && y != record.Symbol{} }
	for i := range min(len(a), len(b)) {
		if a[i].Attribute != b[i].Attribute || !a[i].sharesName(&b[i]) || differ(a[i].Space, b[i].Space) {
			return false
		}
	}
	return true
}
