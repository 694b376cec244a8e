package mend

import (
	"context"
	"fmt"
	"io"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/store"
)

// RestoreFrom gives a document that a fault holds the input and the flow of a submission with the same content. Neither
// can be made again in any other way. If the fault was damage to either, the document goes on.
func (s *Step) RestoreFrom(ctx context.Context, d *document.Document, f *flows.Flow, sound document.Payloads) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if !state.Faulted() || state.Ended() || state.Purged {
		return nil
	}
	inputRestored, err := restoreIfDamaged(ctx, d.Store(), d.Payloads.Input(), func() error { return replaceInput(ctx, d, sound) })
	if err != nil {
		return fmt.Errorf("restoring the input of %s: %w", d.ID, err)
	}
	flowRestored, err := restoreIfDamaged(ctx, d.Store(), f.Revision.Name(), func() error { return s.Flows.Replace(ctx, f) })
	if err != nil {
		return fmt.Errorf("restoring the flow of %s: %w", d.ID, err)
	}
	if !inputRestored && !flowRestored {
		return nil
	}
	d.Logger().Warn("the damaged copy in the store is replaced by this one, and the document goes on", "document", d.ID)
	return d.Release(ctx)
}

// restoreIfDamaged reads a whole object, and calls restore if it is damaged or missing.
func restoreIfDamaged(ctx context.Context, s store.Store, name string, restore func() error) (restored bool, err error) {
	err = copyObject(ctx, io.Discard, s, name)
	if store.DamageIn(store.MustExist(name, err)) == nil {
		return false, err
	}
	return true, restore()
}

func copyObject(ctx context.Context, to io.Writer, s store.Store, name string) error {
	object, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	return chunks.Copy(to, object)
}

func replaceInput(ctx context.Context, d *document.Document, sound document.Payloads) error {
	object, err := d.Store().Open(ctx, sound.Input())
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	if err := d.Store().Delete(ctx, d.Payloads.Input()); err != nil {
		return err
	}
	defer input.Forget(d)
	return store.FirstWins(store.Write(ctx, d.Store(), d.Payloads.Input(), func(w io.Writer) error { return chunks.Copy(w, object) }))
}
