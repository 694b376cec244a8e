package document

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Standing is the fold of a whole document at one moment.
type Standing struct {
	Control
	pipeline.Summary
	// Tally counts every transaction, also those that are not yet mapped.
	ledger.Tally
	Plan *ledger.Plan
	// Mapped is the number of transactions that are published.
	Mapped int64
	// Draining means that messages may still be in flight, although the document has ended.
	Draining bool

	fold  ledger.Fold
	units []ledger.Listing
	// lenient lets the fold leave out damaged records, and unreadable is one of those.
	lenient    bool
	unreadable atomic.Pointer[store.Damage]
}

// mostFolds bounds the units in memory at once.
const mostFolds = 4

// Stand folds the ledger. It needs neither the flow's environment nor the payloads.
func (d *Document) Stand(ctx context.Context) (*Standing, error) {
	return recovering(ctx, d, "Survey", d.stand)
}

func (d *Document) stand(ctx context.Context) (*Standing, error) {
	s, whole, err := d.list(ctx)
	if err != nil {
		return nil, err
	}
	return s, d.foldAll(ctx, s, whole)
}

// standWhole is as much of a standing as folding single units takes, under marks up to the given age.
func (d *Document) standWhole(ctx context.Context, age time.Duration) (s *Standing, err error) {
	s = &Standing{}
	s.Control, err = d.recentControl(ctx, age)
	if err != nil {
		return nil, err
	}
	s.Plan, err = d.planAt(ctx, s.Control)
	if err != nil {
		return nil, err
	}
	s.fold.Ending = s.Ending
	s.fold.Whole, err = d.Ledger.Read(ctx, s.Plan, ledger.Whole)
	return s, err
}

func (d *Document) list(ctx context.Context) (s *Standing, whole ledger.Listing, err error) {
	s = &Standing{}
	s.Control, err = d.Control(ctx)
	if err != nil {
		return nil, whole, err
	}
	s.lenient = s.Faulted()
	s.Plan, err = d.planAt(ctx, s.Control)
	if err != nil {
		s.Plan = &d.Revision.Plan
	}
	if err := s.tolerate(err); err != nil {
		return nil, whole, err
	}
	whole, s.units, err = d.Ledger.ListAll(ctx)
	if err != nil {
		return nil, whole, err
	}
	return s, whole, s.tolerate(d.requireCleared(ctx, s))
}

// requireCleared fails if mapping has begun and the mark that allowed it is gone. The barrier would never open.
func (d *Document) requireCleared(ctx context.Context, s *Standing) error {
	if s.Cleared() || len(s.units) == 0 || s.Ended() || s.Hold != "" {
		return nil
	}
	// It may have been written since the marks were read.
	_, err := d.engine.Store.Read(ctx, d.mark(markCleared))
	return store.MustExist(d.mark(markCleared), err)
}

func (d *Document) foldAll(ctx context.Context, s *Standing, whole ledger.Listing) (err error) {
	s.Summary, err = d.Summary(ctx, s.Control)
	if err := s.tolerate(err); err != nil {
		return err
	}
	s.fold.Ending = s.Ending
	s.fold.Whole, err = d.Ledger.Load(ctx, s.Plan, whole)
	if err != nil {
		s.fold.Whole = ledger.Unread(s.Plan, whole)
	}
	if err := s.tolerate(err); err != nil {
		return err
	}
	s.Tally = s.fold.Tally(s.fold.Whole)
	tallies := make([]ledger.Tally, len(s.units))
	var folding errgroup.Group
	folding.SetLimit(min(cap(d.engine.cores), mostFolds))
	for i, listing := range s.units {
		folding.Go(func() (err error) {
			tallies[i], err = d.tally(ctx, s, listing)
			return err
		})
	}
	if err := folding.Wait(); err != nil {
		return err
	}
	for _, tally := range tallies {
		s.Merge(tally)
	}
	s.Mapped = s.Total()
	if s.Cleared() && s.Split && s.Mapped > s.Actual && !s.lenient {
		return &store.Damage{Name: d.mark(markCompared), Cause: "is missing"} // Only it adds to what Split has counted.
	}
	unmapped := s.Ending.Apply(ledger.Pending)
	*s.Of(unmapped) += s.Actual - s.Mapped
	for i := range s.Targets {
		*s.Targets[i].Of(unmapped) += s.Actual - s.Mapped
	}
	if s.Ending != ledger.NotEnded && s.Sending {
		ending, err := d.ending(ctx, s.Control)
		s.Draining = time.Since(ending.At) < s.Plan.Timeout+5*time.Second
		return err
	}
	return nil
}

// BarrierOpen reports whether every transaction is staged, skipped or invalid, and nothing bars sending.
func (s *Standing) BarrierOpen() bool {
	return s.Cleared() && !s.Unmapped && s.Mapped == s.Actual && s.Hold == "" && !s.Ended()
}

// Dispatching reports whether the parent workflow still owes its round.
func (s *Standing) Dispatching() bool { return s.fold.Whole.Unmapped() }

// Status is what an acknowledgement would say now.
func (s *Standing) Status() string {
	switch {
	case s.Refused:
		return ack.Refused
	case s.Draining:
		return ack.Running
	case s.Ending == ledger.Cancelled:
		return ack.Cancelled
	case s.Ending == ledger.NotEnded && s.Hold != "":
		return ack.Held
	case s.Ending == ledger.NotEnded && (!s.BarrierOpen() || s.Pending > 0 || s.Unsent().Open > 0):
		return ack.Running
	case s.Ending == ledger.NotEnded && s.Unsent().InDoubt > 0:
		return ack.Held
	case s.Invalid+s.Failed > 0:
		return ack.Partial
	default:
		return ack.Complete
	}
}

// RefusalReason says why a refused document is refused.
func (d *Document) RefusalReason(ctx context.Context) (string, error) {
	return store.ReadJSON[string](ctx, d.engine.Store, d.mark(markRefused))
}

func (d *Document) holdReason(ctx context.Context, control Control) (string, error) {
	return store.ReadJSON[string](ctx, d.engine.Store, d.mark(markHold, control.Hold))
}

func (d *Document) reason(ctx context.Context, s *Standing) (string, error) {
	switch status := s.Status(); {
	case status == ack.Refused:
		return d.RefusalReason(ctx)
	case status == ack.Held && s.Hold == "":
		return s.doubtReason(), nil
	case status == ack.Held:
		return d.holdReason(ctx, s.Control)
	case s.Ending == ledger.Superseded:
		ending, err := d.ending(ctx, s.Control)
		return "superseded by " + ending.By + "; what was not sent is skipped", err
	case status == ack.Cancelled:
		return "what was not sent counts as failed", nil
	case status != ack.Running:
		return "", nil
	case s.Paused:
		return "paused", nil
	}
	var waits []string
	for _, lane := range s.Plan.Outputs() {
		if unsent := s.Outputs[lane]; unsent.Open > 0 && unsent.Detail != "" {
			waits = append(waits, "retrying "+s.Plan.Title(lane)+": "+unsent.Detail)
		}
	}
	stall, err := d.Stall(ctx)
	if stall != "" {
		waits = append(waits, stall)
	}
	return strings.Join(waits, "; "), err
}

// signature changes with everything that an acknowledgement rests on. A newer document's arrival alone is no change.
func (s *Standing) signature(whole ledger.Listing) string {
	marks := slices.DeleteFunc(slices.Clone(s.marks), func(mark string) bool {
		kind, _, _ := strings.Cut(mark, ".")
		return kind == markAck || kind == markPause || kind == markSuperseded || kind == markPurged
	})
	return hashOf(append(marks, ledger.Signature(whole), ledger.Signature(s.units...))...)[:24]
}

// Tried reports whether any target has been sent anything, or may have been.
func (s *Standing) Tried() bool {
	for target := range s.Plan.Targets {
		lane := ledger.Output{Kind: ledger.Target, Target: target}
		for _, listing := range append(s.units[:len(s.units):len(s.units)], s.fold.Whole.Listing) {
			if listing.Attempted(lane) {
				return true
			}
		}
	}
	return false
}
