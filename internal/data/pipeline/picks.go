package pipeline

import (
	"context"

	"example.com/tranche/internal/data/split"
)

// treesAfterMiss is how many transactions get a tree at once after one has had to be read twice.
const treesAfterMiss = 16

// compilePicks lets transactions be mapped without trees, if the flow allows that.
func (p *Pipeline) compilePicks() error {
	p.picks = p.program.PlanPicks()
	if p.picks == nil || p.heldKey == nil {
		return nil
	}
	// A value that is picked is plain and stands only once, which is all that checkKey asks of a key.
	if _, ok := p.picks.Add(0, p.heldKey.Steps, false); !ok {
		p.picks = nil
	}
	return nil
}

// picked is whole for a flow that has picks.
func (m *mapper) picked(ctx context.Context, t *split.Transaction) error {
	if m.unpicked > 0 {
		m.unpicked--
		return m.whole(ctx, t)
	}
	if err := m.reader.Begin(t, split.Boundary{}, true); err != nil {
		return err
	}
	if err := m.enter(ctx, t); err != nil {
		return err
	}
	node, cells, err := m.picker.ReadPicks(ctx, m.view, m.wanted, m.picks)
	if err != nil {
		return err
	}
	m.view.Leave()
	m.input.Transaction = node
	if m.failedValidation() {
		return nil
	}
	if cells == nil {
		return m.encode(split.Range{From: t.Offset, To: t.End})
	}
	m.run.Begin(m.input)
	if m.run.EncodePicked(cells) {
		return m.emitEncoded()
	}
	m.unpicked = treesAfterMiss
	return m.whole(ctx, t)
}

// emitEncoded stages what the run has mapped for all targets at once.
func (m *mapper) emitEncoded() error {
	for i, target := range m.targets {
		m.target = i
		if err := m.run.EmitPicked(target.Target, m.emit); err != nil {
			return err
		}
	}
	return nil
}
