package inspect

import (
	"context"
	"io"
	"time"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Inspector writes reports and traces, which link to the web UI and quote messages.
type Inspector struct {
	Documents *document.Catalog
	// Flows need only be able to read: see Cache.ReadOnly.
	Flows *flows.Cache
	// Link may be nil.
	Link Link
	// Mend makes a damaged list of keys again.
	Mend func(ctx context.Context, d *document.Document, damage *store.Damage, began time.Time) error
}

// Link returns the web UI's address for a unit's workflow or, without a unit, the document's. It may be "".
type Link func(document string, unit *pipeline.Unit) string

func (in *Inspector) linkTo(d *document.Document, staged *ledger.Staged) string {
	switch {
	case in.Link == nil:
		return ""
	case staged == nil:
		return in.Link(d.ID, nil)
	}
	return in.Link(d.ID, &pipeline.Unit{
		First: staged.Transactions[0].Number,
		Count: int64(len(staged.Transactions)),
		Key:   pipeline.UnitKey(staged.Key(0)),
	})
}

// Write writes one of a document's acknowledgements in any format of a flow's acknowledge key. In HTML it is the report.
func (in *Inspector) Write(ctx context.Context, d *document.Document, w io.Writer, a *ack.Acknowledgement, format string) error {
	if format != ack.HTML {
		return a.Write(w, format)
	}
	progress, err := progressOf(ctx, d, a)
	if err != nil {
		return err
	}
	var staged *ledger.Staged // the unit of the last link, which the next is likely to share
	linkToTransaction := func(number int64) (string, error) {
		if !staged.Holds(number) {
			listing, _, err := d.Ledger.UnitOf(ctx, number)
			if err != nil {
				return "", err
			}
			staged, err = d.Ledger.Staged(ctx, listing)
			if err != nil || !staged.Holds(number) {
				return "", err
			}
		}
		return in.linkTo(d, staged), nil
	}
	return ack.Page{Acknowledgement: a, Progress: progress, URL: in.linkTo(d, nil), URLOf: linkToTransaction}.Write(w)
}

// progressOf reads the times in the ledger, one unit at a time.
func progressOf(ctx context.Context, d *document.Document, a *ack.Acknowledgement) (*ack.Progress, error) {
	status, err := d.ListStatus(ctx)
	if err != nil || len(status.Units) == 0 {
		return nil, err
	}
	end := time.Now()
	if a.Finished != nil {
		end = *a.Finished
	}
	progress := ack.NewProgress(a.Started, end, a.Actual)
	mapped := progress.Stage("checked and mapped")
	var sent []*ack.Stage
	for _, target := range status.Plan.Targets {
		sent = append(sent, progress.Stage("sent to "+target.Name))
	}
	for _, listing := range append(status.Units, status.Whole) {
		unit, err := d.Ledger.Load(ctx, status.Plan, listing)
		if err != nil {
			return nil, err
		}
		if unit.Staged != nil {
			mapped.Add(listing.PublishedAt(), float64(len(unit.Transactions)))
		}
		for target, curve := range sent {
			if err := addDeliveries(ctx, d, curve, unit, ledger.Output{Kind: ledger.Target, Target: target}); err != nil {
				return nil, err
			}
		}
	}
	return progress, nil
}

// addDeliveries counts a batch as its members, and a part as its share of a transaction.
func addDeliveries(ctx context.Context, d *document.Document, curve *ack.Stage, unit *ledger.Unit, output ledger.Output) error {
	if !unit.Attempted(output) {
		return nil
	}
	parts := map[int64]int{}
	for m := range unit.Messages(output) {
		if m.Part != 0 {
			parts[m.Number]++
		}
	}
	counted := map[ledger.Address]bool{}
	return d.Ledger.History(ctx, unit.Listing, output, func(r ledger.Record) {
		if r.Event != ledger.Delivered || counted[r.Address] {
			return
		}
		counted[r.Address] = true
		if unit.First == ledger.Whole {
			curve.Add(r.Time, float64(unit.SeriesOf(ledger.BatchID{Target: output.Target, Batch: r.Number}).Size(r.Number)))
		} else {
			curve.Add(r.Time, 1/float64(max(parts[r.Number], 1)))
		}
	})
}
