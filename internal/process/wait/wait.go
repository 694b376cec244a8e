// Package wait has ways of waiting that end as soon as a context does.
package wait

import (
	"context"
	"time"
)

// For returns nil after the given time, or the context's error as soon as it ends.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// Slot acquires a semaphore: it waits until it can send to slots. The caller releases it by receiving. If the context
// ends first, Slot returns its error.
func Slot(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
