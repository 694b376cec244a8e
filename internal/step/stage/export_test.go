package stage

import (
	"context"
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// NewDraft returns a draft, and what finishes it.
func NewDraft(to io.Writer, targets int, change func(int64) ledger.Change) (stage pipeline.RowStage, finish func() error) {
	d := newDraft(to, targets, change)
	return d, d.finish
}

// TakeAllRoom leaves no memory for staging again, until release is called.
func TakeAllRoom(ctx context.Context) (release func(), err error) {
	return func() { restaging.Release(restagedAtOnce) }, restaging.Acquire(ctx, restagedAtOnce)
}
