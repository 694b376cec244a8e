package activities

import (
	"context"

	"example.com/tranche/internal/job/fragments/collect"
)

// Collecting is the activity of a worker whose flow's source brings fragments.
type Collecting struct {
	Collector *collect.Collector
	Display   Display
}

// Attempted is how an attempt to join a flow's fragments ended.
type Attempted = collect.Attempted

// Assemble puts the waiting fragments in order if the source is quiet, and submits the documents that they make.
func (a *Collecting) Assemble(ctx context.Context, flow string) (Attempted, error) {
	attempted, err := a.Collector.AttemptIfDue(ctx)
	if err != nil {
		return attempted, err
	}
	return attempted, a.Display.ShowHeldPieces(ctx, flow, attempted.Held)
}
