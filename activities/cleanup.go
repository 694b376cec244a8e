package activities

import (
	"context"

	"example.com/tranche/internal/step/retention"
)

// Cleaning is the activity that every worker of a store has.
type Cleaning struct {
	Clean func(context.Context) (retention.Cleaned, error)
}

// CleanUpResult is what a clean-up has removed.
type CleanUpResult = retention.Cleaned

// CleanUp removes the payloads that are no longer kept.
func (a *Cleaning) CleanUp(ctx context.Context) (CleanUpResult, error) { return a.Clean(ctx) }
