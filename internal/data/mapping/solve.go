package mapping

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// trial is an evaluation in which one node counts as another number than it holds.
type trial struct {
	node  record.ID
	value decimal.Decimal
	seen  []record.ID // what decimal() has read
}

func (t *trial) read(id record.ID, held decimal.Decimal) decimal.Decimal {
	if !slices.Contains(t.seen, id) {
		t.seen = append(t.seen, id)
	}
	if id == t.node {
		return t.value
	}
	return held
}

// Solve finds a node that an operand reads with decimal(), and the value with which the operand gives want. It succeeds
// where the operand is linear in that value, as a sum in cents or a difference of balances is, and else gives record.None.
func (r *Run) Solve(o *Operand, context record.ID, want decimal.Decimal) (record.ID, decimal.Decimal) {
	t := &trial{node: record.None}
	r.trial = t
	defer func() { r.trial = nil }()
	try := func(id record.ID, value decimal.Decimal) (decimal.Decimal, bool) {
		t.node = id
		t.value = value
		result, found, _ := r.Evaluate(o, context)
		return result, found
	}
	present, found := try(record.None, want)
	if !found || present.Cmp(want) == 0 {
		return record.None, want
	}
	for _, id := range t.seen {
		held, _ := r.in.Tree.Decimal(id) // it has just been read
		next, found := try(id, held.Add(decimal.New(1, 0)))
		change, err := want.Sub(present).Div(next.Sub(present))
		if !found || err != nil {
			continue
		}
		value := held.Add(change)
		alike, exact := value.Rescale(held.Scale())
		if exact {
			value = alike
		}
		solved, found := try(id, value)
		if found && solved.Cmp(want) == 0 {
			return id, value
		}
	}
	return record.None, want
}
