package changes

import (
	"cmp"
	"context"
	"errors"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/store"
)

// StateChanges gives the objects of a sample file the changes that a poll would have found, by their keys. Any other
// object is an update. The document's manifest must have Polled, and nothing of it may be mapped yet.
func StateChanges(ctx context.Context, d *document.Document, f *flows.Flow, byKey map[string]ledger.Change) error {
	if d.Refusal != "" {
		return nil
	}
	reader, err := input.Open(ctx, d, f)
	if _, refused := errors.AsType[*problem.Refusal](err); refused {
		return nil // Split meets this again, and refuses the document.
	}
	if err != nil {
		return err
	}
	defer reader.Close()
	var changes []byte
	err = reader.Keys(ctx, func(_ int64, key []byte) error {
		changes = append(changes, byte(cmp.Or(byKey[string(key)], ledger.Update)))
		return nil
	})
	if err != nil {
		return err
	}
	return store.Put(ctx, d.Store(), annotation.ChangesName(d.Payloads), changes)
}
