package replay

import (
	"context"
	"errors"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// ReopenOne begins a round of a pack for just one of its transactions. It reports false if the pack has yet to map
// another round, which the new one would take the place of. The caller then tries again.
func ReopenOne(ctx context.Context, d *document.Document, plan *ledger.Plan, pack *ledger.Unit, number int64) (bool, error) {
	if pack.Unmapped() {
		return false, nil
	}
	// The document is marked open before, in case of a crash, and after, in case a settler has finished in between.
	if err := d.MarkOpen(ctx); err != nil {
		return false, err
	}
	if err := errors.Join(d.Ledger.Reopen(ctx, pack.Listing, ledger.Reopening{Only: []int64{number}}), d.MarkOpen(ctx)); err != nil {
		return false, err
	}
	// Of two replays that begin together, only one gets the round.
	reopened, err := d.Ledger.Read(ctx, plan, pack.First)
	if err != nil {
		return false, err
	}
	return reopened.Reopened(number), nil
}
