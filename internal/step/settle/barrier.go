// Package settle is the steps of the settler, the one workflow that sees a document as a whole. It checks the barrier,
// forms the batches behind it, issues the acknowledgement and finishes the document.
//
// It promises that no batch is formed until every transaction is staged, skipped or invalid, that a transaction is in
// one batch of a target, and that a further acknowledgement is issued only if it has something new to say.
package settle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
)

// Step settles documents.
type Step struct {
	Flows *flows.Cache
	// Inspect writes the acknowledgement in the flow's format.
	Inspect *inspect.Inspector
}

// Progress is where a document stands, and what the settler has to send.
type Progress struct {
	ledger.Counts
	Actual int64
	Status string
	// Reason is that of the status, without values.
	Reason string           `json:",omitempty"`
	Routes []document.Route `json:",omitempty"`
	// Folded is the status that all this comes from.
	Folded *document.Status `json:"-"`
}

func progressOf(status *document.Status) Progress {
	return Progress{Counts: status.Counts, Actual: status.Actual, Status: status.Phase(), Folded: status}
}

// maxBatchings bounds how often one call records batches. Only a replay beside it calls for a further try.
const maxBatchings = 10

// CheckBarrier folds the ledger. If the barrier is open, it records the batches that wait behind it, and returns the
// outputs that the settler can now send. See Status.BarrierOpen for the rule.
func (s *Step) CheckBarrier(ctx context.Context, d *document.Document) (Progress, error) {
	for tries := 0; ; tries++ {
		status, err := d.LoadStatus(ctx)
		if err != nil {
			return Progress{}, err
		}
		// MarkOpen has nothing to do with the barrier. It keeps the document on the list of those with work to do.
		progress := progressOf(status)
		if !status.BarrierOpen() {
			return progress, d.MarkOpen(ctx)
		}
		if len(status.Unbatched) == 0 {
			progress.Routes = status.SettlerRoutes()
			return progress, d.MarkOpen(ctx)
		}
		if tries == maxBatchings {
			return Progress{}, errors.New("transactions are still without a batch after their batches were recorded")
		}
		if err := recordBatches(ctx, d, status); err != nil {
			return Progress{}, err
		}
	}
}

// unbatched is one target's staged transactions that are in no batch, by the revision of the flow that staged them.
type unbatched map[int]*ledger.Series

// recordBatches records one series of batches for each target that has transactions without a batch. The next series is
// numbered from a fresh fold, which shows if another attempt was first.
func recordBatches(ctx context.Context, d *document.Document, status *document.Status) error {
	byTarget := map[int]unbatched{}
	for _, target := range status.Unbatched {
		byTarget[target] = unbatched{}
	}
	hasUnbatched := func(t ledger.Tally) bool { return len(t.Unbatched) > 0 }
	err := status.EachOutline(ctx, hasUnbatched, func(unit *ledger.Unit) error {
		for target, byFlow := range byTarget {
			byFlow.add(status, unit, target)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, byFlow := range byTarget {
		if len(byFlow) == 0 {
			continue
		}
		oldest := byFlow[slices.Min(slices.Collect(maps.Keys(byFlow)))]
		if err := d.Ledger.RecordSeries(ctx, status.Fold.Whole, oldest); err != nil {
			return fmt.Errorf("recording the batches of %s: %w", d.ID, err)
		}
	}
	return nil
}

func (u unbatched) add(status *document.Status, unit *ledger.Unit, target int) {
	for i := range unit.Transactions {
		staged := unit.ChunksFor(i, target)
		if len(staged) == 0 {
			continue
		}
		staging := unit.Files[staged[0].File].Flow
		// In an outline, one entry stands for a run of transactions.
		first, end := unit.Run(i)
		for first < end {
			alike := ledger.Span{First: first, Count: status.Fold.Whole.BatchedAlike(first, end)}
			first = alike.End()
			if status.Fold.Whole.BatchOf(target, alike.First) != 0 {
				continue
			}
			if u[staging] == nil {
				u[staging] = &ledger.Series{Target: target, Flow: staging, Max: status.Plan.Targets[target].Max}
			}
			u[staging].Add(alike)
		}
	}
}

// Finish takes the document off the list of those with work to do, unless a replay has just put it back. It also
// counts the messages that the settler failed to send.
func (s *Step) Finish(ctx context.Context, d *document.Document) (status *document.Status, undelivered int64, err error) {
	if err := d.MarkDone(ctx); err != nil {
		return nil, 0, err
	}
	status, err = d.LoadStatus(ctx)
	if err != nil || status.Phase() == ack.Running {
		return status, 0, errors.Join(err, d.MarkOpen(ctx))
	}
	notifications, err := status.FailedNotifications(ctx)
	if err != nil {
		return nil, 0, err
	}
	for output, unsent := range status.Outputs {
		if status.Plan.NeedsWholeDocument(output) && !status.Ended() {
			undelivered += unsent.Failed
		}
	}
	return status, undelivered + int64(len(notifications)), nil
}
