package annotation

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
)

// JoinPacks answers a query with units that each hold one of the input's packs, and as many of the following ones as
// fit. It is for a job whose packs would be less work than their child workflows.
func JoinPacks(ctx context.Context, input *pipeline.Document, query UnitQuery, fits func(joined pipeline.Unit) (bool, error)) ([]pipeline.Unit, error) {
	var units []pipeline.Unit
	for next := query.From; next <= input.Transactions(); {
		packs, err := input.Units(ctx, true, next, 1)
		if err != nil || len(packs) == 0 {
			return units, err
		}
		pack := packs[0]
		next += pack.Count
		if len(units) > 0 {
			last := &units[len(units)-1]
			joined := pipeline.Unit{First: last.First, Count: last.Count + pack.Count, Bytes: last.Bytes + pack.Bytes, Slices: 1}
			fit, err := fits(joined)
			if err != nil {
				return nil, err
			}
			// A transaction with several slices must stay alone.
			if fit && last.Slices == 1 && pack.Slices == 1 {
				*last = joined
				continue
			}
		}
		if len(units) == query.Limit {
			break
		}
		units = append(units, pack)
	}
	return units, nil
}
