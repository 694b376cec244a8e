package replay

import (
	"cmp"
	"context"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
)

// Unfinished reports whether a document has work to do. Unlike Document.IsOpen it also finds one that a crash has left
// off the list of open documents, and puts it back.
func (s *Step) Unfinished(ctx context.Context, d *document.Document) (bool, error) {
	open, err := d.IsOpen(ctx)
	if err != nil || open {
		return open, err
	}
	a, err := inspect.Acknowledgement(ctx, d)
	if err != nil || a.Status != ack.Running {
		return false, err
	}
	return true, d.MarkOpen(ctx)
}

// UnfinishedUnits lists the units that a workflow has yet to finish. Those that have not begun are left to the parent
// for as long as it is starting children.
func (s *Step) UnfinishedUnits(ctx context.Context, d *document.Document) ([]pipeline.Unit, error) {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return nil, err
	}
	if status.Refused || status.Held() || !status.Cleared {
		return nil, nil
	}
	var units []pipeline.Unit
	err = input.Units{Flows: s.Flows}.Each(ctx, d, func(unit pipeline.Unit) error {
		unfinished, err := isUnfinished(ctx, status, unit.First)
		if unfinished {
			units = append(units, unit)
		}
		return err
	})
	return units, err
}

func isUnfinished(ctx context.Context, status *document.Status, first int64) (bool, error) {
	position, begun := slices.BinarySearchFunc(status.Units, first, func(l ledger.Listing, first int64) int { return cmp.Compare(l.First, first) })
	if !begun {
		return !status.Dispatching() && !status.Ended(), nil
	}
	tally, err := status.TallyOf(ctx, status.Units[position])
	if err != nil {
		return false, err
	}
	return tally.Unmapped || len(status.UnitRoutes(tally)) > 0, nil
}
