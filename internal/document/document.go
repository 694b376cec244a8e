// Package document is a stored document: its Manifest, the layout of its objects in the store, and its State with the
// moves that change it. The work on a document is in the packages under step, and showing it is in package inspect.
//
// It promises that every move is one write that the first writer wins, so a move can be repeated, or made by two
// processes at once. LoadStatus adds what the ledger knows to the state, and needs neither the flow nor the payloads.
package document

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Document is a stored document. It is safe for concurrent use.
type Document struct {
	Manifest
	Ledger  *ledger.Ledger
	catalog *Catalog

	state     reading[State]
	whole     reading[ledger.Listing]
	tallies   tallyCache
	revisions sync.Map // from the number of a corrected flow to its Revision
	cached    sync.Map // from a nil *T to the *T that Cached returns
}

// Store is the store that has the document.
func (d *Document) Store() store.Store { return d.catalog.Store }

// Logger is the log of the process that has opened the document.
func (d *Document) Logger() *slog.Logger { return d.catalog.Logger }

// Cached returns the one T that this process keeps beside a document, which begins as the zero T. A step keeps its
// caches there, so that they are freed with the document. T must be safe for concurrent use.
func Cached[T any](d *Document) *T {
	var key *T
	value, known := d.cached.Load(key)
	if !known {
		value, _ = d.cached.LoadOrStore(key, new(T))
	}
	return value.(*T)
}

// RevisionAt returns one revision of the document's flow. The flow that it was submitted with is number 1.
func (d *Document) RevisionAt(ctx context.Context, number int) (Revision, error) {
	if number == 1 {
		return d.Revision, nil
	}
	if known, ok := d.revisions.Load(number); ok {
		return known.(Revision), nil
	}
	revision, err := store.ReadJSON[Revision](ctx, d.Store(), d.FlagName(numbered(FlagFlow, number)))
	if err != nil {
		return Revision{}, fmt.Errorf("reading revision %d of the flow: %w", number, err)
	}
	d.revisions.Store(number, revision)
	return revision, nil
}

// PlanIn returns the plan of the latest flow that a state knows.
func (d *Document) PlanIn(ctx context.Context, state State) (*ledger.Plan, error) {
	revision, err := d.RevisionAt(ctx, state.Flow)
	if err != nil {
		return nil, err
	}
	return &revision.Plan, nil
}

// OpenInput opens the stored input, which is UTF-8.
func (d *Document) OpenInput(ctx context.Context) (store.Object, error) {
	name := d.Payloads.Input()
	input, err := d.Store().Open(ctx, name)
	if err != nil {
		return nil, store.MustExist(name, err)
	}
	if size := input.Size(); size != d.Size {
		_ = input.Close()
		return nil, &store.Damage{Name: name, Cause: fmt.Sprintf("has %d bytes in place of %d", size, d.Size)}
	}
	return input, nil
}

// Mending repeats a reading of the document's records until nothing in them is left to mend, or to hold the document
// for. The reason of such a hold names the step.
func Mending[T any](ctx context.Context, d *Document, step string, read func(context.Context) (T, error)) (T, error) {
	for ctx.Err() == nil && d.catalog.Recover != nil {
		began := time.Now()
		result, fault := read(ctx)
		if store.DamageIn(fault) == nil {
			return result, fault
		}
		changed, err := d.catalog.Recover(ctx, d, step, began, fault)
		if err != nil {
			return result, err
		}
		if !changed {
			break
		}
	}
	return read(ctx)
}
