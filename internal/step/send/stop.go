package send

import (
	"context"
	"errors"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/wait"
)

// maxInFlightWait is how long Stop waits for an attempt that may have died, and will then never end.
const maxInFlightWait = 10 * time.Second

// Stop makes the open messages of some transactions of one unit fail, so that only a replay sends them. What is in
// flight may still arrive, and then counts as sent. Batches are not affected, since they belong to the whole document.
func Stop(ctx context.Context, d *document.Document, span ledger.Span) error {
	status, err := d.LoadWholeStatus(ctx, 0)
	if err != nil || status.Ended() {
		return err
	}
	unit, err := d.Ledger.UnitHolding(ctx, status.Plan, span.First)
	if err != nil || unit == nil {
		return err
	}
	for _, output := range status.Plan.Outputs() {
		if len(abandonments(unit, output, span)) == 0 {
			continue
		}
		if err := stopOutput(ctx, d, status.Plan, unit.Listing, output, span); err != nil {
			return err
		}
	}
	return nil
}

// stopOutput writes as an attempt does: it shuts older attempts out, and then reads what they did.
func stopOutput(ctx context.Context, d *document.Document, plan *ledger.Plan, listing ledger.Listing, output ledger.Output, span ledger.Span) (err error) {
	log, err := d.Ledger.Begin(ctx, listing, output)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.End(true)) }()
	began := time.Now()
	for {
		unit, err := d.Ledger.Read(ctx, plan, listing.First)
		if err != nil {
			return err
		}
		previous := log.Epoch - 1
		previousEnded := previous == 0 || unit.LastUnended(output, log.Epoch) != previous
		if previousEnded || time.Since(began) > maxInFlightWait {
			return log.Record(append(unit.Review(output), abandonments(unit, output, span)...)...)
		}
		if err := wait.For(ctx, document.StateLag); err != nil {
			return err
		}
	}
}

func abandonments(unit *ledger.Unit, output ledger.Output, span ledger.Span) (records []ledger.Record) {
	for m := range unit.Messages(output) {
		if span.Has(m.Number) && unit.Delivery(output, m.Address).Outcome() == ledger.Pending {
			records = append(records, ledger.Record{Address: m.Address, Event: ledger.Abandoned, Detail: ledger.Stopped})
		}
	}
	return records
}
