package ledger

import "slices"

// Counts are transactions by outcome.
type Counts struct {
	Invalid int64 `json:"invalid" xml:"invalid,attr"`
	Sent    int64 `json:"sent" xml:"sent,attr"`
	Skipped int64 `json:"skipped" xml:"skipped,attr"`
	Failed  int64 `json:"failed" xml:"failed,attr"`
	Pending int64 `json:"pending" xml:"pending,attr"`
}

// Of returns the count of one outcome.
func (c *Counts) Of(o Outcome) *int64 {
	switch o {
	case Skipped:
		return &c.Skipped
	case Sent:
		return &c.Sent
	case Failed:
		return &c.Failed
	case Pending:
		return &c.Pending
	default:
		return &c.Invalid
	}
}

// Add adds other counts to these.
func (c *Counts) Add(other Counts) {
	for o := Skipped; o <= Invalid; o++ {
		*c.Of(o) += *other.Of(o)
	}
}

// Total is the number of transactions counted.
func (c Counts) Total() int64 { return c.Invalid + c.Sent + c.Skipped + c.Failed + c.Pending }

// Ending is why a document will send no more.
type Ending uint8

// The endings.
const (
	NotEnded Ending = iota
	// Cancelled makes what is open failed.
	Cancelled
	// Superseded makes what is open or failed skipped.
	Superseded
)

// Apply returns what the ending makes of an outcome.
func (e Ending) Apply(o Outcome) Outcome {
	switch {
	case e == Superseded && (o == Pending || o == Failed):
		return Skipped
	case e == Cancelled && o == Pending:
		return Failed
	default:
		return o
	}
}

// Fold decides outcomes from the whole and one unit at a time. It reads nothing else, and changes nothing.
type Fold struct {
	Whole  *Unit
	Ending Ending
}

// At returns the outcome of a unit's transaction at one target, with the delivery that decides it.
func (f Fold) At(u *Unit, i, target int) (Outcome, Delivery) {
	return f.at(u, i, u.Transactions[i].Number, target)
}

// at is At for one of the transactions that the one at index i stands for.
func (f Fold) at(u *Unit, i int, number int64, target int) (Outcome, Delivery) {
	if u.Invalid(i) {
		return Invalid, Delivery{}
	}
	output := Output{Target, target}
	outcome := Skipped
	deciding := Delivery{}
	u.messagesOf(i, output, func(m Message) bool {
		var d Delivery
		if !u.plan.Targets[target].Batched() {
			d = u.Delivery(output, m.Address)
		} else if batch := f.Whole.BatchOf(target, number); batch != 0 {
			d = f.Whole.Delivery(output, Address{Number: batch})
		}
		if d.Outcome() > outcome || d.InDoubt && outcome == Failed {
			outcome = d.Outcome()
			deciding = d
		}
		return true
	})
	return f.Ending.Apply(outcome), deciding
}

// Outcome returns the outcome of a unit's transaction over all targets.
func (f Fold) Outcome(u *Unit, i int) Outcome {
	outcome := Skipped
	for target := range u.plan.Targets {
		at, _ := f.At(u, i, target)
		outcome = max(outcome, at)
	}
	return outcome
}

// MessagesOf returns the messages in which an output carries the transaction at index i, and the unit that records them.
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

// Reached reports whether a target has, or may have, anything of a unit's transaction.
func (f Fold) Reached(u *Unit, i, target int) bool {
	output := Output{Target, target}
	messages, in := f.MessagesOf(u, i, output)
	return slices.ContainsFunc(messages, func(m Message) bool { return in.MayHaveArrived(output, m.Address) })
}
