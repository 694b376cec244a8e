package ledger

import "context"

// Span is consecutive transactions, such as all of a unit, or one out of a pack.
type Span struct{ First, Count int64 }

// End is the number that follows the last of them.
func (s Span) End() int64 { return s.First + s.Count }

// Has reports whether a transaction is among them.
func (s Span) Has(number int64) bool { return s.First <= number && number < s.End() }

// Within returns those of them that are also in another span.
func (s Span) Within(other Span) Span {
	first := max(s.First, other.First)
	return Span{First: first, Count: max(min(s.End(), other.End())-first, 0)}
}

// Span returns all transactions of a unit that has published.
func (u *Unit) Span() Span {
	if u.runs != nil {
		return Span{First: u.First, Count: sum(u.runs)}
	}
	return Span{First: u.First, Count: int64(len(u.Transactions))}
}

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
