package document

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// changesName is the object that has a ledger.Change for each transaction, one byte each, in flows that know them.
func changesName(payloads string) string { return payloads + "/changes" }

// changesOf returns what each of a unit's transactions does to its record.
func (d *Document) changesOf(ctx context.Context, f *Flow, unit pipeline.Unit) (func(number int64) ledger.Change, error) {
	if !f.Exclusive() {
		return func(int64) ledger.Change { return ledger.NoChange }, nil
	}
	if f.PollsDatabase() && d.Polled == nil { // a file of objects, which says nothing of their past
		return func(int64) ledger.Change { return ledger.Update }, nil
	}
	object, err := d.engine.Store.Open(ctx, changesName(d.Payloads))
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	changes, err := store.NewWindow(object).Bytes(unit.First-1, int(unit.Count))
	return func(number int64) ledger.Change { return ledger.Change(changes[number-unit.First]) }, err
}
