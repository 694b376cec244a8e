package ledger

import "slices"

// Fold works out the outcomes of transactions from the state of their messages. It needs the whole, because a
// transaction that goes in a batch has the outcome of that batch, and otherwise one unit at a time. It reads nothing
// from the store and changes nothing.
type Fold struct {
	Whole  *Unit
	Ending Ending
}

// At returns the outcome at one target of the transaction at index i of a unit, and the delivery that decides it.
func (f Fold) At(u *Unit, i, target int) (Outcome, Delivery) {
	return f.at(u, i, u.Transactions[i].Number, target)
}

// at is At for a given transaction number. In an outline, the transaction at index i stands for several.
func (f Fold) at(u *Unit, i int, number int64, target int) (Outcome, Delivery) {
	if u.Invalid(i) {
		if u.Corrections.Has(number, Closed) {
			return Skipped, Delivery{}
		}
		return Invalid, Delivery{}
	}
	output := Output{Target, target}
	outcome := Skipped
	deciding := Delivery{}
	u.messagesOf(i, output, func(m Message) bool {
		var d Delivery
		if u.plan.Targets[target].Batched() {
			d = f.batchDelivery(target, number)
		} else {
			d = u.Delivery(output, m.Address)
		}
		// Among failed messages, one that is in doubt decides, because it needs a person.
		if d.Outcome() > outcome || d.InDoubt && outcome == Failed {
			outcome = d.Outcome()
			deciding = d
		}
		return true
	})
	return f.Ending.Apply(outcome), deciding
}

// batchDelivery returns the state of the batch that takes a transaction to a target. Until the transaction is in a
// batch, that is the state of an open message.
func (f Fold) batchDelivery(target int, number int64) Delivery {
	batch := f.Whole.BatchOf(target, number)
	if batch == 0 {
		return Delivery{}
	}
	return f.Whole.Delivery(Output{Target, target}, Address{Number: batch})
}

// Outcome returns the outcome over all targets of the transaction at index i of a unit.
func (f Fold) Outcome(u *Unit, i int) Outcome {
	outcome := Skipped
	for target := range u.plan.Targets {
		at, _ := f.At(u, i, target)
		outcome = max(outcome, at)
	}
	return outcome
}

// MessagesOf returns the messages that carry the transaction at index i to an output. It also returns the unit that has
// their records, which for batches is the whole.
func (f Fold) MessagesOf(u *Unit, i int, output Output) (messages []Message, in *Unit) {
	in = u
	batched := u.plan.Batched(output)
	if batched {
		in = f.Whole
	}
	u.messagesOf(i, output, func(m Message) bool {
		if batched {
			m = Message{Address: Address{Number: f.Whole.BatchOf(output.Target, m.Number)}}
		}
		if m.Number != 0 && (output.Kind != Archive || in.Delivery(Output{Target, output.Target}, m.Address).sent) {
			messages = append(messages, m)
		}
		return true
	})
	return messages, in
}

// Reached reports whether a target has, or may have, any part of the transaction at index i of a unit.
func (f Fold) Reached(u *Unit, i, target int) bool {
	output := Output{Target, target}
	messages, in := f.MessagesOf(u, i, output)
	return slices.ContainsFunc(messages, func(m Message) bool { return in.MayHaveArrived(output, m.Address) })
}
