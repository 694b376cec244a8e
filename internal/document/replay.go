package document

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// Reopen begins a further round of every unit that has something invalid, failed or outdated, or only of the
// transactions with a key. It returns the units whose workflows must run again, and whether there is anything to do.
func (d *Document) Reopen(ctx context.Context, key *string) (units []pipeline.Unit, work bool, err error) {
	s, whole, err := d.list(ctx)
	if err != nil {
		return nil, false, err
	}
	// What a newer document has superseded is reopened like the rest, and then found skipped.
	s.Ending = ledger.NotEnded
	if err := d.foldAll(ctx, s, whole); err != nil {
		return nil, false, err
	}
	reopened := map[int64]ledger.Reopening{}
	batches := []int64{}
	outdated := s.outdatedBatches()
	// A failed batch is the settler's to send again, unless its members must be mapped again or one is looked for.
	concerned := func(t ledger.Tally) bool {
		return t.Invalid > 0 || len(t.Outputs) > 0 || t.Failed > 0 && (outdated != nil || key != nil)
	}
	err = d.eachUnit(ctx, s, concerned, func(unit *ledger.Unit) error {
		if key == nil {
			reopened[unit.First] = ledger.Reopening{}
			return nil
		}
		for i, t := range unit.Transactions {
			if string(unit.Key(i)) == *key && s.fold.Outcome(unit, i) >= ledger.Failed {
				reopened[unit.First] = ledger.Reopening{Only: append(reopened[unit.First].Only, t.Number)}
				for target := range s.Plan.Targets {
					batches = append(batches, s.fold.Whole.BatchOf(target, t.Number))
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	if key != nil && len(reopened) == 0 {
		return nil, false, fmt.Errorf("no invalid or failed transaction of %s has the key %q", d.ID, *key)
	}
	if len(reopened) > 0 {
		if err := d.markOpen(ctx); err != nil {
			return nil, false, err
		}
	}
	for _, listing := range s.units {
		if reopening, ok := reopened[listing.First]; ok {
			if err := d.Ledger.Reopen(ctx, listing, reopening); err != nil {
				return nil, false, err
			}
		}
	}
	reopening := ledger.Reopening{Dissolved: outdated}
	if key != nil {
		slices.Sort(batches)
		reopening = ledger.Reopening{Only: batches}
	}
	work, err = d.reopenWhole(ctx, s, reopening)
	if err != nil {
		return nil, false, err
	}
	units, err = d.Owed(ctx)
	work = work || len(units) > 0
	if work && err == nil {
		err = d.markOpen(ctx)
	}
	return units, work, err
}

// outdatedBatches lists the failed batches that no receiver has, and that a corrected flow would make differently.
func (s *Standing) outdatedBatches() []ledger.BatchID {
	var outdated []ledger.BatchID
	whole := s.fold.Whole
	for target := range s.Plan.Targets {
		lane := ledger.Output{Kind: ledger.Target, Target: target}
		for m := range whole.Messages(lane) {
			id := ledger.BatchID{Target: target, Batch: m.Number}
			if whole.Delivery(lane, m.Address).Outcome() == ledger.Failed && !whole.MayHaveArrived(lane, m.Address) && whole.SeriesOf(id).Flow < s.Flow {
				outdated = append(outdated, id)
			}
		}
	}
	return outdated
}

// reopenWhole reopens failed batches and letters, if there are any.
func (d *Document) reopenWhole(ctx context.Context, s *Standing, reopening ledger.Reopening) (bool, error) {
	whole := s.fold.Whole
	letters, err := d.undelivered(ctx, s, whole.Listing)
	tally := s.fold.Tally(whole)
	if err != nil || whole.Unmapped() || tally.Unsent().Failed == 0 && len(letters) == 0 {
		return false, err
	}
	return true, errors.Join(d.markOpen(ctx), d.Ledger.ReopenAndClose(ctx, whole.Listing, reopening))
}

// ReopenSettled reopens what the settler failed to send, once for each run of it that comes of a reset.
func (d *Document) ReopenSettled(ctx context.Context, run string) error {
	s, err := d.Stand(ctx)
	if err != nil || s.Dispatching() || s.Purged() || s.has(markReset+"."+run) {
		return err
	}
	err = d.eachUnit(ctx, s, func(t ledger.Tally) bool {
		return !t.Unmapped && slices.ContainsFunc(s.Plan.Outputs(), func(lane ledger.Output) bool { return s.Plan.NeedsWholeDocument(lane) && t.Outputs[lane].Failed > 0 })
	}, func(unit *ledger.Unit) error {
		var reopening ledger.Reopening
		for _, lane := range s.Plan.Outputs() {
			if s.Plan.NeedsWholeDocument(lane) {
				reopening.Outputs = append(reopening.Outputs, lane)
			}
		}
		return d.Ledger.ReopenAndClose(ctx, unit.Listing, reopening)
	})
	if err != nil {
		return err
	}
	if err := d.Ledger.ReopenAndClose(ctx, s.fold.Whole.Listing, ledger.Reopening{}); err != nil {
		return err
	}
	return putMark(ctx, d, true, markReset, run)
}

// Owed lists the units that a workflow has yet to finish, once the parent has dispatched them all.
func (d *Document) Owed(ctx context.Context) ([]pipeline.Unit, error) {
	s, err := d.Stand(ctx)
	if err != nil || s.Refused || s.Hold != "" || !s.Cleared() {
		return nil, err
	}
	var owed []pipeline.Unit
	err = d.EachUnit(ctx, func(unit pipeline.Unit) error {
		place, begun := slices.BinarySearchFunc(s.units, unit.First, func(l ledger.Listing, first int64) int { return int(l.First - first) })
		if !begun {
			if !s.Dispatching() && !s.Ended() {
				owed = append(owed, unit)
			}
			return nil
		}
		tally, err := d.tally(ctx, s, s.units[place])
		if tally.Unmapped || len(routes(s.Plan, tally, false)) > 0 {
			owed = append(owed, unit)
		}
		return err
	})
	return owed, err
}
