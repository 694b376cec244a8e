package document

import (
	"context"
	"errors"

	"example.com/tranche/internal/step/delivery"
)

// sites returns the memory of the folders that the document writes to.
func (d *Document) sites() *delivery.Sites {
	d.knownSites.CompareAndSwap(nil, &delivery.Sites{Store: d.engine.Store, Document: d.ID, Folder: d.name("sites"), IsOpen: d.engine.isOpen})
	return d.knownSites.Load()
}

// Sites returns the memory of the folders that belong to no document, such as an inbox.
func (e *Engine) Sites() *delivery.Sites { return &delivery.Sites{Store: e.Store, IsOpen: e.isOpen} }

func (e *Engine) isOpen(ctx context.Context, id string) (bool, error) {
	d, err := e.Document(ctx, id)
	if errors.Is(err, ErrUnknown) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return d.IsOpen(ctx)
}
