package pipeline

import (
	"maps"
	"slices"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
)

// compileReads arranges that a transaction's tree has all that mapping reads, and little else.
func (p *Pipeline) compileReads() error {
	deepest := p.depth() - 1
	p.framing = p.plan.Project(deepest, MaxOutside)
	p.shape = &shape{}
	if p.depth() == 1 && p.flat == nil {
		deepest = -1 // the transaction is all there is
	}
	p.outside = p.plan.Project(deepest, MaxOutside)
	if p.line != nil {
		p.shape.add(p.line.Steps, false)
	}
	if p.heldKey != nil {
		p.shape.add(p.heldKey.Steps, true)
	}
	p.copies = hasCopy(p.flow.Map) || p.flow.Records.Compared() && p.flow.Map == nil || slices.ContainsFunc(p.targets, (*target).copies)
	if p.copies && slices.ContainsFunc(p.targets, func(t *target) bool { return t.Format.Name != flow.XML }) {
		p.plan.NoteHomonyms()
	}
	onlyPasses := !p.copies && slices.ContainsFunc(p.targets, func(t *target) bool { return t.passes })
	for _, r := range slices.Concat(p.program.Reads, p.program.LineTotals) {
		if err := p.checkInTransaction(r.Path, r.At); err != nil {
			return err
		}
		switch {
		case r.Batch:
			p.framing.Keep(p.depth(), r.Path, needOf(r))
		case onlyPasses && r.Use == mapping.Whole: // the copy that is taken from the source's bytes instead
		default:
			p.outside.Keep(p.depth(), r.Path, needOf(r))
			for _, kind := range p.kinds {
				if steps, ok := resolve(kind.Steps, r.Path); ok && path.MayCoincide(steps, kind.Steps) {
					p.shape.add(steps[min(len(steps), len(kind.Steps)):], r.Use != mapping.Presence)
				}
			}
		}
	}
	return nil
}

// compileGroupReads gives what is read once for each group a tree of its own.
func (p *Pipeline) compileGroupReads() error {
	for _, level := range slices.Sorted(maps.Keys(p.program.GroupReads)) {
		projection := p.plan.Project(level, MaxOutside)
		for _, r := range p.program.GroupReads[level] {
			if err := p.checkInTransaction(r.Path, r.At); err != nil {
				return err
			}
			projection.Keep(p.depth(), r.Path, needOf(r))
		}
		p.groups = append(p.groups, projectedPath{projection: projection, level: level})
	}
	return nil
}

func needOf(r mapping.Read) (need split.Need) {
	if r.Use != mapping.Presence {
		need |= split.Content
	}
	if !r.All {
		need |= split.First
	}
	if r.Rivals {
		need |= split.First | split.Rivals
	}
	return need
}

// shape is the elements below some element that paths can reach.
type shape struct {
	local    record.Symbol
	whole    bool // all that is in it, with the text
	children []*shape
}

func (s *shape) add(steps []path.Step, content bool) {
	switch {
	case len(steps) == 0:
		s.whole = s.whole || content
	case steps[0].Attribute: // an element always has all of its attributes
	case steps[0].Local == anyName:
		s.whole = true
	default:
		child := s.child(steps[0].Local)
		if child == nil {
			child = &shape{local: steps[0].Local}
			s.children = append(s.children, child)
		}
		child.add(steps[1:], content)
	}
}

func (s *shape) child(local record.Symbol) *shape {
	for _, c := range s.children {
		if c.local == local {
			return c
		}
	}
	return nil
}

// anyName is the name test of * and of a step without a prefix.
var anyName record.Symbol
