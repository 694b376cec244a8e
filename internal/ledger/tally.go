package ledger

import (
	"cmp"
	"slices"
)

// Tally is the totals of one or more units. It is the last step of the fold.
type Tally struct {
	// Counts has the transactions by their outcome over all targets, and Targets has them by their outcome at each.
	Counts
	Targets []Counts
	// Outputs has the outputs with messages that are not sent.
	Outputs map[Output]Unsent
	// Closed counts the invalid transactions whose correction is delivered, which are among the skipped. Claimed counts
	// those whose correction is not yet.
	Closed, Claimed Corrected
	// Unbatched lists, in order, the batched targets that have transactions which are in no batch yet.
	Unbatched []int
	// Rounds is the sum of the units' rounds, so it grows with every replay.
	Rounds int
	// Unmapped says that some unit has yet to be mapped, and Sending that some attempt has begun and not ended.
	Unmapped, Sending bool
}

// Unsent counts an output's messages that are not sent.
type Unsent struct {
	Open, Failed int64
	// Detail is the error of one failed message, and Retrying that of one open message.
	Detail, Retrying string
	// InDoubt counts those of the failed messages that wait for a person, and Doubt says why one of them does.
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
	t.Rounds = u.Round()
	t.Unmapped = u.Unmapped()
	t.Sending = u.Sending()
	if u.Staged != nil {
		f.countTransactions(&t, u)
	}
	for _, output := range u.plan.Outputs() {
		unsent := f.unsent(u, output)
		if unsent != (Unsent{}) {
			t.Outputs[output] = unsent
		}
	}
	return t
}

// countTransactions counts a unit's transactions. In an outline it counts many at a time: those of a run that are in
// the same batches have the same outcomes.
func (f Fold) countTransactions(t *Tally, u *Unit) {
	for i := range u.Transactions {
		number, end := u.Run(i)
		if u.Corrections != nil && u.Invalid(i) {
			t.countCorrections(u.Corrections[number])
		}
		for number < end {
			count := f.Whole.BatchedAlike(number, end)
			f.count(t, u, i, number, count)
			number += count
		}
	}
}

func (f Fold) unsent(u *Unit, output Output) (unsent Unsent) {
	for m := range u.Messages(output) {
		d := u.Delivery(output, m.Address)
		switch f.Ending.Apply(d.Outcome()) {
		case Pending:
			unsent.add(Unsent{Open: 1})
			// A refusal was final. If its message is open, a replay has reopened it and has yet to try it.
			if !d.Refused {
				unsent.add(Unsent{Retrying: d.Detail})
			}
		case Failed:
			unsent.add(Unsent{Failed: 1, Detail: d.Detail})
			if d.InDoubt {
				unsent.add(Unsent{InDoubt: 1, Doubt: d.Detail})
			}
		}
	}
	return unsent
}

// count adds transactions that all share the outcomes of the one with the given number.
func (f Fold) count(t *Tally, u *Unit, i int, number, count int64) {
	outcome := Skipped
	for target := range t.Targets {
		at, _ := f.at(u, i, number, target)
		*t.Targets[target].Of(at) += count
		outcome = max(outcome, at)
		waitsInBatch := at == Pending && u.plan.Targets[target].Batched()
		if waitsInBatch && f.Whole.BatchOf(target, number) == 0 {
			t.addUnbatched(target)
		}
	}
	*t.Of(outcome) += count
}

func (t *Tally) addUnbatched(target int) {
	i, found := slices.BinarySearch(t.Unbatched, target)
	if !found {
		t.Unbatched = slices.Insert(t.Unbatched, i, target)
	}
}

func (u *Unsent) add(other Unsent) {
	u.Open += other.Open
	u.Failed += other.Failed
	u.InDoubt += other.InDoubt
	u.Detail = cmp.Or(u.Detail, other.Detail)
	u.Retrying = cmp.Or(u.Retrying, other.Retrying)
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
		t.addUnbatched(target)
	}
	t.Closed.add(other.Closed)
	t.Claimed.add(other.Claimed)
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
