package ledger

import (
	"cmp"
	"slices"
)

// Tally is the fold's totals over some units.
type Tally struct {
	Counts
	Targets []Counts
	// Lanes has each lane's messages that are not sent.
	Lanes map[Lane]Unsent
	// Unbatched lists the targets that have staged transactions in no batch.
	Unbatched []int
	// Rounds is the sum of the units' rounds, so it grows with every replay.
	Rounds        int
	Busy, Sending bool
}

// Unsent is a lane's messages that are not sent.
type Unsent struct {
	Open, Failed int64
	// Detail is one of their errors.
	Detail string
	// InDoubt counts those of the failed that wait for a person, and Doubt says why one of them does.
	InDoubt int64
	Doubt   string
}

// NewTally returns an empty tally.
func NewTally(plan *Plan) Tally {
	return Tally{Targets: make([]Counts, len(plan.Targets)), Lanes: map[Lane]Unsent{}}
}

// Tally folds one unit, or the whole.
func (f Fold) Tally(u *Unit) Tally {
	t := NewTally(u.plan)
	t.Rounds, t.Busy, t.Sending = u.Round(), u.Busy(), u.Sending()
	for i := 0; u.Staged != nil && i < len(u.Transactions); i++ {
		for number, end := u.Run(i); number < end; {
			count := f.Whole.batchedAlike(number, end)
			f.count(&t, u, i, number, count)
			number += count
		}
	}
	for _, lane := range u.plan.Lanes() {
		var unsent Unsent
		for m := range u.Messages(lane) {
			d := u.Delivery(lane, m.Address)
			switch f.Ending.Apply(d.Outcome()) {
			case Pending:
				unsent.add(Unsent{Open: 1, Detail: d.Detail})
			case Failed:
				unsent.add(Unsent{Failed: 1, Detail: d.Detail})
				if d.InDoubt {
					unsent.add(Unsent{InDoubt: 1, Doubt: d.Detail})
				}
			}
		}
		if unsent != (Unsent{}) {
			t.Lanes[lane] = unsent
		}
	}
	return t
}

// count adds transactions that all share the outcomes of the one with the given number.
func (f Fold) count(t *Tally, u *Unit, i int, number, count int64) {
	outcome := Skipped
	for target := range t.Targets {
		at, _ := f.at(u, i, number, target)
		*t.Targets[target].Of(at) += count
		outcome = max(outcome, at)
		if at == Pending && u.plan.Targets[target].Batched() && !slices.Contains(t.Unbatched, target) && f.Whole.BatchOf(target, number) == 0 {
			t.Unbatched = append(t.Unbatched, target)
		}
	}
	*t.Of(outcome) += count
}

func (u *Unsent) add(other Unsent) {
	u.Open += other.Open
	u.Failed += other.Failed
	u.InDoubt += other.InDoubt
	u.Detail = cmp.Or(u.Detail, other.Detail)
	u.Doubt = cmp.Or(u.Doubt, other.Doubt)
}

// Merge adds another tally to this one.
func (t *Tally) Merge(other Tally) {
	t.Add(other.Counts)
	for i := range t.Targets {
		t.Targets[i].Add(other.Targets[i])
	}
	for lane, unsent := range other.Lanes {
		sum := t.Lanes[lane]
		sum.add(unsent)
		t.Lanes[lane] = sum
	}
	for _, target := range other.Unbatched {
		if !slices.Contains(t.Unbatched, target) {
			t.Unbatched = append(t.Unbatched, target)
		}
	}
	t.Rounds += other.Rounds
	t.Busy = t.Busy || other.Busy
	t.Sending = t.Sending || other.Sending
}

// Unsent sums the messages of all lanes that are not sent.
func (t *Tally) Unsent() Unsent {
	var sum Unsent
	for _, unsent := range t.Lanes {
		sum.add(unsent)
	}
	return sum
}
