package document

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/ledger"
)

// reading is the latest reading of something that all the children of a document ask for.
type reading[T any] struct {
	mutex sync.Mutex
	value T
	began time.Time
}

// get returns a reading that began less than maxAge before the call, or during it. So even callers that need a fresh
// one share it, if they come while another is under way.
func (r *reading[T]) get(maxAge time.Duration, read func() (T, error)) (T, error) {
	asked := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if asked.Sub(r.began) < maxAge {
		return r.value, nil
	}
	began := time.Now()
	value, err := read()
	if err != nil {
		return value, err
	}
	r.value = value
	r.began = began
	return value, nil
}

// ListWhole lists the ledger's unit for the document as a whole. The listing shows all that was written before the call.
func (d *Document) ListWhole(ctx context.Context) (ledger.Listing, error) {
	return d.whole.get(0, func() (ledger.Listing, error) {
		whole, err := d.Ledger.List(ctx, ledger.Whole)
		if err != nil {
			return whole, fmt.Errorf("reading where %s stands as a whole: %w", d.ID, err)
		}
		return whole, nil
	})
}

// SharedState is State for what each child does once. Where a reading is a request, it may be StateLag old.
func (d *Document) SharedState(ctx context.Context) (State, error) {
	if d.catalog.Remote {
		return d.RecentState(ctx, StateLag)
	}
	return d.State(ctx)
}
