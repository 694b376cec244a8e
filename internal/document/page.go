package document

import (
	"context"
	"io"
	"time"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// Link returns the web UI's address for a unit's workflow or, without a unit, the document's. It may be "".
type Link func(document string, unit *pipeline.Unit) string

func (d *Document) linkTo(staged *ledger.Staged) string {
	switch {
	case d.engine.Link == nil:
		return ""
	case staged == nil:
		return d.engine.Link(d.ID, nil)
	}
	return d.engine.Link(d.ID, &pipeline.Unit{
		First: staged.Transactions[0].Number, Count: int64(len(staged.Transactions)), Key: pipeline.UnitKey(staged.Key(0)),
	})
}

// WriteAcknowledgement writes one of the document's acknowledgements in any format of a flow's acknowledge key.
func (d *Document) WriteAcknowledgement(ctx context.Context, w io.Writer, a *ack.Acknowledgement, format string) error {
	if format != ack.HTML {
		return a.Write(w, format)
	}
	progress, err := d.progress(ctx, a)
	if err != nil {
		return err
	}
	var staged *ledger.Staged
	return ack.Page{Acknowledgement: a, Progress: progress, URL: d.linkTo(nil), URLOf: func(number int64) (string, error) {
		if staged.Holds(number) {
			return d.linkTo(staged), nil
		}
		listing, _, err := d.Ledger.UnitOf(ctx, number)
		if err == nil {
			staged, err = d.Ledger.Staged(ctx, listing)
		}
		if !staged.Holds(number) {
			return "", err
		}
		return d.linkTo(staged), err
	}}.Write(w)
}

// progress reads the times in the ledger, one unit at a time.
func (d *Document) progress(ctx context.Context, a *ack.Acknowledgement) (*ack.Progress, error) {
	s, whole, err := d.list(ctx)
	if err != nil || len(s.units) == 0 {
		return nil, err
	}
	end := time.Now()
	if a.Finished != nil {
		end = *a.Finished
	}
	progress := ack.NewProgress(a.Started, end, a.Actual)
	mapped := progress.Stage("checked and mapped")
	var sent []*ack.Stage
	for _, target := range s.Plan.Targets {
		sent = append(sent, progress.Stage("sent to "+target.Name))
	}
	for _, listing := range append(s.units, whole) {
		unit, err := d.Ledger.Load(ctx, s.Plan, listing)
		if err != nil {
			return nil, err
		}
		if unit.Staged != nil {
			mapped.Add(listing.PublishedAt(), float64(len(unit.Transactions)))
		}
		for target, stage := range sent {
			if err := d.addDeliveries(ctx, stage, unit, ledger.Output{Kind: ledger.Target, Target: target}); err != nil {
				return nil, err
			}
		}
	}
	return progress, nil
}

// addDeliveries counts a batch as its members, and a part as its share of a transaction.
func (d *Document) addDeliveries(ctx context.Context, stage *ack.Stage, unit *ledger.Unit, lane ledger.Output) error {
	if !unit.Attempted(lane) {
		return nil
	}
	parts := map[int64]int{}
	for m := range unit.Messages(lane) {
		if m.Part != 0 {
			parts[m.Number]++
		}
	}
	counted := map[ledger.Address]bool{}
	return d.Ledger.History(ctx, unit.Listing, lane, func(r ledger.Record) {
		if r.Event != ledger.Delivered || counted[r.Address] {
			return
		}
		counted[r.Address] = true
		if unit.First == ledger.Whole {
			stage.Add(r.Time, float64(unit.SeriesOf(ledger.BatchID{Target: lane.Target, Batch: r.Number}).Size(r.Number)))
		} else {
			stage.Add(r.Time, 1/float64(max(parts[r.Number], 1)))
		}
	})
}
