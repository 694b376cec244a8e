package stage

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// A unit is mapped in rounds: the first, and one more for each replay. The barrier stays shut while any round is open.
// The unit ledger.Whole has rounds too, in which the parent workflow starts the children.

// Run is a workflow run on whose behalf a step works.
type Run struct {
	ID string
	// Check fails if the run is over. A step of a run that was reset must not begin a round that nobody will end.
	Check func(context.Context) error
}

// Enter returns the round of a unit that a run is to work on. A new run begins a further one, which is how a reset from
// anywhere reopens what failed. The whole is reopened by any run that finds it closed and free to go on.
func (s *Step) Enter(ctx context.Context, d *document.Document, first int64, run Run) (ledger.Listing, error) {
	round, err := list(ctx, d, first)
	if err != nil || round.Unmapped() {
		return round, err
	}
	replay, err := isReplay(ctx, d, round, run)
	if err != nil || !replay {
		return round, err
	}
	// The document is marked open before, in case of a crash, and after, in case a settler has finished in between.
	if err := d.MarkOpen(ctx); err != nil {
		return round, err
	}
	if err := d.Ledger.Reopen(ctx, round, ledger.Reopening{}); err != nil {
		return round, fmt.Errorf("reopening unit %d of %s: %w", first, d.ID, err)
	}
	if err := d.MarkOpen(ctx); err != nil {
		return round, err
	}
	return list(ctx, d, first)
}

// isReplay reports whether a run that comes to a closed round is to begin another.
func isReplay(ctx context.Context, d *document.Document, closed ledger.Listing, run Run) (bool, error) {
	whole := closed.First == ledger.Whole
	if !whole {
		last, err := d.Ledger.LastRun(ctx, closed)
		if err != nil || last == run.ID {
			return false, err
		}
	}
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if whole && (state.Ended() || state.Held()) {
		return false, nil
	}
	if state.Purged {
		d.Logger().Warn("a reset of a purged document changes nothing, since nothing of it is open", "document", d.ID)
		return false, nil
	}
	return true, run.Check(ctx)
}

// Leave ends a unit's round. It reports whether to wake the settler, which a parent that is still starting children will
// do itself. The unit and the parent each write before they look at the other, so at least one sees that both are done.
func (s *Step) Leave(ctx context.Context, d *document.Document, round ledger.Listing, run string) (wake bool, err error) {
	if err := d.Ledger.Close(ctx, round, run); err != nil {
		return false, fmt.Errorf("ending the round of unit %d of %s: %w", round.First, d.ID, err)
	}
	whole, err := d.ListWhole(ctx)
	if err != nil {
		return false, err
	}
	return !whole.Unmapped(), nil
}

// LeaveWhole is Leave for the parent's present round.
func (s *Step) LeaveWhole(ctx context.Context, d *document.Document, run string) (wake bool, err error) {
	round, err := list(ctx, d, ledger.Whole)
	if err != nil {
		return false, err
	}
	return s.Leave(ctx, d, round, run)
}

// LeaveFirstRound ends the parent's round in the place of a parent that will never do so, unless a replay has begun a
// further one. It reports whether it did.
func (s *Step) LeaveFirstRound(ctx context.Context, d *document.Document) (left bool, err error) {
	round, err := list(ctx, d, ledger.Whole)
	if err != nil || round.Round() > 0 {
		return false, err
	}
	if err := d.Ledger.Close(ctx, round, ""); err != nil {
		return false, fmt.Errorf("ending the parent's round of %s: %w", d.ID, err)
	}
	return true, nil
}

func list(ctx context.Context, d *document.Document, first int64) (ledger.Listing, error) {
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return listing, fmt.Errorf("listing unit %d of %s: %w", first, d.ID, err)
	}
	return listing, nil
}
