package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/temporal/cluster"
)

func uiCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "ui [DOC]",
		Short:   "Print the link that logs you in to the web UI, or to a document's page there",
		Example: "  starter ui\n  starter ui batch-3fa9c1d2e07b",
		Args:    atMost(1),
		RunE: c.with(func(ctx context.Context, args []string) error {
			ui := cluster.FindUI(c.DataDir)
			if ui.Down {
				return cluster.ErrDown
			}
			if ui.URL == "" {
				return errors.New("your Temporal settings name a cluster; set TRANCHE_UI_URL to its web UI")
			}
			if len(args) == 0 {
				fmt.Println(ui.Home())
				return nil
			}
			d, err := c.Engine.Find(ctx, args[0])
			if err != nil {
				return err
			}
			fmt.Println(ui.Link(d.ID))
			return nil
		}),
	}
}
