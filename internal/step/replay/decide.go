package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// Decision is what a person has found out about messages that are in doubt.
type Decision struct {
	// Sent says that the receiver has them. Otherwise they are sent now.
	Sent bool
	// Target, Keys and Numbers each narrow the decision, if they are given. A number is a transaction's or a batch's.
	Target  string
	Keys    []string
	Numbers []int64
	// Part narrows it to one part of each transaction, unless it is 0.
	Part int
}

// Doubt is a message that is in doubt.
type Doubt struct {
	Target string `json:"target"`
	// Number is the transaction's, or the batch's if Batch is set.
	Number int64  `json:"number"`
	Batch  bool   `json:"batch,omitempty"`
	Part   int    `json:"part,omitempty"`
	Key    string `json:"key,omitempty"`
	// First and Last are the numbers of a batch's first and last transactions.
	First int64  `json:"first,omitempty"`
	Last  int64  `json:"last,omitempty"`
	Why   string `json:"why"`
}

func (c Decision) covers(doubt Doubt) bool {
	return (c.Target == "" || c.Target == doubt.Target) &&
		(c.Part == 0 || c.Part == doubt.Part) &&
		(c.Keys == nil || slices.Contains(c.Keys, doubt.Key)) &&
		(c.Numbers == nil || slices.Contains(c.Numbers, doubt.Number))
}

// EachDoubt visits the messages in doubt that a decision would cover.
func (s *Step) EachDoubt(ctx context.Context, d *document.Document, decision Decision, visit func(Doubt)) error {
	return eachOutputInDoubt(ctx, d, func(plan *ledger.Plan, unit *ledger.Unit, output ledger.Output) error {
		eachDoubtIn(plan, unit, output, decision, func(_ ledger.Address, doubt Doubt) { visit(doubt) })
		return nil
	})
}

// Decide records a decision, and returns the number of messages that it settled.
func (s *Step) Decide(ctx context.Context, d *document.Document, decision Decision) (settled int, err error) {
	err = eachOutputInDoubt(ctx, d, func(plan *ledger.Plan, unit *ledger.Unit, output ledger.Output) error {
		if decision.records(plan, unit, output) == nil {
			return nil
		}
		if err := d.MarkOpen(ctx); err != nil {
			return err
		}
		count, err := decideOutput(ctx, d, plan, unit.Listing, output, decision)
		settled += count
		return err
	})
	if err != nil || settled == 0 {
		return settled, err
	}
	// A settler may have finished in between.
	return settled, d.MarkOpen(ctx)
}

// decideOutput writes as an attempt does, so it shuts older attempts out and then reads what they did.
func decideOutput(ctx context.Context, d *document.Document, plan *ledger.Plan, listing ledger.Listing, output ledger.Output, decision Decision) (int, error) {
	log, err := d.Ledger.Begin(ctx, listing, output)
	if errors.Is(err, ledger.ErrOvertaken) {
		return 0, errors.New("the document is sending just now; decide again in a moment")
	}
	if err != nil {
		return 0, err
	}
	unit, err := d.Ledger.Read(ctx, plan, listing.First)
	if err != nil {
		return 0, errors.Join(err, log.End(true))
	}
	records := decision.records(plan, unit, output)
	err = log.Record(append(unit.Review(output), records...)...)
	if errors.Is(err, ledger.ErrOvertaken) {
		err = nil // The records are durable all the same.
	}
	return len(records), errors.Join(err, log.End(err == nil))
}

func (c Decision) records(plan *ledger.Plan, unit *ledger.Unit, output ledger.Output) (records []ledger.Record) {
	record := ledger.Record{Event: ledger.Cleared, Detail: "a person found that it was not sent"}
	if c.Sent {
		record = ledger.Record{Event: ledger.Delivered, Detail: "a person found that it was sent"}
	}
	eachDoubtIn(plan, unit, output, c, func(address ledger.Address, _ Doubt) {
		record.Address = address
		records = append(records, record)
	})
	return records
}

func eachOutputInDoubt(ctx context.Context, d *document.Document, visit func(*ledger.Plan, *ledger.Unit, ledger.Output) error) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	visitOutputs := func(unit *ledger.Unit) error {
		for _, output := range status.Plan.Outputs() {
			if status.Outputs[output].InDoubt == 0 {
				continue
			}
			if err := visit(status.Plan, unit, output); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visitOutputs(status.Fold.Whole); err != nil {
		return err
	}
	return status.EachUnit(ctx, func(t ledger.Tally) bool { return t.Unsent().InDoubt > 0 }, visitOutputs)
}

func eachDoubtIn(plan *ledger.Plan, unit *ledger.Unit, output ledger.Output, decision Decision, visit func(ledger.Address, Doubt)) {
	title := plan.Title(output)
	for m := range unit.Messages(output) {
		delivery := unit.Delivery(output, m.Address)
		if !delivery.InDoubt {
			continue
		}
		doubt := Doubt{Target: title, Number: m.Number, Batch: unit.Staged == nil, Part: m.Part, Why: delivery.Detail}
		if unit.Staged != nil {
			doubt.Key = string(unit.Key(m.Index))
		} else {
			doubt.First, doubt.Last = batchRange(unit, ledger.BatchID{Target: output.Target, Batch: m.Number})
		}
		if decision.covers(doubt) {
			visit(m.Address, doubt)
		}
	}
}

func batchRange(whole *ledger.Unit, batch ledger.BatchID) (first, last int64) {
	for members := range whole.SeriesOf(batch).MembersOf(batch.Batch) {
		first = cmp.Or(first, members.First)
		last = members.End() - 1
	}
	return first, last
}
