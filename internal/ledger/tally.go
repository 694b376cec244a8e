package ledger

import (
	"cmp"
	"slices"
)

// Tally is the fold's totals over some units.
type Tally struct {
	Counts
	Targets []Counts
	// Outputs has each output's messages that are not sent.
	Outputs map[Output]Unsent
	// Unbatched lists the targets that have staged transactions in no batch.
	Unbatched []int
	// Rounds is the sum of the units' rounds, so it grows with every replay.
	Rounds            int
	Unmapped, Sending bool
}

// Unsent is an output's messages that are not sent.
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
	return Tally{Targets: make([]Counts, len(plan.Targets)), Outputs: map[Output]Unsent{}}
}

// Tally folds one unit, or the whole.
func (f Fold) Tally(u *Unit) Tally {
	t := NewTally(u.plan)
	t.Rounds, t.Unmapped, t.Sending = u.Round(), u.Unmapped(), u.Sending()
	for i := 0; u.Staged != nil && i < len(u.Transactions); i++ {
		for number, end := u.Run(i); number < end; {
			count := f.Whole.batchedAlike(number, end)
			f.count(&t, u, i, number, count)
			number += count
		}
	}
	for _, output := range u.plan.Outputs() {
		var unsent Unsent
		for m := range u.Messages(output) {
			d := u.Delivery(output, m.Address)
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
			t.Outputs[output] = unsent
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
	for output, unsent := range other.Outputs {
		sum := t.Outputs[output]
		sum.add(unsent)
		t.Outputs[output] = sum
	}
	for _, target := range other.Unbatched {
		if !slices.Contains(t.Unbatched, target) {
			t.Unbatched = append(t.Unbatched, target)
		}
	}
	t.Rounds += other.Rounds
	t.Unmapped = t.Unmapped || other.Unmapped
	t.Sending = t.Sending || other.Sending
}

// Unsent sums the messages of all outputs that are not sent.
func (t *Tally) Unsent() Unsent {
	var sum Unsent
	for _, unsent := range t.Outputs {
		sum.add(unsent)
	}
	return sum
}
