// Package wait is waiting that a context can cut short.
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

// Slot returns nil once it has taken a place in a channel, which the caller frees by receiving, or the context's error.
func Slot(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
