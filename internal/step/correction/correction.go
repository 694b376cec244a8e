// Package correction links a corrected reject to the invalid transaction that it came from, its original.
//
// The link is made in three steps, each of which can be repeated after a crash:
//
//  1. At the gates, the correction finds its originals (find.go, bykey.go, several.go, named.go), and records them once.
//  2. Still at the gates, it claims each original in that document's ledger (claim.go). A replay leaves a claimed
//     transaction invalid, and the correction is held if the original has gone out in any other way.
//  3. Once it is acknowledged, it closes the originals of what it has delivered (close.go).
//
// If a correction is invalid too, the next one has the same original. It claims and closes the earlier corrections along
// with that original, so a chain is never longer than one link.
//
// It promises that a transaction is closed only by a delivery, and that of an original and its corrections only one is
// sent unless a person releases another.
package correction

import (
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
)

// Step links corrections to their originals.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	Inspect   *inspect.Inspector
	// Unfinished reports whether a document has work to do, and if so lists it as open.
	Unfinished func(context.Context, *document.Document) (bool, error)
}

// Admit is the gate of a document that is split. It reports whether the document is held.
func (s *Step) Admit(ctx context.Context, d *document.Document, f *flows.Flow) (held bool, err error) {
	if f.Exclusive() || d.Polled != nil {
		return false, nil // In such a flow, the next document brings the corrections.
	}
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if !state.IsCorrection() {
		found, err := s.find(ctx, d, state, d.Corrects)
		if err != nil {
			return false, fmt.Errorf("looking for what %s corrects: %w", d.ID, err)
		}
		if found.doubt != "" && (d.Corrects != "" || found.stops) {
			held, err := d.Hold(ctx, document.HoldUnmatched.Once(), found.doubt)
			if err != nil || held {
				return held, err
			}
		}
		if err := found.suspected.noteSuspect(ctx, d); err != nil {
			return false, err
		}
		if len(found.originals) == 0 && found.doubt != "" {
			return false, d.RecordUnlinked(ctx, found.doubt)
		}
		if len(found.originals) == 0 {
			return false, nil
		}
		if err := d.RecordOriginals(ctx, found.originals); err != nil {
			return false, err
		}
	}
	double, err := s.claim(ctx, d)
	if err != nil || double == "" {
		return false, err
	}
	return d.Hold(ctx, document.HoldDouble.Once(), double+". To drop it: starter cancel "+d.ID)
}

// Declare says what a document that was submitted earlier corrects. Corrects is a name that Resolve has returned. It
// reports whether the document is held for want of just that, and so is to be released.
func (s *Step) Declare(ctx context.Context, d *document.Document, corrects string) (release bool, err error) {
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if !state.Split {
		if corrects == d.Corrects || state.Refused {
			return false, nil
		}
		return false, fmt.Errorf("%s has not been read yet; try again once starter status %[1]s counts its transactions", d.ID)
	}
	found, err := s.find(ctx, d, state, corrects)
	if err != nil {
		return false, err
	}
	if !state.IsCorrection() {
		if found.doubt != "" {
			return false, errors.New(found.doubt)
		}
		if err := d.RecordOriginals(ctx, found.originals); err != nil {
			return false, err
		}
	}
	if err := requireSame(ctx, d, found.originals); err != nil {
		return false, err
	}
	if !state.Cleared {
		return state.Hold.Kind == document.HoldUnmatched, nil // The gate makes the claims.
	}
	// The document is past its gates, so it is too late to hold it.
	double, err := s.claim(ctx, d)
	if double != "" && !state.Released(document.HoldDouble.Once()) {
		d.Logger().Warn("a correction went out before it was linked, and "+double, "document", d.ID)
	}
	return false, err
}

// requireSame fails if a document is recorded as the correction of something else than has now been found.
func requireSame(ctx context.Context, d *document.Document, found []document.Originals) error {
	recorded, err := originalsOf(ctx, d)
	if err != nil {
		return err
	}
	for i := range min(len(found), len(recorded)) {
		if found[i].Document != recorded[i].Document || found[i].Pairs[0] != recorded[i].Pairs[0] {
			return fmt.Errorf("%s is already the correction of %s-%d", d.ID, recorded[i].Document, recorded[i].Pairs[0].Invalid)
		}
	}
	return nil
}

func originalsOf(ctx context.Context, d *document.Document) ([]document.Originals, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	return d.Originals(ctx, state)
}
