package document

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/store"
)

// Status is where a whole document stands at one moment: its state, its summary and the fold of its ledger.
type Status struct {
	State
	pipeline.Summary
	// Tally counts every transaction, also those that are not yet mapped.
	ledger.Tally
	Plan *ledger.Plan
	// Mapped is the number of transactions whose mapping is recorded in the ledger.
	Mapped int64
	// Draining means that messages may still be in flight, although the document has ended.
	Draining bool
	// Fold gives the outcome of any transaction.
	Fold ledger.Fold
	// Whole lists the ledger's unit for the document as a whole, and Units the others that have begun, in order.
	Whole ledger.Listing
	Units []ledger.Listing

	document *Document
	// lenient lets the fold leave out damaged records, and unreadable is one of those.
	lenient    bool
	unreadable atomic.Pointer[store.Damage]
}

// maxFolds bounds the units that are in memory at once.
const maxFolds = 4

// LoadStatus reads the state and folds the ledger. It needs neither the flow's environment nor the payloads.
func (d *Document) LoadStatus(ctx context.Context) (*Status, error) {
	return Mending(ctx, d, "Survey", func(ctx context.Context) (*Status, error) {
		s, err := d.ListStatus(ctx)
		if err != nil {
			return nil, err
		}
		return s, s.FoldAll(ctx)
	})
}

// ListStatus is the cheap half of LoadStatus. It gives the state, the plan and the listings, and FoldAll adds the rest.
func (d *Document) ListStatus(ctx context.Context) (*Status, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	s := &Status{State: state, document: d, lenient: state.Faulted()}
	s.Plan, err = d.PlanIn(ctx, state)
	if err != nil {
		s.Plan = &d.Revision.Plan
	}
	if err := s.Tolerate(err); err != nil {
		return nil, err
	}
	s.Whole, s.Units, err = d.Ledger.ListAll(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the ledger of %s: %w", d.ID, err)
	}
	return s, s.Tolerate(s.requireCleared(ctx))
}

// LoadWholeStatus is as much of a status as it takes to fold single units, under a state up to the given age.
func (d *Document) LoadWholeStatus(ctx context.Context, maxAge time.Duration) (*Status, error) {
	state, err := d.RecentState(ctx, maxAge)
	if err != nil {
		return nil, err
	}
	plan, err := d.PlanIn(ctx, state)
	if err != nil {
		return nil, err
	}
	listing, err := d.ListWhole(ctx)
	if err != nil {
		return nil, err
	}
	whole, err := d.Ledger.Load(ctx, plan, listing)
	if err != nil {
		return nil, err
	}
	return &Status{State: state, Plan: plan, Fold: ledger.Fold{Whole: whole, Ending: state.Ending}, Whole: whole.Listing, document: d}, nil
}

// requireCleared fails if mapping has begun and the flag that allowed it is gone. The barrier would never open.
func (s *Status) requireCleared(ctx context.Context) error {
	if s.Cleared || len(s.Units) == 0 || s.Ended() || s.Held() {
		return nil
	}
	// It may have been written since the state was read.
	name := s.document.FlagName(FlagCleared)
	_, err := s.document.Store().Read(ctx, name)
	return store.MustExist(name, err)
}

// FoldAll completes what ListStatus has returned.
func (s *Status) FoldAll(ctx context.Context) error {
	d := s.document
	var err error
	s.Summary, err = d.Summary(ctx, s.State)
	if err := s.Tolerate(err); err != nil {
		return err
	}
	s.Fold.Ending = s.Ending
	s.Fold.Whole, err = d.Ledger.Load(ctx, s.Plan, s.Whole)
	if err != nil {
		s.Fold.Whole = ledger.Unread(s.Plan, s.Whole)
	}
	if err := s.Tolerate(err); err != nil {
		return err
	}
	if err := s.tallyUnits(ctx); err != nil {
		return err
	}
	if s.Cleared && s.Split && s.Mapped > s.Actual && !s.lenient {
		// Only the findings add to what Split has counted.
		return &store.Damage{Name: d.FlagName(FlagFindings), Cause: "is missing"}
	}
	unmapped := s.Ending.Apply(ledger.Pending)
	*s.Of(unmapped) += s.Actual - s.Mapped
	for i := range s.Targets {
		*s.Targets[i].Of(unmapped) += s.Actual - s.Mapped
	}
	if s.Ending == ledger.NotEnded || !s.Sending {
		return nil
	}
	end, err := d.End(ctx, s.Ending)
	if err != nil {
		return err
	}
	s.Draining = time.Since(end.At) < s.Plan.Timeout+5*time.Second
	return nil
}

func (s *Status) tallyUnits(ctx context.Context) error {
	s.Tally = s.Fold.Tally(s.Fold.Whole)
	tallies := make([]ledger.Tally, len(s.Units))
	var folding errgroup.Group
	folding.SetLimit(min(cores.Count(), maxFolds))
	for i, listing := range s.Units {
		folding.Go(func() (err error) {
			tallies[i], err = s.TallyOf(ctx, listing)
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
	return nil
}

// Tolerate returns nil for damage to a document that a fault holds, so that it can be shown, acknowledged and cancelled
// without its damaged records. It returns any other error as it is.
func (s *Status) Tolerate(err error) error {
	damage := store.DamageIn(err)
	if damage == nil || !s.lenient {
		return err
	}
	s.unreadable.Store(damage)
	return nil
}

// Unreadable returns some damage that Tolerate has passed over, or nil.
func (s *Status) Unreadable() *store.Damage { return s.unreadable.Load() }

// BarrierOpen reports whether every transaction is staged, skipped or invalid, and nothing bars sending.
// The count alone is not enough: Unmapped says that the fan-out or a replay is still under way.
func (s *Status) BarrierOpen() bool {
	return s.Cleared && !s.Unmapped && s.Mapped == s.Actual && !s.Held() && !s.Ended()
}

// Dispatching reports whether the parent workflow has yet to start all its children.
func (s *Status) Dispatching() bool { return s.Fold.Whole.Unmapped() }

// Phase is the word that an acknowledgement would now have as its status.
func (s *Status) Phase() string {
	goesOn := s.Ending == ledger.NotEnded
	switch {
	case s.Refused:
		return ack.Refused
	case s.Draining:
		return ack.Running
	case s.Ending == ledger.Cancelled:
		return ack.Cancelled
	case goesOn && s.Held():
		return ack.Held
	case goesOn && (!s.BarrierOpen() || s.Pending > 0 || s.Unsent().Open > 0):
		return ack.Running
	case goesOn && s.Unsent().InDoubt > 0:
		return ack.Held
	case s.Invalid+s.Failed > 0:
		return ack.Partial
	default:
		return ack.Complete
	}
}

// Signature changes with everything that an acknowledgement rests on. A newer document's arrival alone is no change.
func (s *Status) Signature() string {
	flags := slices.DeleteFunc(slices.Clone(s.flags), func(flag string) bool {
		kind, _ := Flag(flag).Cut()
		return kind == FlagAck || kind == FlagPause || kind == FlagSuperseded || kind == FlagPurged || kind == FlagCopied
	})
	return Hash(append(flags, ledger.Signature(s.Whole), ledger.Signature(s.Units...))...)[:24]
}

// Tried reports whether any target has been sent anything, or may have been.
func (s *Status) Tried() bool {
	for target := range s.Plan.Targets {
		output := ledger.Output{Kind: ledger.Target, Target: target}
		attempted := func(listing ledger.Listing) bool { return listing.Attempted(output) }
		if attempted(s.Whole) || slices.ContainsFunc(s.Units, attempted) {
			return true
		}
	}
	return false
}

// FailedNotifications describes the notifications of the latest acknowledgement that could not be delivered.
func (s *Status) FailedNotifications(ctx context.Context) ([]string, error) {
	if len(s.Plan.Notifications()) == 0 {
		return nil, nil
	}
	whole, err := s.document.Ledger.Load(ctx, s.Plan, s.Whole)
	if err != nil {
		return nil, s.Tolerate(err)
	}
	var notes []string
	for _, output := range s.Plan.Notifications() {
		delivery := whole.Delivery(output, ledger.Address{Number: int64(s.Ack)})
		if delivery.Outcome() == ledger.Failed {
			notes = append(notes, fmt.Sprintf("%s was not delivered (starter replay tries again): %s", output.Kind, delivery.Detail))
		}
	}
	return notes, nil
}
