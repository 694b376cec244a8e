package document

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

func flowName(revision Revision) string { return "flows/" + revision.Hash }

func (e *Engine) storeFlow(ctx context.Context, f *Flow) error {
	name := flowName(f.revision)
	if there, err := e.Store.Exists(ctx, name); there || err != nil {
		return err
	}
	return store.FirstWins(store.Write(ctx, e.Store, name, f.stored.WriteJSON))
}

// storedFlow compiles a stored flow once for as long as it is in use.
func (e *Engine) storedFlow(ctx context.Context, revision Revision) (*Flow, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if f := e.flows[revision.Hash]; f != nil {
		if !f.used.IsZero() {
			f.used = time.Now()
		}
		return f, nil
	}
	e.forgetIdleFlows()
	f, err := e.KeptFlow(ctx, revision, e.use)
	if err == nil {
		f.used, e.flows[revision.Hash] = time.Now(), f
	}
	return f, err
}

// remember makes a flow from a file the one that its revision's documents run under. Secrets are no part of a revision,
// so the connections of the flow before it go on only if the file is the very same.
func (e *Engine) remember(f *Flow) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch known := e.flows[f.revision.Hash]; {
	case known == nil:
	case known.Files.Text == f.Files.Text:
		f.gates = known.gates
	default:
		// Under a name that no document has, it is closed once what it has in flight is long done.
		known.used = time.Now()
		e.flows[rand.Text()] = known
	}
	e.flows[f.revision.Hash] = f
	e.forgetIdleFlows()
}

// Retire lets a flow whose file has changed be forgotten once it is idle. One with a secret written in it stays, since
// its unfinished documents could not get that from the store.
func (e *Engine) Retire(f *Flow) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if f.stored.Text == f.Files.Text {
		f.used = time.Now()
	}
}

// idleFlow is longer than any pause that a receiver can ask for, which only its gate remembers.
const idleFlow = 2 * time.Hour

// forgetIdleFlows frees the memory and connections of old flows, since each edit of a lookup file makes a new one.
func (e *Engine) forgetIdleFlows() {
	for hash, f := range e.flows {
		if !f.used.IsZero() && time.Since(f.used) > idleFlow && !slices.ContainsFunc(slices.Collect(maps.Values(f.gates)), (*delivery.Limiter).InUse) {
			_ = f.close() // nothing is in flight
			delete(e.flows, hash)
		}
	}
}

// KeepFlow stores a flow ahead of its documents, and returns what KeptFlow finds it by.
func (e *Engine) KeepFlow(ctx context.Context, f *Flow) (Revision, error) {
	return f.revision, e.storeFlow(ctx, f)
}

// KeptFlow compiles a stored flow, ToRun or ToHandOver.
func (e *Engine) KeptFlow(ctx context.Context, revision Revision, use Use) (*Flow, error) {
	bundle, err := store.ReadJSON[*flow.Bundle](ctx, e.Store, flowName(revision))
	if err != nil {
		return nil, store.MustExist(flowName(revision), err)
	}
	parsed, err := flow.LoadStored(bundle, e.Environment)
	if err != nil {
		return nil, err
	}
	f, err := e.compile(parsed, use)
	if err == nil {
		f.revision = revision
	}
	return f, err
}
