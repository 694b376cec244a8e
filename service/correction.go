package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
)

// originalTimeout is how long a command waits for the further acknowledgement of a document that it has corrected.
const originalTimeout = time.Minute

// Declare says what a document that is already stored corrects, and lets it go on if it was held for want of that.
func (s *Service) Declare(ctx context.Context, d *document.Document, corrects string) error {
	release, err := s.Engine.Corrections.Declare(ctx, d, corrects)
	if err != nil {
		return fmt.Errorf("%s: %w", d.ID, err)
	}
	if release {
		return s.Release(ctx, d)
	}
	originals, err := s.Engine.Corrections.Close(ctx, d)
	for _, original := range originals {
		err = errors.Join(err, s.Resume(ctx, original))
	}
	return err
}

// AwaitOriginals waits until the documents that a settled one corrects are acknowledged anew. Their own workers may be
// long gone, so this process then does the work. It does not wait for one that still has something to send.
func (s *Service) AwaitOriginals(ctx context.Context, d *document.Document) error {
	originals, err := s.Engine.Corrections.Close(ctx, d)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, originalTimeout)
	defer cancel()
	for _, original := range originals {
		status, err := original.LoadStatus(ctx)
		if err == nil && status.Phase() != ack.Running {
			_, err = s.Wait(ctx, original)
		}
		if err != nil {
			return fmt.Errorf("%s is corrected, and starter resume %[1]s issues its next acknowledgement: %w", original.ID, err)
		}
	}
	return nil
}
