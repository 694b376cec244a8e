package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// ErrUnknown is the error for an id that the store does not know.
var ErrUnknown = errors.New("no such document")

// Catalog is the documents of a store. It is safe for concurrent use.
type Catalog struct {
	Store  store.Store
	Logger *slog.Logger
	// Remote says that each call of the store is a request, which takes time and may be paid for.
	Remote bool
	// Recover, if set, deals with damage that a reading has met since it began. It reports whether it changed anything, by
	// making the object again or by holding the document.
	Recover func(ctx context.Context, d *Document, step string, began time.Time, damage error) (changed bool, err error)

	recent *expirable.LRU[string, *Document]
}

// NewCatalog returns the catalog of a store.
func NewCatalog(s store.Store, logger *slog.Logger) *Catalog {
	return &Catalog{Store: s, Logger: logger, recent: expirable.NewLRU[string, *Document](64, nil, 10*time.Minute)}
}

// Document opens a document by its id.
func (c *Catalog) Document(ctx context.Context, id string) (*Document, error) {
	if d, ok := c.recent.Get(id); ok {
		return d, nil
	}
	manifest, err := c.manifestOf(ctx, id)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, fmt.Errorf("%w: %s", ErrUnknown, id)
	}
	if err != nil {
		return nil, err
	}
	d := &Document{Manifest: manifest, Ledger: ledger.New(c.Store, RecordsOf(id)+"/"+LedgerFolder), catalog: c}
	c.recent.Add(id, d)
	return d, nil
}

// Forget frees what this process has cached of a document.
func (c *Catalog) Forget(id string) { c.recent.Remove(id) }

// IDs lists all documents.
func (c *Catalog) IDs(ctx context.Context) ([]string, error) {
	ids, err := c.Store.Children(ctx, "documents")
	if err != nil {
		return nil, fmt.Errorf("listing the documents: %w", err)
	}
	return ids, nil
}

// Find opens a document by its id, or by as much of the id's start or end as tells it from the others.
func (c *Catalog) Find(ctx context.Context, text string) (*Document, error) {
	d, unknown := c.Document(ctx, text)
	if !errors.Is(unknown, ErrUnknown) {
		return d, unknown
	}
	ids, err := c.IDs(ctx)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, id := range ids {
		if text != "" && (strings.HasPrefix(id, text) || strings.HasSuffix(id, text)) {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%w (starter list shows them)%s", unknown, suggest.Hint(text, ids))
	case 1:
		return c.Document(ctx, found[0])
	default:
		return nil, fmt.Errorf("%q fits %d documents, such as %s and %s; give more of the id", text, len(found), found[0], found[1])
	}
}

// StatusOf is LoadStatus for the document with an id.
func (c *Catalog) StatusOf(ctx context.Context, id string) (*Status, error) {
	d, err := c.Document(ctx, id)
	if err != nil {
		return nil, err
	}
	return d.LoadStatus(ctx)
}

// Pace is the pause between polls of the store for something that has been waited for since a time.
func (c *Catalog) Pace(since time.Time) time.Duration {
	if c.Remote {
		return min(max(time.Since(since)/20, 100*time.Millisecond), 5*time.Second)
	}
	return min(max(time.Since(since)/100, 5*time.Millisecond), 100*time.Millisecond)
}
