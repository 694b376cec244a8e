package document

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

var errEnough = errors.New("the caller wants no more")

// lazyErrors puts the fold off until somebody wants the errors.
func (d *Document) lazyErrors(ctx context.Context, s *Standing, whole ledger.Listing) iter.Seq2[ack.Entry, error] {
	return func(yield func(ack.Entry, error) bool) {
		if err := d.foldAll(ctx, s, whole); err != nil {
			yield(ack.Entry{}, err)
			return
		}
		d.errors(ctx, s)(yield)
	}
}

// whileReadable ends the errors of a document that a fault holds at the first damaged record.
func whileReadable(entries iter.Seq2[ack.Entry, error]) iter.Seq2[ack.Entry, error] {
	return func(yield func(ack.Entry, error) bool) {
		for entry, err := range entries {
			if store.DamageIn(err) != nil || !yield(entry, err) {
				return
			}
		}
	}
}

// errors yields the invalid and failed transactions, reading one unit at a time.
func (d *Document) errors(ctx context.Context, s *Standing) iter.Seq2[ack.Entry, error] {
	return func(yield func(ack.Entry, error) bool) {
		pieces := &pieceReader{store: d.engine.Store}
		defer pieces.close()
		next := int64(1)
		emit := func(entry ack.Entry) error {
			entry.Name = d.ID + "-" + strconv.FormatInt(entry.Number, 10)
			if !yield(entry, nil) {
				return errEnough
			}
			return nil
		}
		// A cancelled document has failed transactions that were never mapped, and so are in no unit.
		cancelled := s.Ending == ledger.Cancelled
		unmapped := func(end int64) (err error) {
			for ; cancelled && next < end && err == nil; next++ {
				err = emit(ack.Entry{Number: next, Outcome: ledger.Failed.String(), Problems: []problem.Problem{{Code: "cancelled", Message: "the document was cancelled"}}})
			}
			return err
		}
		err := d.eachUnit(ctx, s, func(t ledger.Tally) bool { return cancelled || t.Invalid+t.Failed > 0 }, func(unit *ledger.Unit) error {
			err := unmapped(unit.First)
			for i := 0; i < len(unit.Transactions) && err == nil; i++ {
				if outcome := s.fold.Outcome(unit, i); outcome == ledger.Invalid || outcome == ledger.Failed {
					entry := ack.Entry{Number: unit.Transactions[i].Number, Key: string(unit.Key(i)), Outcome: outcome.String()}
					entry.Problems, err = recovering(ctx, d, "Acknowledge", func(ctx context.Context) ([]problem.Problem, error) {
						return problemsOf(ctx, s, pieces, unit, i)
					})
					if err == nil {
						err = emit(entry)
					}
				}
			}
			next = unit.First + int64(len(unit.Transactions))
			return err
		})
		if err == nil {
			err = unmapped(s.Actual + 1)
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(ack.Entry{}, err)
		}
	}
}

// problemsOf says why a transaction is invalid, or which targets it failed at.
func problemsOf(ctx context.Context, s *Standing, pieces *pieceReader, unit *ledger.Unit, i int) (problems []problem.Problem, err error) {
	for _, piece := range unit.ChunksFor(i, ledger.Problems) {
		data, err := pieces.read(ctx, unit.Staged, piece)
		if err != nil {
			pieces.close() // It may be mended, and must then be opened anew.
			return nil, err
		}
		problems, err = ledger.DecodeProblems(problems, data)
		if err != nil {
			return nil, err
		}
	}
	for target, plan := range s.Plan.Targets {
		outcome, delivery := s.fold.At(unit, i, target)
		if outcome != ledger.Failed {
			continue
		}
		p := problem.Problem{Code: "undelivered", Line: unit.Transactions[i].Line, Message: "target " + plan.Name + ": " + delivery.Detail}
		if delivery.Outcome() == ledger.Pending {
			p.Code = "cancelled"
			p.Message = "the document was cancelled before target " + plan.Name + " had it"
			if delivery.Uncertain() {
				p.Message = "the document was cancelled while target " + plan.Name + " had not confirmed it"
			}
		} else if delivery.InDoubt {
			p.Code = "doubt"
			p.Message = "target " + plan.Name + " may or may not have it, as " + delivery.Detail
		} else if delivery.Refused {
			p.Code = "refused"
		}
		problems = append(problems, p)
	}
	return problems, nil
}
