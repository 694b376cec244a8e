package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/document/ack"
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
func (d *Document) EachDoubt(ctx context.Context, decision Decision, visit func(Doubt)) error {
	return d.eachDoubtfulLane(ctx, func(plan *ledger.Plan, unit *ledger.Unit, lane ledger.Output) error {
		eachDoubtIn(plan, unit, lane, decision, func(_ ledger.Address, doubt Doubt) { visit(doubt) })
		return nil
	})
}

// Decide records a decision, and returns the number of messages that it settled.
func (d *Document) Decide(ctx context.Context, decision Decision) (settled int, err error) {
	err = d.eachDoubtfulLane(ctx, func(plan *ledger.Plan, unit *ledger.Unit, lane ledger.Output) error {
		if decision.records(plan, unit, lane) == nil {
			return nil
		}
		if err := d.markOpen(ctx); err != nil {
			return err
		}
		count, err := d.decideLane(ctx, plan, unit.Listing, lane, decision)
		settled += count
		return err
	})
	if err != nil || settled == 0 {
		return settled, err
	}
	// A settler may have finished in between.
	return settled, d.markOpen(ctx)
}

// decideLane writes as an attempt does, so it shuts older attempts out and then reads what they did.
func (d *Document) decideLane(ctx context.Context, plan *ledger.Plan, listing ledger.Listing, lane ledger.Output, decision Decision) (int, error) {
	log, err := d.Ledger.Begin(ctx, listing, lane)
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
	records := decision.records(plan, unit, lane)
	err = log.Record(append(unit.Review(lane), records...)...)
	if errors.Is(err, ledger.ErrOvertaken) {
		err = nil // The records are durable all the same.
	}
	return len(records), errors.Join(err, log.End(err == nil))
}

func (c Decision) records(plan *ledger.Plan, unit *ledger.Unit, lane ledger.Output) (records []ledger.Record) {
	record := ledger.Record{Event: ledger.Cleared, Detail: "a person found that it was not sent"}
	if c.Sent {
		record = ledger.Record{Event: ledger.Delivered, Detail: "a person found that it was sent"}
	}
	eachDoubtIn(plan, unit, lane, c, func(address ledger.Address, _ Doubt) {
		record.Address = address
		records = append(records, record)
	})
	return records
}

func (d *Document) eachDoubtfulLane(ctx context.Context, visit func(*ledger.Plan, *ledger.Unit, ledger.Output) error) error {
	s, err := d.Stand(ctx)
	if err != nil {
		return err
	}
	visitLanes := func(unit *ledger.Unit) error {
		for _, lane := range s.Plan.Outputs() {
			if s.Outputs[lane].InDoubt == 0 {
				continue
			}
			if err := visit(s.Plan, unit, lane); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visitLanes(s.fold.Whole); err != nil {
		return err
	}
	return d.eachUnit(ctx, s, func(t ledger.Tally) bool { return t.Unsent().InDoubt > 0 }, visitLanes)
}

func eachDoubtIn(plan *ledger.Plan, unit *ledger.Unit, lane ledger.Output, decision Decision, visit func(ledger.Address, Doubt)) {
	title := plan.Title(lane)
	for m := range unit.Messages(lane) {
		delivery := unit.Delivery(lane, m.Address)
		if !delivery.InDoubt {
			continue
		}
		doubt := Doubt{Target: title, Number: m.Number, Batch: unit.Staged == nil, Part: m.Part, Why: delivery.Detail}
		if unit.Staged != nil {
			doubt.Key = string(unit.Key(m.Index))
		} else {
			doubt.First, doubt.Last = batchRange(unit, ledger.BatchID{Target: lane.Target, Batch: m.Number})
		}
		if decision.covers(doubt) {
			visit(m.Address, doubt)
		}
	}
}

func batchRange(whole *ledger.Unit, batch ledger.BatchID) (first, last int64) {
	for number := range whole.SeriesOf(batch).MembersOf(batch.Batch) {
		first = cmp.Or(first, number)
		last = number
	}
	return first, last
}

// doubtReason says why a document whose other work is done is held.
func (s *Standing) doubtReason() string {
	var places []string
	for _, lane := range s.Plan.Outputs() {
		if unsent := s.Outputs[lane]; unsent.InDoubt > 0 {
			places = append(places, fmt.Sprintf("%d for %s, as %s", unsent.InDoubt, s.Plan.Title(lane), unsent.Doubt))
		}
	}
	return ack.InDoubt + strings.Join(places, "; ")
}
