package inspect

import (
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// withResends follows the deliveries of the transaction with a number by those of their resends.
func (t *tracer) withResends(ctx context.Context, number int64, output ledger.Output, deliveries []ack.Delivery) ([]ack.Delivery, error) {
	if output.Kind != ledger.Target {
		return deliveries, nil
	}
	resends, _, err := t.document.Resends(ctx)
	if err != nil || len(resends) == 0 {
		return deliveries, err
	}
	originals := map[document.Original]ack.Delivery{}
	for _, d := range deliveries {
		original := document.Original{Target: output.Target, Address: ledger.Address{Number: number, Part: d.Part}}
		if d.Batch != 0 {
			original = document.Original{Target: output.Target, Batch: true, Address: ledger.Address{Number: d.Batch}}
		}
		originals[original] = d
	}
	for _, r := range resends {
		copies, err := traceCopies(ctx, r, output, originals)
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, copies...)
	}
	return deliveries, nil
}

// traceCopies follows a resend's copies of some messages of one output.
func traceCopies(ctx context.Context, r *document.Resend, output ledger.Output, originals map[document.Original]ack.Delivery) ([]ack.Delivery, error) {
	var copies []ack.Delivery
	var states []ledger.Delivery
	positions := map[ledger.Address]int{}
	for i, c := range r.Copies {
		original, ours := originals[c.Original]
		if !ours {
			continue
		}
		if states == nil {
			var err error
			states, err = r.Deliveries(ctx)
			if err != nil {
				return nil, err
			}
		}
		positions[document.CopyAddress(i)] = len(copies)
		copies = append(copies, ack.Delivery{
			Target: original.Target, Part: original.Part, Batch: original.Batch, To: original.To,
			Resend: r.Number, ID: c.ID, Outcome: states[i].Outcome().String(), Reply: states[i].Detail,
		})
	}
	if copies == nil {
		return nil, nil
	}
	listing, err := r.Ledger.List(ctx, ledger.Whole)
	if err != nil {
		return nil, err
	}
	err = r.Ledger.History(ctx, listing, output, func(record ledger.Record) {
		position, ours := positions[record.Address]
		if ours && record.Event != ledger.Intended {
			copies[position].AddAttempt(record)
		}
	})
	return copies, err
}

// ResendNotes names the resends with messages that have not arrived, unless a later resend has delivered those.
func ResendNotes(ctx context.Context, d *document.Document) ([]string, error) {
	resends, _, err := d.Resends(ctx)
	if err != nil {
		return nil, err
	}
	var notes []string
	arrived := map[document.Original]bool{}
	for _, r := range slices.Backward(resends) {
		deliveries, err := r.Deliveries(ctx)
		if err != nil {
			return nil, err
		}
		missing := 0
		cause := "it is under way, or was interrupted"
		for i, c := range r.Copies {
			arrived[c.Original] = arrived[c.Original] || deliveries[i].Outcome() == ledger.Sent
			if arrived[c.Original] {
				continue
			}
			missing++
			if deliveries[i].Detail != "" {
				cause = deliveries[i].Detail
			}
		}
		if missing > 0 {
			const note = "resend %d, of key %q, has not delivered %d of %d messages (starter resend tries again): %s"
			notes = append(notes, fmt.Sprintf(note, r.Number, r.Key, missing, len(r.Copies), cause))
		}
	}
	slices.Reverse(notes)
	return notes, nil
}
