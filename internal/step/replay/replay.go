// Package replay gives a document's unfinished work another go: it reopens what is invalid or failed, takes a corrected
// flow, and records what a person has found out about messages in doubt. It only writes to the ledger and the state.
// The caller then starts or resets the workflows.
//
// It promises that nothing which was sent is reopened, and that a corrected flow cannot renumber the transactions.
package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
)

// Step prepares replays.
type Step struct {
	Flows *flows.Cache
}

// Reopen begins a further round of every unit that has something invalid, failed or outdated, or only of the
// transactions with a key. It returns the units whose workflows must run again, and whether there is anything to do.
func (s *Step) Reopen(ctx context.Context, d *document.Document, key *string) (units []pipeline.Unit, work bool, err error) {
	status, err := d.ListStatus(ctx)
	if err != nil {
		return nil, false, err
	}
	// What a newer document has superseded is reopened like the rest, and then found skipped.
	status.Ending = ledger.NotEnded
	if err := status.FoldAll(ctx); err != nil {
		return nil, false, err
	}
	var chosen choice
	if key == nil {
		chosen, err = chooseAll(ctx, status)
	} else {
		chosen, err = chooseKey(ctx, d, status, *key)
	}
	if err != nil {
		return nil, false, err
	}
	if err := reopenUnits(ctx, d, status, chosen.units); err != nil {
		return nil, false, err
	}
	work, err = reopenWhole(ctx, d, status, chosen.whole)
	if err != nil {
		return nil, false, err
	}
	units, err = s.UnfinishedUnits(ctx, d)
	if err != nil {
		return nil, false, err
	}
	if !work && len(units) == 0 {
		return nil, false, nil
	}
	return units, true, d.MarkOpen(ctx)
}

// choice is what to reopen: of each unit, by its first transaction, and of the batches.
type choice struct {
	units map[int64]ledger.Reopening
	whole ledger.Reopening
}

func chooseAll(ctx context.Context, status *document.Status) (choice, error) {
	outdated := outdatedBatches(status)
	chosen := choice{units: map[int64]ledger.Reopening{}, whole: ledger.Reopening{Dissolved: outdated}}
	// A failed batch is the settler's to send again, unless its members must be mapped again.
	concerned := func(t ledger.Tally) bool {
		return t.Invalid > 0 || len(t.Outputs) > 0 || t.Failed > 0 && outdated != nil
	}
	err := status.EachUnit(ctx, concerned, func(unit *ledger.Unit) error {
		chosen.units[unit.First] = ledger.Reopening{}
		return nil
	})
	return chosen, err
}

func chooseKey(ctx context.Context, d *document.Document, status *document.Status, key string) (choice, error) {
	units := map[int64]ledger.Reopening{}
	batches := []int64{}
	concerned := func(t ledger.Tally) bool { return t.Invalid > 0 || len(t.Outputs) > 0 || t.Failed > 0 }
	err := status.EachUnit(ctx, concerned, func(unit *ledger.Unit) error {
		for i, t := range unit.Transactions {
			if string(unit.Key(i)) != key || status.Fold.Outcome(unit, i) < ledger.Failed {
				continue
			}
			units[unit.First] = ledger.Reopening{Only: append(units[unit.First].Only, t.Number)}
			for target := range status.Plan.Targets {
				batches = append(batches, status.Fold.Whole.BatchOf(target, t.Number))
			}
		}
		return nil
	})
	if err != nil {
		return choice{}, err
	}
	if len(units) == 0 {
		return choice{}, fmt.Errorf("no invalid or failed transaction of %s has the key %q", d.ID, key)
	}
	slices.Sort(batches)
	return choice{units: units, whole: ledger.Reopening{Only: batches}}, nil
}

// outdatedBatches lists the failed batches that no receiver has, and that a corrected flow would make differently.
func outdatedBatches(status *document.Status) []ledger.BatchID {
	var outdated []ledger.BatchID
	whole := status.Fold.Whole
	for target := range status.Plan.Targets {
		output := ledger.Output{Kind: ledger.Target, Target: target}
		for m := range whole.Messages(output) {
			id := ledger.BatchID{Target: target, Batch: m.Number}
			failed := whole.Delivery(output, m.Address).Outcome() == ledger.Failed
			if failed && !whole.MayHaveArrived(output, m.Address) && whole.SeriesOf(id).Flow < status.Flow {
				outdated = append(outdated, id)
			}
		}
	}
	return outdated
}

func reopenUnits(ctx context.Context, d *document.Document, status *document.Status, units map[int64]ledger.Reopening) error {
	if len(units) == 0 {
		return nil
	}
	if err := d.MarkOpen(ctx); err != nil {
		return err
	}
	for _, listing := range status.Units {
		reopening, chosen := units[listing.First]
		if !chosen {
			continue
		}
		if err := d.Ledger.Reopen(ctx, listing, reopening); err != nil {
			return fmt.Errorf("reopening unit %d of %s: %w", listing.First, d.ID, err)
		}
	}
	return nil
}

// reopenWhole reopens failed batches and notifications, and reports whether there were any.
func reopenWhole(ctx context.Context, d *document.Document, status *document.Status, reopening ledger.Reopening) (bool, error) {
	notifications, err := status.FailedNotifications(ctx)
	if err != nil {
		return false, err
	}
	tally := status.Fold.Tally(status.Fold.Whole)
	if status.Dispatching() || tally.Unsent().Failed == 0 && len(notifications) == 0 {
		return false, nil
	}
	return true, errors.Join(d.MarkOpen(ctx), d.Ledger.ReopenAndClose(ctx, status.Whole, reopening))
}

// ReopenSettled reopens what the settler failed to send, once for each run of it that comes of a reset.
func (s *Step) ReopenSettled(ctx context.Context, d *document.Document, run string) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	if status.Dispatching() || status.Purged || status.WasReset(run) {
		return nil
	}
	var settled []ledger.Output
	for _, output := range status.Plan.Outputs() {
		if status.Plan.NeedsWholeDocument(output) {
			settled = append(settled, output)
		}
	}
	hasFailed := func(t ledger.Tally) bool {
		return !t.Unmapped && slices.ContainsFunc(settled, func(output ledger.Output) bool { return t.Outputs[output].Failed > 0 })
	}
	err = status.EachUnit(ctx, hasFailed, func(unit *ledger.Unit) error {
		return d.Ledger.ReopenAndClose(ctx, unit.Listing, ledger.Reopening{Outputs: settled})
	})
	if err != nil {
		return err
	}
	if err := d.Ledger.ReopenAndClose(ctx, status.Whole, ledger.Reopening{}); err != nil {
		return fmt.Errorf("reopening the batches of %s: %w", d.ID, err)
	}
	return d.RecordReset(ctx, run)
}
