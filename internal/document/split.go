package document

import (
	"context"
	"errors"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/store"
)

// Causes of a hold.
const (
	HoldDoubt    = "doubt"
	HoldMismatch = "mismatch"
	HoldIdentity = "identity"
	HoldInvalid  = "max_invalid"
)

// Split reads the whole input, and refuses or holds the document if nothing of it may be sent.
// Progress may be nil.
func (d *Document) Split(ctx context.Context, progress func(bytes, transactions int64)) error {
	control, err := d.Control(ctx)
	if err != nil || control.Ended() || control.Cleared() {
		return err
	}
	f, err := d.flowAt(ctx, 1)
	if err != nil {
		return err
	}
	summary, err := d.summarise(ctx, f, progress)
	if refusal, ok := errors.AsType[*problem.Refusal](err); ok {
		return putMark(ctx, d, refusal.Reason, markRefused)
	}
	if err != nil {
		return err
	}
	if err := d.listInputKeys(ctx, f); err != nil {
		return err
	}
	if err := putMark(ctx, d, summary, markSummary); err != nil {
		return err
	}
	if len(summary.Doubts) > 0 {
		if held, err := d.Hold(ctx, HoldDoubt, strings.Join(summary.Doubts, "; ")); held || err != nil {
			return err
		}
	}
	if len(summary.Mismatches) > 0 {
		if held, err := d.Hold(ctx, HoldMismatch, strings.Join(summary.Mismatches, "; ")); held || err != nil {
			return err
		}
	}
	if held, err := d.holdForEmptyTotals(ctx, f); held || err != nil {
		return err
	}
	if held, err := d.claimSenderID(ctx, summary.Identity); held || err != nil {
		return err
	}
	if err := d.findRepeats(ctx, f); err != nil {
		return err
	}
	if f.Exclusive() {
		if err := d.awaitSuperseded(ctx); err != nil {
			return err
		}
	}
	if f.Reconcile != nil {
		return nil // Compare clears it
	}
	return putMark(ctx, d, true, markCleared)
}

func (d *Document) summarise(ctx context.Context, f *Flow, progress func(bytes, transactions int64)) (pipeline.Summary, error) {
	if f.Exclusive() {
		if err := d.supersedeLate(ctx); err != nil {
			return pipeline.Summary{}, err
		}
	}
	return d.readSummary(ctx, f, progress)
}

func (d *Document) readSummary(ctx context.Context, f *Flow, progress func(bytes, transactions int64)) (pipeline.Summary, error) {
	if d.Refusal != "" {
		return pipeline.Summary{}, &problem.Refusal{Reason: d.Refusal}
	}
	if err := d.index(ctx, f, progress); err != nil {
		return pipeline.Summary{}, err
	}
	reader, err := d.open(ctx, f)
	if err != nil {
		return pipeline.Summary{}, err
	}
	summary, err := reader.Summary(ctx)
	if err != nil {
		return summary, err
	}
	if err := reader.CheckPaths(ctx, &summary); err != nil {
		return summary, err
	}
	if f.Read.Expect.OnMismatch != "hold" {
		summary.Notes = append(summary.Notes, summary.Mismatches...)
		summary.Mismatches = nil
	}
	return summary, nil
}

// Summary is what Split found, with the deletes and notes of Compare. It is empty until then.
func (d *Document) Summary(ctx context.Context, control Control) (pipeline.Summary, error) {
	if !control.Split && !control.Cleared() {
		return pipeline.Summary{}, nil
	}
	summary, err := store.ReadJSON[pipeline.Summary](ctx, d.engine.Store, d.mark(markSummary))
	if err != nil {
		return summary, store.MustExist(d.mark(markSummary), err)
	}
	result, err := d.compared(ctx, control)
	if result != nil {
		summary.Actual += result.Delete
		summary.Notes = append(summary.Notes, result.Notes...)
	}
	return summary, err
}
