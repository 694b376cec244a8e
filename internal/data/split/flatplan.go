package split

import (
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/format/flat/flatfile"
)

// columnCapture is a key or an amount that is taken from the records of one type.
type columnCapture struct {
	pattern
	recordType int
	within     []path.Step
}

// ReadFlat makes it a plan for flat files, unless the format is nil. Call it before anything is captured or projected.
func (p *Plan) ReadFlat(f *flatfile.Format) { p.flat = f }

func (p *Plan) captureColumn(from *path.Path, with pattern) bool {
	var captures []columnCapture
	for _, kind := range p.flat.Kinds {
		recordType, within := p.flat.Descend(kind, from.Steps)
		if !flatfile.IsPlain(from) || len(within) == 0 {
			return false
		}
		captures = append(captures, columnCapture{with, recordType, within})
	}
	p.columns = append(p.columns, captures...)
	return true
}

// wholeRecords ends a pattern at the last record on its way.
func (p *Plan) wholeRecords(at place, with pattern) (place, pattern) {
	within := p.withinRecord(at)
	if len(within) == 0 {
		return at, with
	}
	at.steps = at.steps[:len(at.steps)-len(within)]
	with.action = keepElement
	if within[0].Name == "*" {
		with.action = keepContent
	}
	with.first = with.first && flatfile.IsPlain(&path.Path{Steps: within})
	with.rivals = with.rivals && with.first
	with.within = within
	return at, with
}

// withinRecord returns the steps to a place that follow the last record on its way, by the route that has the fewest.
func (p *Plan) withinRecord(at place) (fewest []path.Step) {
	found := false
	for _, r := range p.routes {
		above := r.steps
		if at.level < p.depth {
			above = above[:min(at.level, len(above))]
		}
		var steps []path.Step
		for _, s := range slices.Concat(above, at.steps) {
			steps = append(steps, s.Step)
		}
		_, within := p.flat.Descend(flatfile.None, steps)
		if !found || len(within) < len(fewest) {
			fewest = within
			found = true
		}
	}
	return fewest
}
