package stage

import (
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// NewDraft returns a draft, and what finishes it.
func NewDraft(to io.Writer, targets int, change func(int64) ledger.Change) (stage pipeline.RowStage, finish func() error) {
	d := newDraft(to, targets, change)
	return d, d.finish
}
