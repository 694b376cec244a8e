package gate

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
)

// NeedsMaxInvalid reports whether a flow's documents must be taken through CheckMaxInvalid.
func NeedsMaxInvalid(f *flows.Flow) bool { return f.Read.Expect.MaxInvalid != nil }

// CheckMaxInvalid maps everything before anything is sent, and holds the document if more is invalid than the flow allows.
func (s *Step) CheckMaxInvalid(ctx context.Context, d *document.Document) error {
	f, err := s.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	if !NeedsMaxInvalid(f) {
		return nil
	}
	if err := s.Stage.PublishAll(ctx, d); err != nil {
		return err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	limit := f.Read.Expect.MaxInvalid
	if !limit.Exceeded(status.Invalid, status.Actual) {
		return nil
	}
	reason := fmt.Sprintf("%d of %d transactions are invalid, and max_invalid is %s", status.Invalid, status.Actual, limit)
	_, err = d.Hold(ctx, document.HoldInvalid.Once(), reason)
	return err
}
