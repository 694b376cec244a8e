package pipeline

import (
	"slices"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
)

// target is a compiled flow.Target.
type target struct {
	*mapping.Target
	spec     *flow.Target
	passes   bool
	settings []setting
}

// copies reports whether the target writes elements of the record with all that is in them.
func (t *target) copies() bool { return !t.passes && (t.Unmapped || hasCopy(t.spec.Map)) }

func hasCopy(fields []flow.Field) bool {
	return slices.ContainsFunc(fields, func(f flow.Field) bool { return f.Copy.Given() || f.Go.Given() || hasCopy(f.Fields) })
}

// canPass reports whether a target can take the source's own bytes.
func (p *Pipeline) canPass(t *target) bool {
	sameFormat := t.spec.Format == p.flow.Read.Format
	rootIsAroundBatch := t.Format.Batch && !t.Format.Bare
	keepsName := t.spec.Root == "" || rootIsAroundBatch
	return p.traits.PassesThrough && sameFormat && t.Unmapped && keepsName
}

func (p *Pipeline) compileTargets() error {
	for i, compiled := range p.program.Targets {
		t := &target{Target: compiled, spec: &p.flow.Targets[i]}
		t.passes = p.canPass(t) && !p.flow.Records.AddsDeletes // a delete has no bytes to pass
		if err := p.compileSettings(t); err != nil {
			return err
		}
		p.targets = append(p.targets, t)
		p.needsRecord = p.needsRecord || !t.passes || t.HasTotals || t.spec.When.Given() || t.spec.Per == flow.PerPart
	}
	p.needsRecord = p.needsRecord || p.flow.Read.Rules != nil
	return nil
}

// setting is a path of an envelope that is computed anew for each group of a level.
type setting struct {
	*projectedPath
	index int // in the target's Settings
}

func (p *Pipeline) compileSettings(t *target) error {
	for i, s := range t.Settings {
		if err := p.checkInTransaction(s.Path, s.At); err != nil {
			return err
		}
		if err := p.checkOnePlace(s.Path, s.At); err != nil {
			return err
		}
		steps, _ := s.Path.From(p.route)
		level := p.levelThrough(steps)
		if level == p.depth() || level == len(steps) {
			return s.At.Errorf("set changes values around the transactions, and %s is not one; use a map to change a transaction", s.Path)
		}
		t.settings = append(t.settings, setting{p.project(level, &path.Path{Steps: steps[level:]}, split.Content), i})
	}
	return nil
}
