package document

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
)

// MostChildren is the most transactions that each get their own child workflow, unless the fan-out is forced.
const MostChildren = 2500

// Units returns up to limit units of work, from the one that begins with a given transaction.
func (d *Document) Units(ctx context.Context, from int64, limit int) ([]pipeline.Unit, error) {
	return recovering(ctx, d, "Plan", func(ctx context.Context) ([]pipeline.Unit, error) { return d.units(ctx, from, limit) })
}

func (d *Document) units(ctx context.Context, from int64, limit int) ([]pipeline.Unit, error) {
	control, err := d.Control(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := d.Summary(ctx, control)
	if err != nil || from > summary.Actual || control.Purged() {
		return nil, err
	}
	d, err = d.readable(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := d.reader(ctx, 1)
	if err != nil {
		return nil, err
	}
	packed := d.Fanout == flow.FanoutPacked || d.Fanout == flow.FanoutAuto && summary.Actual > MostChildren
	if control.has(markCompared) {
		return d.comparedUnits(ctx, reader, summary.Actual, packed, from, limit)
	}
	return reader.Units(ctx, packed, from, limit)
}

// EachUnit visits all units in order.
func (d *Document) EachUnit(ctx context.Context, visit func(pipeline.Unit) error) error {
	for from := int64(1); ; {
		units, err := d.Units(ctx, from, 1000)
		if err != nil || len(units) == 0 {
			return err
		}
		for _, unit := range units {
			if err := visit(unit); err != nil {
				return err
			}
			from = unit.First + unit.Count
		}
	}
}
