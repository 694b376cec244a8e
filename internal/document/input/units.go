package input

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
)

// MaxChildren is the most transactions that each get their own child workflow, unless the fan-out is forced.
const MaxChildren = 2500

// batchedPackChunks is the most chunks in a pack whose transactions only go in batches, if each has one for each target.
const batchedPackChunks = 1 << 18

// PackLimit returns the most transactions that a pack of a new document may have. A child workflow costs as much as
// mapping 50,000 short rows, so packs are larger where no record is kept for each transaction's message.
func PackLimit(plan *ledger.Plan) int64 {
	if plan.HasOwnMessages() {
		return pipeline.DefaultPackLimit
	}
	return max(batchedPackChunks/int64(max(len(plan.Targets), 1)), pipeline.DefaultPackLimit)
}

// HasChoice reports whether neither the flow nor the document's size has settled that it is packed, or that it is not.
func HasChoice(d *document.Document, transactions int64) bool {
	return d.Fanout == flow.FanoutAuto && transactions <= MaxChildren
}

// IsPacked reports whether a document's transactions share child workflows.
func IsPacked(d *document.Document, summary pipeline.Summary) bool {
	if HasChoice(d, summary.Actual) {
		return summary.Packed
	}
	return d.Fanout != flow.FanoutEach
}

// Units cuts documents into units. A unit is the work of one child workflow: a transaction, or a pack of them.
type Units struct {
	Flows *flows.Cache
}

// From returns up to limit units, from the one that begins with a given transaction.
func (u Units) From(ctx context.Context, d *document.Document, first int64, limit int) ([]pipeline.Unit, error) {
	return document.Mending(ctx, d, "Plan", func(ctx context.Context) ([]pipeline.Unit, error) {
		return u.Read(ctx, d, first, limit)
	})
}

// Read is From that returns damage and does not mend it, for a caller that is itself mending.
func (u Units) Read(ctx context.Context, d *document.Document, first int64, limit int) ([]pipeline.Unit, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := d.Summary(ctx, state)
	if err != nil {
		return nil, err
	}
	if first > summary.Actual || state.Purged {
		return nil, nil
	}
	f, err := u.Flows.Readable(ctx, d)
	if err != nil {
		return nil, err
	}
	reader, err := Shared(ctx, d, f)
	if err != nil {
		return nil, err
	}
	packed := IsPacked(d, summary)
	if f.Annotator.Units != nil {
		query := annotation.UnitQuery{From: first, Limit: limit, Packed: packed, Actual: summary.Actual, HasFindings: state.HasFindings()}
		return f.Annotator.Units(ctx, d, reader, query)
	}
	return reader.Units(ctx, packed, first, limit)
}

// Each visits all units of a document in order.
func (u Units) Each(ctx context.Context, d *document.Document, visit func(pipeline.Unit) error) error {
	first := int64(1)
	for {
		units, err := u.From(ctx, d, first, 1000)
		if err != nil || len(units) == 0 {
			return err
		}
		for _, unit := range units {
			if err := visit(unit); err != nil {
				return err
			}
			first = unit.First + unit.Count
		}
	}
}
