package pipeline

import (
	"maps"
	"slices"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// compileReads arranges that a transaction's tree has all that mapping reads, and little else.
func (p *Pipeline) compileReads() error {
	deepest := p.depth() - 1
	p.framing = p.plan.Project(deepest, MaxOutside)
	p.shape = &format.Shape{}
	if p.depth() == 1 && p.traits.HasRoot {
		deepest = -1 // the transaction is all there is
	}
	p.outside = p.plan.Project(deepest, MaxOutside)
	if p.line != nil {
		p.shape.Add(p.line.Steps, false)
	}
	if p.heldKey != nil {
		p.shape.Add(p.heldKey.Steps, true)
	}
	p.copies = hasCopy(p.flow.Map) || p.flow.Records.Compared() && p.flow.Map == nil || slices.ContainsFunc(p.targets, (*target).copies)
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
				steps, ok := r.Path.From(kind.Steps)
				if ok && path.MayCoincide(steps, kind.Steps) {
					p.shape.Add(steps[min(len(steps), len(kind.Steps)):], r.Use != mapping.Presence)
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

// prepareFormat tells the format how the flow uses its documents.
func (p *Pipeline) prepareFormat() error {
	usage := format.Usage{
		Plan:            p.plan,
		Kinds:           p.kinds,
		Line:            p.line,
		Named:           p.named,
		Converts:        p.copies && slices.ContainsFunc(p.targets, func(t *target) bool { return t.spec.Format != p.flow.Read.Format }),
		FromTransaction: p.fromTransaction,
	}
	add := func(reads []mapping.Read, inGroup bool) {
		for _, r := range reads {
			usage.Reads = append(usage.Reads, format.Read{
				Path: r.Path, At: r.At, Content: r.Use != mapping.Presence, All: r.All, Batch: r.Batch, InGroup: inGroup,
			})
		}
	}
	add(p.program.Reads, false)
	for _, g := range p.groups {
		add(p.program.GroupReads[g.level], true)
	}
	return p.format.Prepare(usage)
}
