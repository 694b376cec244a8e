package pipeline

import (
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
)

// compilePath compiles a path that starts where the steps from the document lead.
func (p *Pipeline) compilePath(from []path.Step, code flow.Code) (*path.Path, error) {
	compiled, err := p.syntax.Compile(code)
	if err != nil {
		return nil, err
	}
	return compiled, p.checkPath(from, compiled, code.At)
}

// compileInTransaction compiles a path that starts at a transaction.
func (p *Pipeline) compileInTransaction(code flow.Code) (*path.Path, error) {
	compiled, err := p.syntax.Compile(code)
	if err != nil {
		return nil, err
	}
	return compiled, p.checkInTransaction(compiled, code.At)
}

// checkInTransaction refuses a path that can match from no kind of transaction.
func (p *Pipeline) checkInTransaction(checked *path.Path, at flow.Position) error {
	var mistakes []error
	for _, kind := range p.kinds {
		if len(kind.Steps) < p.depth() && checked.Up >= len(kind.Steps) {
			return at.Errorf("%s goes above the root element from %s; write it from the root, with a leading /", checked, kind)
		}
		if err := p.checkPath(kind.Steps, checked, at); err != nil {
			mistakes = append(mistakes, err)
		}
	}
	if len(mistakes) < len(p.kinds) {
		return nil
	}
	return mistakes[0]
}

// checkPath refuses a path, or one in its predicates, that can never match.
func (p *Pipeline) checkPath(from []path.Step, checked *path.Path, at flow.Position) error {
	steps, ok := checked.From(from)
	if !ok {
		return at.Errorf("%s goes above the document's root", checked)
	}
	if err := p.format.CheckPath(steps); err != nil {
		return at.Errorf("%v", err)
	}
	p.named = append(p.named, steps)
	if err := p.checkPredicates(from, checked.Guards, at); err != nil {
		return err
	}
	for i := len(steps) - len(checked.Steps); i < len(steps); i++ {
		if err := p.checkPredicates(steps[:i+1], steps[i].Predicates, at); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) checkPredicates(from []path.Step, predicates []path.Predicate, at flow.Position) error {
	for _, predicate := range predicates {
		if predicate.Path == nil {
			continue
		}
		if err := p.checkPath(from, predicate.Path, at); err != nil {
			return err
		}
	}
	return nil
}

// startsWithRoute reports whether steps from the document lead through every group of a level.
func (p *Pipeline) startsWithRoute(steps []path.Step, level int) bool {
	if len(steps) < level || !path.MayCoincide(steps, p.route[:level]) {
		return false
	}
	for i, own := range p.route[:level] {
		if i >= len(p.top.Steps) && steps[i].Local != own.Local || steps[i].Predicates != nil && spell(steps[i]) != spell(own) {
			return false
		}
	}
	return true
}

// levelThrough returns the deepest level whose groups steps from the document lead through.
func (p *Pipeline) levelThrough(steps []path.Step) (level int) {
	for level < p.depth() && p.startsWithRoute(steps, level+1) {
		level++
	}
	return level
}

// checkOnePlace refuses a path that must name one level of groups, and that goes up from kinds of different depths.
func (p *Pipeline) checkOnePlace(written *path.Path, at flow.Position) error {
	uneven := slices.ContainsFunc(p.kinds, func(kind *path.Path) bool { return len(kind.Steps) != p.depth() })
	if uneven && !written.Absolute && written.Up > 0 {
		steps, _ := written.From(p.route)
		return at.Errorf("%s means another place for each depth in read.transaction; write it from the root, as in %s", written, spell(steps...))
	}
	return nil
}

func spell(steps ...path.Step) string { return (&path.Path{Absolute: true, Steps: steps}).String() }

// fromGroup rewrites a path that starts at the document, or goes up from a transaction, so that it starts at a group of
// the given level. A path that only goes down stays as it is.
func (p *Pipeline) fromGroup(level int, written *path.Path) *path.Path {
	steps, _ := written.From(p.route)
	switch {
	case !written.Absolute && written.Up == 0:
		return written
	case p.startsWithRoute(steps, level) && level > 0:
		return &path.Path{Steps: steps[level:]}
	case !written.Absolute && p.depth()-written.Up < level:
		return &path.Path{Up: level - p.depth() + written.Up, Steps: written.Steps}
	}
	return &path.Path{Absolute: true, Steps: steps}
}

// fromTransaction spells steps from the document as a path from the transaction that they lead through.
func (p *Pipeline) fromTransaction(steps []path.Step) string {
	level := p.levelThrough(steps)
	return strings.Repeat("../", p.depth()-level) + (&path.Path{Steps: steps[level:]}).String()
}
