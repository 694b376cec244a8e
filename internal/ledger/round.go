package ledger

import (
	"cmp"
	"context"
	"slices"

	"example.com/tranche/internal/store"
)

// Reopening begins a further round of a unit, in which what had failed is open again with fresh attempts.
type Reopening struct {
	// Only limits it to these transactions or, in the whole, batches. Nil is all.
	Only []int64
	// Outputs limits it to these outputs. Nil is all.
	Outputs []Output `json:"Lanes,omitempty"`
	// Dissolved lists batches that were never taken, whose members are free to be mapped and batched again.
	Dissolved []BatchID `json:",omitempty"`
}

func (r Reopening) covers(number int64) bool {
	_, found := slices.BinarySearch(r.Only, number)
	return found || r.Only == nil
}

type closing struct{ Run string }

// Round counts the unit's reopenings.
func (l Listing) Round() int { return max(l.last("reopen"), 0) }

// Published reports whether the unit has committed its staged transactions.
func (l Listing) Published() bool { return l.last("staged") >= 0 }

// PublishedThisRound reports whether the round's mapping is done.
func (l Listing) PublishedThisRound() bool { return l.last("staged") == l.Round() }

// Unmapped reports whether a workflow has yet to map the unit's round or, for the whole, to dispatch it, which keeps the
// barrier shut. A unit's first round needs no closing, which saves a file in the usual case.
func (l Listing) Unmapped() bool {
	if l.First != Whole && l.Round() == 0 {
		return !l.Published()
	}
	return l.last("close") < l.Round()
}

// Reopen begins the round after the listed one, unless another caller already has.
func (l *Ledger) Reopen(ctx context.Context, listing Listing, reopening Reopening) error {
	return store.FirstWins(store.PutJSON(ctx, l.store, l.name(listing.First, "reopen", listing.Round()+1), reopening))
}

// ReopenAndClose begins and ends a round of a unit that is not busy, which leaves what it reopens to the settler. After a crash
// in between the unit is busy, and so owed by a workflow like any other.
func (l *Ledger) ReopenAndClose(ctx context.Context, listing Listing, reopening Reopening) error {
	if err := l.Reopen(ctx, listing, reopening); err != nil {
		return err
	}
	return store.FirstWins(store.PutJSON(ctx, l.store, l.name(listing.First, "close", listing.Round()+1), closing{}))
}

// Close ends the listed round in the name of a workflow run.
func (l *Ledger) Close(ctx context.Context, listing Listing, run string) error {
	if !listing.Unmapped() || listing.First != Whole && listing.Round() == 0 {
		return nil
	}
	return store.FirstWins(store.PutJSON(ctx, l.store, l.name(listing.First, "close", listing.Round()), closing{run}))
}

// LastRun names the workflow run that did the last round of a unit that is not busy.
func (l *Ledger) LastRun(ctx context.Context, listing Listing) (string, error) {
	if listing.last("close") >= 0 {
		closed, err := store.ReadJSON[closing](ctx, l.store, l.name(listing.First, "close", listing.last("close")))
		return closed.Run, err
	}
	object, err := l.store.Open(ctx, l.name(listing.First, "staged", listing.last("staged")))
	if err != nil {
		return "", err
	}
	defer func() { _ = object.Close() }()
	start, err := store.NewWindow(object).Bytes(frameHeader, int(min(object.Size()-frameHeader, maxRunBytes)))
	c := cursor{data: start}
	return string(c.text()), cmp.Or(err, c.err())
}

// maxRunBytes is more than the run's id takes at the start of a staged record.
const maxRunBytes = 256

// Attempted reports whether any attempt at one of the unit's outputs has begun.
func (l Listing) Attempted(output Output) bool { return l.last(output.logKind()) > 0 }
