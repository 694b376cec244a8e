package cli

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/inspect"
)

func pauseCommand(c *console) *cobra.Command {
	return c.jsonFlag(&cobra.Command{
		Use:     "pause DOC",
		Short:   "Stop a document's sends, and print where it stands once those in flight have ended",
		Example: "  starter pause batch-3fa9c1d2e07b",
		Args:    exactly("DOC"),
		RunE: c.withDocument(func(ctx context.Context, d *document.Document) error {
			if err := c.Pause(ctx, d); err != nil {
				return err
			}
			a, err := inspect.Acknowledgement(ctx, d)
			if err != nil {
				return err
			}
			c.say("To go on: starter resume %s", d.ID)
			return c.print(a)
		}),
	})
}
