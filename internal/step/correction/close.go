package correction

import (
	"context"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// Close closes the originals of what a correction has delivered, and frees those of what it has given up. It returns the
// documents that now need a further acknowledgement. The caller wakes their settlers.
func (s *Step) Close(ctx context.Context, d *document.Document) ([]*document.Document, error) {
	state, err := d.State(ctx)
	if err != nil || !state.IsCorrection() {
		return nil, err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil || status.Phase() == ack.Running {
		return nil, err
	}
	states, err := statesOf(ctx, status)
	if err != nil {
		return nil, status.Tolerate(err)
	}
	var touched []*document.Document
	_, err = s.eachInChain(ctx, d, func(share *share, _ bool) error {
		if share.unit == nil {
			return nil
		}
		if !slices.Contains(touched, share.document) {
			touched = append(touched, share.document)
		}
		return share.close(ctx, d.ID, states)
	})
	if err != nil {
		return nil, status.Tolerate(err)
	}
	var due []*document.Document
	for _, original := range touched {
		unfinished, err := s.Unfinished(ctx, original)
		if err != nil {
			return nil, err
		}
		if unfinished {
			due = append(due, original)
		}
	}
	return due, nil
}

// statesOf returns the state that each of a correction's transactions has come to, by number.
func statesOf(ctx context.Context, status *document.Status) ([]ledger.CorrectionState, error) {
	undelivered := ledger.Claimed
	if status.Ended() && status.Unreadable() == nil {
		undelivered = ledger.Withdrawn
	}
	states := slices.Repeat([]ledger.CorrectionState{undelivered}, int(status.Actual+1))
	err := status.EachUnit(ctx, func(ledger.Tally) bool { return true }, func(unit *ledger.Unit) error {
		for i, t := range unit.Transactions {
			if unit.Invalid(i) {
				continue // If it is closed, the correction that did so has closed the original too.
			}
			outcome := status.Fold.Outcome(unit, i)
			if outcome == ledger.Sent || outcome == ledger.Skipped {
				states[t.Number] = ledger.Closed
			} else if reached(status, unit, i) {
				states[t.Number] = ledger.Claimed
			}
		}
		return nil
	})
	return states, err
}

func (s *share) close(ctx context.Context, by string, states []ledger.CorrectionState) error {
	for _, state := range []ledger.CorrectionState{ledger.Closed, ledger.Withdrawn} {
		record := s.lacking(by, state, func(pair ledger.Pair) bool { return states[pair.Correction] == state })
		if len(record.Pairs) == 0 {
			continue
		}
		if err := s.document.Ledger.AddCorrections(ctx, s.unit.Listing, record); err != nil {
			return err
		}
	}
	return nil
}
