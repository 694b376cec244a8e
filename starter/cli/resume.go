package cli

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
)

func resumeCommand(c *console) *cobra.Command {
	return c.jsonFlag(&cobra.Command{
		Use:     "resume DOC",
		Short:   "Go on with a paused or interrupted document, and print its acknowledgement",
		Example: "  starter resume batch-3fa9c1d2e07b",
		Args:    exactly("DOC"),
		RunE: c.withDocument(func(ctx context.Context, d *document.Document) error {
			if err := c.Unpause(ctx, d); err != nil {
				return err
			}
			return c.finish(ctx, d)
		}),
	})
}
