package ledger

import (
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/store"
)

// Reopening begins a further round of a unit, for a replay. In that round the messages that had failed are open again,
// with all their attempts. Messages that are sent or in doubt stay so.
type Reopening struct {
	// Only limits the reopening to these transactions or, in the whole, to these batches. It is sorted. Nil means all.
	Only []int64
	// Outputs limits the reopening to these outputs. Nil means all.
	Outputs []Output `json:"Lanes,omitempty"`
	// Dissolved lists batches that the receiver never took. Their members are free to be mapped and batched again.
	Dissolved []BatchID `json:",omitempty"`
}

func (r Reopening) covers(number int64) bool {
	_, found := slices.BinarySearch(r.Only, number)
	return found || r.Only == nil
}

// closing is the content of a close file. Run is the workflow run that did the round, if one did.
type closing struct{ Run string }

// Round is the unit's current round: the number of its reopenings.
func (l Listing) Round() int { return max(l.last(reopenKind), 0) }

// Published reports whether the unit has published its staged transactions in any round.
func (l Listing) Published() bool { return l.last(stagedKind) >= 0 }

// IsNew reports whether the unit is in its first round, and has yet to publish.
func (l Listing) IsNew() bool { return l.Round() == 0 && !l.Published() }

// PublishedThisRound reports whether it has done so in the current round.
func (l Listing) PublishedThisRound() bool { return l.last(stagedKind) == l.Round() }

// Unmapped reports whether a workflow has yet to map the unit's current round. For the whole, it reports whether the
// parent workflow has yet to start all its children. Either keeps the barrier shut. Round 0 of a unit needs no close
// file, which saves a write in the usual case.
func (l Listing) Unmapped() bool {
	if l.First != Whole && l.Round() == 0 {
		return !l.Published()
	}
	return l.last(closeKind) < l.Round()
}

// Reopen begins the round after the listed one, unless another caller already has.
func (l *Ledger) Reopen(ctx context.Context, listing Listing, reopening Reopening) error {
	name := l.name(listing.First, reopenKind, listing.Round()+1)
	if err := store.FirstWins(store.PutJSON(ctx, l.store, name, reopening)); err != nil {
		return fmt.Errorf("recording the start of a replay: %w", err)
	}
	return nil
}

// ReopenAndClose begins and ends a round in which nothing is mapped again. The Settle workflow then sends what it has
// reopened. The unit must not be Unmapped. After a crash between the two writes it is, and a workflow finishes the
// round like any other.
func (l *Ledger) ReopenAndClose(ctx context.Context, listing Listing, reopening Reopening) error {
	if err := l.Reopen(ctx, listing, reopening); err != nil {
		return err
	}
	return l.closeRound(ctx, listing.First, listing.Round()+1, "")
}

// Close records that a workflow run has mapped the listed round, where that needs a file.
func (l *Ledger) Close(ctx context.Context, listing Listing, run string) error {
	if !listing.Unmapped() || listing.First != Whole && listing.Round() == 0 {
		return nil
	}
	return l.closeRound(ctx, listing.First, listing.Round(), run)
}

func (l *Ledger) closeRound(ctx context.Context, first int64, round int, run string) error {
	if err := store.FirstWins(store.PutJSON(ctx, l.store, l.name(first, closeKind, round), closing{run})); err != nil {
		return fmt.Errorf("recording the end of a round: %w", err)
	}
	return nil
}

// LastRun returns the id of the workflow run that mapped the last round of a unit. The unit must not be Unmapped.
func (l *Ledger) LastRun(ctx context.Context, listing Listing) (string, error) {
	if listing.last(closeKind) >= 0 {
		closed, err := store.ReadJSON[closing](ctx, l.store, l.name(listing.First, closeKind, listing.last(closeKind)))
		return closed.Run, err
	}
	object, err := l.store.Open(ctx, l.name(listing.First, stagedKind, listing.last(stagedKind)))
	if err != nil {
		return "", err
	}
	defer func() { _ = object.Close() }()
	start, err := store.NewWindow(object).Bytes(frameHeader, int(min(object.Size()-frameHeader, maxRunBytes)))
	if err != nil {
		return "", err
	}
	c := cursor{data: start}
	run := string(c.text())
	return run, c.err()
}

// maxRunBytes is more than the run's id takes at the start of a staged file.
const maxRunBytes = 256
