package document

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/tranche/internal/ledger"
)

// outlinedTransactions is the size from which a unit's outline is worth keeping.
const outlinedTransactions = 1000

// tallyCache spares the units that have not changed since the last fold.
type tallyCache struct {
	mutex  sync.Mutex
	byUnit map[int64]cachedTally
}

type cachedTally struct {
	// own is the signature of the unit alone, and batches that of what its tally rests on besides.
	own, batches string
	tally        ledger.Tally
	outline      *ledger.Unit // or nil
	// unread says that the unit is damaged, and that the tally is empty.
	unread bool
}

// tally folds one unit under a standing's plan, whole and ending.
func (d *Document) tally(ctx context.Context, s *Standing, listing ledger.Listing) (ledger.Tally, error) {
	cached, err := d.cachedTally(ctx, s, listing)
	return cached.tally, err
}

func (d *Document) cachedTally(ctx context.Context, s *Standing, listing ledger.Listing) (fresh cachedTally, err error) {
	fresh.own = ledger.Signature(listing) + string(rune(s.Ending)) + string(rune(s.Flow))
	if slices.ContainsFunc(s.Plan.Targets, ledger.TargetPlan.Batched) {
		fresh.batches = s.fold.Whole.BatchSignature()
	}
	d.tallies.mutex.Lock()
	cached := d.tallies.byUnit[listing.First]
	d.tallies.mutex.Unlock()
	if cached.own == fresh.own && cached.batches == fresh.batches {
		return cached, nil
	}
	var unit *ledger.Unit
	if cached.own == fresh.own && cached.outline != nil {
		fresh.outline = cached.outline
	} else if unit, err = d.Ledger.Load(ctx, s.Plan, listing); err != nil {
		return cachedTally{tally: ledger.NewTally(s.Plan), unread: true}, s.tolerate(err)
	} else if unit.Staged != nil && len(unit.Transactions) >= outlinedTransactions {
		fresh.outline = unit.Outline()
	}
	fresh.tally = s.fold.Tally(cmp.Or(fresh.outline, unit))
	if unit != nil {
		unit.Release()
	}
	if s.unreadable.Load() != nil {
		return fresh, nil // It may rest on batches that could not be read, which the signatures do not show.
	}
	d.tallies.mutex.Lock()
	defer d.tallies.mutex.Unlock()
	if d.tallies.byUnit == nil {
		d.tallies.byUnit = map[int64]cachedTally{}
	}
	if len(d.tallies.byUnit) < 4*MostChildren {
		d.tallies.byUnit[listing.First] = fresh
	}
	return fresh, nil
}

// eachUnit reads every unit that has published, in order.
func (d *Document) eachUnit(ctx context.Context, s *Standing, wanted func(ledger.Tally) bool, visit func(*ledger.Unit) error) error {
	return d.walkUnits(ctx, s, false, wanted, visit)
}

// walkUnits is eachUnit that may give a unit's outline in its place.
func (d *Document) walkUnits(ctx context.Context, s *Standing, outlines bool, wanted func(ledger.Tally) bool, visit func(*ledger.Unit) error) error {
	for _, listing := range s.units {
		cached, err := d.cachedTally(ctx, s, listing)
		if err != nil {
			return err
		}
		if !listing.Published() || cached.unread || !wanted(cached.tally) {
			continue
		}
		unit := cached.outline
		if unit == nil || !outlines {
			unit, err = d.Ledger.Load(ctx, s.Plan, listing)
			if err != nil {
				return err
			}
		}
		if err := visit(unit); err != nil {
			return err
		}
	}
	return nil
}
