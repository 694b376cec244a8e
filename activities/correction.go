package activities

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
)

// closeOriginals closes what a correction has delivered, and has the documents that it came from acknowledged anew.
func (a *Activities) closeOriginals(ctx context.Context, d *document.Document, ref Ref) error {
	originals, err := a.Engine.Corrections.Close(ctx, d)
	if err != nil {
		return err
	}
	for _, original := range originals {
		ref.Document = original.ID
		if err := WakeSettler(ctx, a.Client, ref, original.Queue); err != nil {
			return fmt.Errorf("waking the settler of %s: %w", original.ID, err)
		}
	}
	return nil
}
