package document

import (
	"context"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// holdEmptyTotal is the cause of a hold for a control total whose path may be misspelt.
const holdEmptyTotal = "empty_total"

// holdForEmptyTotals holds the document if a message would state such a total.
func (d *Document) holdForEmptyTotals(ctx context.Context, f *Flow) (held bool, err error) {
	reason, err := d.emptyTotals(ctx, f)
	if reason == "" || err != nil {
		return false, err
	}
	return d.Hold(ctx, holdEmptyTotal, reason)
}

// refuseEmptyTotals keeps a corrected flow from bringing in such a total, unless the document was released with one.
func (d *Document) refuseEmptyTotals(ctx context.Context, control Control, f *Flow) error {
	if control.has(markRelease + "." + holdEmptyTotal) {
		return nil
	}
	reason, err := d.emptyTotals(ctx, f)
	if reason != "" {
		return fmt.Errorf("under the corrected flow: %s", reason)
	}
	return err
}

// emptyTotals explains the totals that add up a name which the document lacks, for targets that would get a message.
func (d *Document) emptyTotals(ctx context.Context, f *Flow) (string, error) {
	if !f.Pipeline.HasUncheckedTotals() {
		return "", nil
	}
	reader, err := d.open(ctx, f)
	if err != nil {
		return "", err
	}
	totals, err := reader.EmptyTotals(ctx)
	if err != nil {
		return "", err
	}
	var reasons []string
	gets := map[int]bool{}
	for _, total := range totals {
		if _, known := gets[total.Target]; !known {
			gets[total.Target], err = d.hasDataFor(ctx, f, reader, total.Target)
			if err != nil {
				return "", err
			}
		}
		if gets[total.Target] {
			reasons = append(reasons, total.Reason)
		}
	}
	if reasons == nil {
		return "", nil
	}
	return strings.Join(reasons, "; ") + " (correct the path, or give the field default: 0 if documents may lack it)", nil
}

// hasDataFor reports whether a target wants any valid transaction other than a delete.
func (d *Document) hasDataFor(ctx context.Context, f *Flow, reader *pipeline.Document, target int) (bool, error) {
	for from := int64(1); ; {
		units, err := reader.Units(ctx, true, from, 1)
		if err != nil || len(units) == 0 {
			return false, err
		}
		unit := units[0]
		changes, err := d.possibleChanges(ctx, f, unit)
		if err != nil {
			return false, err
		}
		for _, change := range changes {
			work := pipeline.Work{
				Unit:   unit,
				Want:   func(number int64) bool { return change(number) != ledger.Delete },
				Change: func(number int64) string { return change(number).String() },
			}
			for work.Slice = range unit.Slices {
				if staged, err := reader.Stages(ctx, work, target); staged || err != nil {
					return staged, err
				}
			}
		}
		from += unit.Count
	}
}

// possibleChanges is changesOf before Compare, when a transaction may yet prove an insert or an update.
func (d *Document) possibleChanges(ctx context.Context, f *Flow, unit pipeline.Unit) ([]func(int64) ledger.Change, error) {
	if f.Reconcile != nil {
		return []func(int64) ledger.Change{func(int64) ledger.Change { return ledger.Insert }, func(int64) ledger.Change { return ledger.Update }}, nil
	}
	change, err := d.changesOf(ctx, f, unit)
	return []func(int64) ledger.Change{change}, err
}
