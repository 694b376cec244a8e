package annotation

import (
	"context"
	"fmt"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// ChangesName is the object in which a job keeps a ledger.Change for each transaction, one byte each. The job may put
// more after them.
func ChangesName(payloads document.Payloads) string { return payloads.Name("changes") }

// ReadChanges returns the stored change of each of a unit's transactions.
func ReadChanges(ctx context.Context, d *document.Document, unit pipeline.Unit) (func(number int64) ledger.Change, error) {
	changes, err := ReadEntries(ctx, d.Store(), ChangesName(d.Payloads), unit, 1)
	if err != nil {
		return nil, err
	}
	return func(number int64) ledger.Change { return ledger.Change(changes[number-unit.First]) }, nil
}

// ReadEntries returns a unit's share of an object that begins with an entry of a fixed size for each transaction.
func ReadEntries(ctx context.Context, s store.Store, name string, unit pipeline.Unit, size int64) ([]byte, error) {
	object, err := s.Open(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("opening the annotations: %w", err)
	}
	defer func() { _ = object.Close() }()
	entries, err := store.NewWindow(object).Bytes(size*(unit.First-1), int(size*unit.Count))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return entries, nil
}
