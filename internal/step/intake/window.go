package intake

import (
	"context"
	"fmt"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/store"
)

// A flow's duplicates_within opens a window at the arrival of each document. Duplicates do not extend it. Of two
// submissions that both come after it, one wins the next claim, and the other then lies in the window of the winner.

// repeats reports whether a submission that arrived at a time is a duplicate of the latest document with its content.
func (s Submission) repeats(ctx context.Context, latest *document.Document, arrived time.Time) (bool, error) {
	window := s.Flow.DuplicatesWithin
	switch {
	case window == 0:
		return true, nil
	case arrived.Sub(latest.Submitted) < window:
		return true, s.recordDuplicate(ctx, latest)
	case s.Origin != "":
		// The origin tells a new arrival from an old one, so today's file is not lost while yesterday's is stuck.
		return false, nil
	}
	// Without an origin this may be the same command again, which is how a person goes on after a crash or mends a hold.
	a, err := inspect.Brief(ctx, latest)
	if err != nil {
		return false, err
	}
	return a.Status == ack.Running || a.Status == ack.Held, nil
}

// recordDuplicate keeps an arrival a duplicate, even if a crash leaves it at its source until the window has closed.
func (s Submission) recordDuplicate(ctx context.Context, original *document.Document) error {
	if s.Origin == "" || s.Origin == original.Origin {
		return nil
	}
	if err := store.FirstWins(store.Put(ctx, original.Store(), original.DuplicateName(s.Origin), nil)); err != nil {
		return fmt.Errorf("recording that %s is a duplicate of %s: %w", s.Name, original.ID, err)
	}
	return nil
}

// cameBefore reports whether a submission's arrival has made a document, or has been found to be a duplicate of it.
func (s *Step) cameBefore(ctx context.Context, submission Submission, earlier document.Manifest) (bool, error) {
	if earlier.Origin == submission.Origin {
		return true, nil
	}
	if submission.Flow.DuplicatesWithin == 0 {
		return false, nil
	}
	return s.Documents.Store.Exists(ctx, earlier.DuplicateName(submission.Origin))
}
