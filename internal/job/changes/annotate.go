package changes

import (
	"context"
	"encoding/binary"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/store"
)

func init() {
	annotation.Register(annotation.Annotator{Applies: applies, Annotate: annotate, Units: units})
}

// maxJoinedBytes is the size up to which packs are joined. A smaller pack is mapped in less time than its child workflow
// takes, and all newer changes wait for the document.
const maxJoinedBytes = 8 << 20

func units(ctx context.Context, d *document.Document, file *pipeline.Document, query annotation.UnitQuery) ([]pipeline.Unit, error) {
	if !query.Packed || !d.MayJoinPacks() {
		return file.Units(ctx, query.Packed, query.From, query.Limit)
	}
	return annotation.JoinPacks(ctx, file, query, func(joined pipeline.Unit) (bool, error) {
		return joined.Bytes <= maxJoinedBytes && joined.Count <= pipeline.DefaultPackLimit, nil
	})
}

// skippedName is the object that has Found.SkippedTargets, in 8 bytes for each transaction.
func skippedName(payloads document.Payloads) string { return payloads.Name("spared") }

// annotate gives each transaction the change and the targets that its poll found.
func annotate(ctx context.Context, d *document.Document, _ *pipeline.Document, unit pipeline.Unit) (annotation.Annotations, error) {
	if d.Polled == nil {
		return annotation.All(ledger.Update), nil // A file of objects says nothing of their past.
	}
	change, err := annotation.ReadChanges(ctx, d, unit)
	if err != nil {
		return annotation.Annotations{}, err
	}
	if !d.Polled.SkipsTargets {
		return annotation.Annotations{Change: change}, nil
	}
	masks, err := annotation.ReadEntries(ctx, d.Store(), skippedName(d.Payloads), unit, 8)
	if err != nil {
		return annotation.Annotations{}, err
	}
	skipped := func(number int64) uint64 { return binary.LittleEndian.Uint64(masks[8*(number-unit.First):]) }
	return annotation.Annotations{Change: change, SkippedTargets: skipped}, nil
}

// Found describes a poll's transactions, in order.
type Found struct {
	Changes []ledger.Change
	// SkippedTargets has a bit for each target that must not get the transaction.
	SkippedTargets []uint64
	// Receipt is kept as the document's note "receipt".
	Receipt []byte
}

// store writes what annotate reads, and the receipt, and says in the manifest whether any target is skipped.
func (f Found) store(ctx context.Context, s store.Store, manifest *document.Manifest) error {
	changes := make([]byte, len(f.Changes))
	skipped := make([]byte, 0, 8*len(f.SkippedTargets))
	for i, change := range f.Changes {
		changes[i] = byte(change)
		skipped = binary.LittleEndian.AppendUint64(skipped, f.SkippedTargets[i])
		manifest.Polled.SkipsTargets = manifest.Polled.SkipsTargets || f.SkippedTargets[i] != 0
	}
	if manifest.Polled.SkipsTargets {
		if err := store.Put(ctx, s, skippedName(manifest.Payloads), skipped); err != nil {
			return err
		}
	}
	if err := store.Put(ctx, s, annotation.ChangesName(manifest.Payloads), changes); err != nil {
		return err
	}
	return store.Put(ctx, s, NoteName(manifest, "receipt"), f.Receipt)
}

// Outcomes is what became of one transaction, whatever has ended its document since. Each mask has a bit for each target.
type Outcomes struct {
	// Sent and Skipped are as the ledger has them. Reached are the targets that have the transaction, or may have.
	Sent, Skipped, Reached uint64
	// Invalid and Refused are troubles that waiting does not mend.
	Invalid, Refused bool
}

// OutcomesOf returns the outcomes of each of a document's transactions. One that was never mapped has the zero Outcomes.
func OutcomesOf(ctx context.Context, status *document.Status, count int) ([]Outcomes, error) {
	lacksSome := func(target ledger.Counts) bool { return target.Sent != int64(count) }
	if len(status.Targets) > 0 && !slices.ContainsFunc(status.Targets, lacksSome) {
		// This is the usual case, and needs no look at each transaction.
		every := uint64(1)<<len(status.Targets) - 1
		return slices.Repeat([]Outcomes{{Sent: every, Reached: every}}, count), nil
	}
	all := make([]Outcomes, count)
	for i := range all {
		all[i].Refused = status.Refused
	}
	err := status.EachUnit(ctx, func(ledger.Tally) bool { return true }, func(unit *ledger.Unit) error {
		for i, t := range unit.Transactions {
			all[t.Number-1].add(status, unit, i)
		}
		return nil
	})
	return all, err
}

func (o *Outcomes) add(status *document.Status, unit *ledger.Unit, i int) {
	fold := ledger.Fold{Whole: status.Fold.Whole} // without the document's ending
	for target := range status.Plan.Targets {
		outcome, delivery := fold.At(unit, i, target)
		bit := uint64(1) << target
		switch {
		case outcome == ledger.Sent:
			o.Sent |= bit
			o.Reached |= bit
		case outcome == ledger.Skipped:
			o.Skipped |= bit
		case outcome == ledger.Invalid:
			o.Invalid = true
		case fold.Reached(unit, i, target) || outcome == ledger.Pending && !status.Ended():
			o.Reached |= bit
		}
		o.Refused = o.Refused || delivery.Refused
	}
}
