package split

import (
	"fmt"
	"hash/fnv"
	"slices"

	"example.com/tranche/internal/data/path"
)

// layoutVersion must rise whenever rows, checkpoints or a schema's declaration numbers change their meaning.
// A change under which older indexes are still read as they were raises the version in package table instead.
const layoutVersion = 1

// Signature changes with anything that decides what an index's tables and slots hold.
func (p *Plan) Signature() string {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, layoutVersion, p.spellRoutes(), p.partSize, p.amounts, len(p.channels))
	for _, steps := range p.sought {
		_, _ = fmt.Fprintln(hash, &path.Path{Steps: steps})
	}
	describe := func(with pattern, steps []path.Step) {
		for _, s := range with.steps {
			steps = append(steps, s.Step)
		}
		if with.attribute != nil {
			steps = append(steps, with.attribute.Step)
		}
		_, _ = fmt.Fprintln(hash, with.level, with.action, with.into, with.first, &path.Path{Steps: steps})
	}
	for _, with := range p.patterns {
		describe(with, nil)
	}
	for _, column := range p.columns {
		describe(column.pattern, slices.Clip(column.Within))
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
