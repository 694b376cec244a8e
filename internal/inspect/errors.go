package inspect

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

var errEnough = errors.New("the caller wants no more")

// lazyErrors is errorsOf for a status that is only listed. It puts the fold off until somebody wants the errors.
func lazyErrors(ctx context.Context, d *document.Document, status *document.Status) iter.Seq2[ack.Entry, error] {
	return func(yield func(ack.Entry, error) bool) {
		if err := status.FoldAll(ctx); err != nil {
			yield(ack.Entry{}, err)
			return
		}
		errorsOf(ctx, d, status)(yield)
	}
}

// whileReadable ends the errors of a document that a fault holds at the first damaged record.
func whileReadable(status *document.Status, entries iter.Seq2[ack.Entry, error]) iter.Seq2[ack.Entry, error] {
	if !status.Faulted() {
		return entries
	}
	return func(yield func(ack.Entry, error) bool) {
		for entry, err := range entries {
			if store.DamageIn(err) != nil || !yield(entry, err) {
				return
			}
		}
	}
}

// errorsOf yields the invalid and failed transactions, reading one unit at a time.
func errorsOf(ctx context.Context, d *document.Document, status *document.Status) iter.Seq2[ack.Entry, error] {
	return func(yield func(ack.Entry, error) bool) {
		l := &errorLister{document: d, status: status, chunks: chunks.Reader{Store: d.Store()}, yield: yield, next: 1}
		defer l.chunks.Close()
		err := l.list(ctx)
		if err != nil && !errors.Is(err, errEnough) {
			yield(ack.Entry{}, err)
		}
	}
}

type errorLister struct {
	document *document.Document
	status   *document.Status
	chunks   chunks.Reader
	yield    func(ack.Entry, error) bool
	// next is the first transaction after the units that have been listed.
	next int64
}

func (l *errorLister) list(ctx context.Context) error {
	wanted := func(t ledger.Tally) bool { return l.status.Ending == ledger.Cancelled || t.Invalid+t.Failed > 0 }
	if err := l.status.EachUnit(ctx, wanted, func(unit *ledger.Unit) error { return l.listUnit(ctx, unit) }); err != nil {
		return err
	}
	return l.listUnmapped(l.status.Actual + 1)
}

func (l *errorLister) listUnit(ctx context.Context, unit *ledger.Unit) error {
	if err := l.listUnmapped(unit.First); err != nil {
		return err
	}
	for i, t := range unit.Transactions {
		outcome := l.status.Fold.Outcome(unit, i)
		if outcome != ledger.Invalid && outcome != ledger.Failed {
			continue
		}
		problems, err := document.Mending(ctx, l.document, "Acknowledge", func(ctx context.Context) ([]problem.Problem, error) {
			return problemsOf(ctx, l.status, &l.chunks, unit, i)
		})
		if err != nil {
			return err
		}
		if err := l.emit(ack.Entry{Number: t.Number, Key: string(unit.Key(i)), Outcome: outcome.String(), Problems: problems}); err != nil {
			return err
		}
	}
	l.next = unit.First + int64(len(unit.Transactions))
	return nil
}

// listUnmapped lists the transactions of a cancelled document, up to end, that failed before they were in any unit.
func (l *errorLister) listUnmapped(end int64) error {
	if l.status.Ending != ledger.Cancelled {
		return nil
	}
	for ; l.next < end; l.next++ {
		problems := []problem.Problem{{Code: "cancelled", Message: "the document was cancelled"}}
		if err := l.emit(ack.Entry{Number: l.next, Outcome: ledger.Failed.String(), Problems: problems}); err != nil {
			return err
		}
	}
	return nil
}

func (l *errorLister) emit(entry ack.Entry) error {
	entry.Name = l.document.ID + "-" + strconv.FormatInt(entry.Number, 10)
	if !l.yield(entry, nil) {
		return errEnough
	}
	return nil
}

// problemsOf says why a transaction is invalid, or which targets it failed at.
func problemsOf(ctx context.Context, status *document.Status, from *chunks.Reader, unit *ledger.Unit, i int) ([]problem.Problem, error) {
	problems, err := readProblems(ctx, from, unit.Staged, i)
	if err != nil {
		return nil, err
	}
	for target, plan := range status.Plan.Targets {
		outcome, delivery := status.Fold.At(unit, i, target)
		if outcome == ledger.Failed {
			code, message := explainFailure(plan.Name, delivery)
			problems = append(problems, problem.Problem{Code: code, Line: unit.Transactions[i].Line, Message: message})
		}
	}
	return problems, nil
}

func explainFailure(target string, delivery ledger.Delivery) (code, message string) {
	pending := delivery.Outcome() == ledger.Pending
	switch {
	case pending && delivery.Uncertain():
		return "cancelled", "the document was cancelled while target " + target + " had not confirmed it"
	case pending:
		return "cancelled", "the document was cancelled before target " + target + " had it"
	case delivery.InDoubt:
		return "doubt", "target " + target + " may or may not have it, as " + delivery.Detail
	case delivery.Detail == ledger.Stopped:
		return "cancelled", "a person stopped its workflow before target " + target + " had confirmed it"
	case delivery.Refused:
		return "refused", "target " + target + ": " + delivery.Detail
	default:
		return "undelivered", "target " + target + ": " + delivery.Detail
	}
}

// WhyInvalid returns the problems of the staged transaction at index i.
func WhyInvalid(ctx context.Context, d *document.Document, staged *ledger.Staged, i int) ([]problem.Problem, error) {
	from := &chunks.Reader{Store: d.Store()}
	defer from.Close()
	return readProblems(ctx, from, staged, i)
}

func readProblems(ctx context.Context, from *chunks.Reader, staged *ledger.Staged, i int) ([]problem.Problem, error) {
	var problems []problem.Problem
	for _, chunk := range staged.ChunksFor(i, ledger.Problems) {
		data, err := from.Read(ctx, staged, chunk)
		if err != nil {
			from.Close() // The file may be mended, and must then be opened anew.
			return nil, err
		}
		problems, err = ledger.DecodeProblems(problems, data)
		if err != nil {
			return nil, fmt.Errorf("reading why transaction %d is invalid: %w", staged.Transactions[i].Number, err)
		}
	}
	return problems, nil
}
