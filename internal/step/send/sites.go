package send

import (
	"context"
	"errors"
	"sync"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/step/delivery"
)

type sitesCache struct {
	once  sync.Once
	sites *delivery.Sites
}

// sitesOf returns the memory of the folders that a document writes to.
func (s *Step) sitesOf(d *document.Document) *delivery.Sites {
	cache := document.Cached[sitesCache](d)
	cache.once.Do(func() {
		cache.sites = &delivery.Sites{Store: d.Store(), Document: d.ID, Folder: d.RecordName(document.SitesFolder), IsOpen: s.isOpen}
		cache.sites.HasEnded = func(ctx context.Context) (bool, error) { return hasEnded(ctx, d) }
	})
	return cache.sites
}

func hasEnded(ctx context.Context, d *document.Document) (bool, error) {
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	last, err := d.Issued(ctx, state.Ack)
	if err != nil {
		return false, err
	}
	return last.Status == ack.Partial || last.Status == ack.Complete, nil
}

// Sites returns the memory of the folders that belong to no document, such as an inbox.
func (s *Step) Sites() *delivery.Sites {
	return &delivery.Sites{Store: s.Documents.Store, IsOpen: s.isOpen}
}

func (s *Step) isOpen(ctx context.Context, id string) (bool, error) {
	d, err := s.Documents.Document(ctx, id)
	if errors.Is(err, document.ErrUnknown) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return d.IsOpen(ctx)
}
