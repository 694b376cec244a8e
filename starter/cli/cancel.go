package cli

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
)

func cancelCommand(c *console) *cobra.Command {
	return c.jsonFlag(&cobra.Command{
		Use:     "cancel DOC",
		Short:   "End a document for good: what is not sent counts as failed",
		Example: "  starter cancel batch-3fa9c1d2e07b",
		Args:    exactly("DOC"),
		RunE: c.withDocumentOrSet(func(ctx context.Context, d *document.Document) error {
			if err := c.Cancel(ctx, d); err != nil {
				return err
			}
			err := c.finish(ctx, d)
			c.exit = nil // A cancelled document is success here.
			return err
		}, c.cancelSet),
	})
}
