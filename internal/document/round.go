package document

import (
	"context"

	"example.com/tranche/internal/ledger"
)

// Run is a workflow run on whose behalf a step works.
type Run struct {
	ID string
	// Check fails if the run is over. A step of a run that was reset must not begin a round that nobody will end.
	Check func(context.Context) error
}

// Enter returns the round of a unit that a run is to work on. A new run begins a further one, which is how a reset from
// anywhere reopens what failed. The whole is reopened by any run that finds it closed and free to go on.
func (d *Document) Enter(ctx context.Context, first int64, run Run) (ledger.Listing, error) {
	listing, err := d.Ledger.List(ctx, first)
	if err != nil || listing.Unmapped() {
		return listing, err
	}
	if replays, err := d.replays(ctx, listing, run); err != nil || !replays {
		return listing, err
	}
	// Before, in case of a crash; and after, in case a settler has finished in between.
	if err := d.markOpen(ctx); err != nil {
		return listing, err
	}
	if err := d.Ledger.Reopen(ctx, listing, ledger.Reopening{}); err != nil {
		return listing, err
	}
	if err := d.markOpen(ctx); err != nil {
		return listing, err
	}
	return d.Ledger.List(ctx, first)
}

// replays reports whether a run that comes to a closed round is to begin another.
func (d *Document) replays(ctx context.Context, closed ledger.Listing, run Run) (bool, error) {
	if closed.First != ledger.Whole {
		if last, err := d.Ledger.LastRun(ctx, closed); err != nil || last == run.ID {
			return false, err
		}
	}
	control, err := d.Control(ctx)
	if err != nil || closed.First == ledger.Whole && (control.Ended() || control.Hold != "") {
		return false, err
	}
	if control.Purged() {
		d.engine.Logger.Warn("a reset of a purged document changes nothing, since nothing of it is open", "document", d.ID)
		return false, nil
	}
	return true, run.Check(ctx)
}

// Leave ends a unit's listed round, and reports whether to wake the settler, which a parent that is still dispatching
// will do itself. Each of the two writes before it looks, so one sees the other.
func (d *Document) Leave(ctx context.Context, round ledger.Listing, run string) (wake bool, err error) {
	if err := d.Ledger.Close(ctx, round, run); err != nil {
		return false, err
	}
	whole, err := d.Ledger.List(ctx, ledger.Whole)
	return !whole.Unmapped(), err
}
