package intake

import (
	"context"
	"errors"
	"io/fs"

	"example.com/tranche/internal/document"
)

// Duplicate detection. A document's identity is the hash of its flow's name and its content, which ingest.go
// computes. Each document with that identity has a numbered claim on it.
//
// A submission is a duplicate, and gets the document of the latest claim, except in four cases: that document was
// refused, the submission says Again, the flow is one in which a newer document supersedes an older one (Exclusive), or
// the flow's time for duplicates has passed (window.go).
// It then writes the next claim, and of two that try at once only one succeeds.
//
// An arrival is one file or message at a source. Its Origin, such as the file's name, size and time, stays the same when
// a poll meets it again after a crash, and so it never makes a second document.

// recentOccurrences bounds the search for a repeated arrival, since a feed may bring the same content for years.
const recentOccurrences = 32

// claim makes the manifest the next occurrence of its content, or returns the occurrence that it is a duplicate of.
func (s *Step) claim(ctx context.Context, submission Submission, manifest document.Manifest) (*document.Document, error) {
	for {
		taken, err := s.Documents.Occurrences(ctx, manifest.Identity)
		if err != nil {
			return nil, err
		}
		original, err := s.findOriginal(ctx, submission, manifest, taken)
		if err != nil || original != nil {
			return original, err
		}
		manifest.Occurrence = taken + 1
		manifest.ID = stem(manifest.Name) + document.IDEnding(manifest.Identity, manifest.Occurrence)
		err = s.Documents.Claim(ctx, manifest)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		d, _, err := s.occurrence(ctx, manifest.Identity, manifest.Occurrence)
		return d, err
	}
}

// findOriginal returns the document that a submission repeats, or nil.
func (s *Step) findOriginal(ctx context.Context, submission Submission, arriving document.Manifest, taken int) (*document.Document, error) {
	identity := arriving.Identity
	if taken > 0 && !submission.wantsAnother(identity, taken) {
		latest, state, err := s.occurrence(ctx, identity, taken)
		if err != nil {
			return nil, err
		}
		if !state.Refused {
			duplicate, err := submission.repeats(ctx, latest, arriving.Submitted)
			if err != nil {
				return nil, err
			}
			if duplicate {
				return latest, nil
			}
		}
	}
	if submission.Origin == "" {
		return nil, nil
	}
	// Even where the content may come again, the same arrival may not.
	for number := taken; number > max(taken-recentOccurrences, 0); number-- {
		manifest, err := s.Documents.ClaimOf(ctx, identity, number)
		if err != nil {
			return nil, err
		}
		same, err := s.cameBefore(ctx, submission, manifest)
		if err != nil {
			return nil, err
		}
		if same {
			d, _, err := s.Register(ctx, manifest)
			return d, err
		}
	}
	return nil, nil
}

// wantsAnother reports whether the submission is to be a further document, although its content has had some.
func (s Submission) wantsAnother(identity string, occurrences int) bool {
	if s.Replaces != nil {
		return s.Replaces.Identity == identity && s.Replaces.Occurrence == occurrences
	}
	return s.Again || s.Flow.Exclusive()
}

// occurrence opens the document that has a claim.
func (s *Step) occurrence(ctx context.Context, identity string, number int) (*document.Document, document.State, error) {
	manifest, err := s.Documents.ClaimOf(ctx, identity, number)
	if err != nil {
		return nil, document.State{}, err
	}
	return s.Register(ctx, manifest)
}
