package document

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/tranche/internal/ledger"
)

const (
	// outlinedTransactions is the size from which a unit's outline is worth keeping.
	outlinedTransactions = 1000
	maxCachedTallies     = 10_000
)

// tallyCache spares a fold the units that have not changed since the last.
type tallyCache struct {
	mutex  sync.Mutex
	byUnit map[int64]cachedTally
}

type cachedTally struct {
	// own is the signature of the unit alone, and batches that of the batches that its tally rests on too.
	own, batches string
	tally        ledger.Tally
	// outline is the unit in short, or nil.
	outline *ledger.Unit
	// unread says that the unit is damaged, and that the tally is empty.
	unread bool
}

func (c *tallyCache) get(first int64) cachedTally {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.byUnit[first]
}

func (c *tallyCache) put(first int64, tally cachedTally) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byUnit == nil {
		c.byUnit = map[int64]cachedTally{}
	}
	if len(c.byUnit) < maxCachedTallies {
		c.byUnit[first] = tally
	}
}

// TallyOf folds one unit.
func (s *Status) TallyOf(ctx context.Context, listing ledger.Listing) (ledger.Tally, error) {
	cached, err := s.cachedTally(ctx, listing)
	return cached.tally, err
}

func (s *Status) cachedTally(ctx context.Context, listing ledger.Listing) (cachedTally, error) {
	d := s.document
	fresh := cachedTally{own: ledger.Signature(listing) + string(rune(s.Ending)) + string(rune(s.Flow))}
	if slices.ContainsFunc(s.Plan.Targets, ledger.TargetPlan.Batched) {
		fresh.batches = s.Fold.Whole.BatchSignature()
	}
	cached := d.tallies.get(listing.First)
	if cached.own == fresh.own && cached.batches == fresh.batches {
		return cached, nil
	}
	if cached.own == fresh.own {
		fresh.outline = cached.outline
	}
	folded := fresh.outline
	if folded == nil {
		unit, err := d.Ledger.LoadRuns(ctx, s.Plan, listing)
		if err != nil {
			return cachedTally{tally: ledger.NewTally(s.Plan), unread: true}, s.Tolerate(err)
		}
		defer unit.Release()
		folded = unit
		if unit.Staged != nil && unit.Span().Count >= outlinedTransactions {
			fresh.outline = unit.Outline()
			folded = cmp.Or(fresh.outline, unit) // Not every unit has an outline.
		}
	}
	fresh.tally = s.Fold.Tally(folded)
	// A tally may rest on batches that could not be read, which the signatures do not show.
	if s.Unreadable() == nil {
		d.tallies.put(listing.First, fresh)
	}
	return fresh, nil
}

// EachUnit reads, in order, every published unit whose tally is wanted.
func (s *Status) EachUnit(ctx context.Context, wanted func(ledger.Tally) bool, visit func(*ledger.Unit) error) error {
	return s.walkUnits(ctx, false, wanted, visit)
}

// EachOutline is EachUnit that may give a unit's outline, or its runs, in its place.
func (s *Status) EachOutline(ctx context.Context, wanted func(ledger.Tally) bool, visit func(*ledger.Unit) error) error {
	return s.walkUnits(ctx, true, wanted, visit)
}

func (s *Status) walkUnits(ctx context.Context, outlines bool, wanted func(ledger.Tally) bool, visit func(*ledger.Unit) error) error {
	for _, listing := range s.Units {
		cached, err := s.cachedTally(ctx, listing)
		if err != nil {
			return err
		}
		if !listing.Published() || cached.unread || !wanted(cached.tally) {
			continue
		}
		unit := cached.outline
		switch {
		case !outlines:
			unit, err = s.document.Ledger.Load(ctx, s.Plan, listing)
		case unit == nil:
			unit, err = s.document.Ledger.LoadRuns(ctx, s.Plan, listing)
		}
		if err != nil {
			return err
		}
		if err := visit(unit); err != nil {
			return err
		}
	}
	return nil
}
