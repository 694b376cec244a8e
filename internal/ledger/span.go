package ledger

import "context"

// Span is consecutive transactions of one unit: all of them, or one out of a pack.
type Span struct{ First, Count int64 }

// Has reports whether a transaction is among them.
func (s Span) Has(number int64) bool { return s.First <= number && number < s.First+s.Count }

// Span returns all transactions of a unit that has published.
func (u *Unit) Span() Span { return Span{First: u.First, Count: int64(len(u.Transactions))} }

// UnitHolding reads the unit that has published a transaction, or returns nil if none has.
func (l *Ledger) UnitHolding(ctx context.Context, plan *Plan, number int64) (*Unit, error) {
	listing, err := l.List(ctx, number)
	if err == nil && !listing.Published() {
		listing, _, err = l.UnitOf(ctx, number)
	}
	if err != nil || !listing.Published() {
		return nil, err
	}
	unit, err := l.Load(ctx, plan, listing)
	if err != nil || !unit.Holds(number) {
		return nil, err
	}
	return unit, nil
}
