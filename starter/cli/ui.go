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
		Use:     "ui",
		Short:   "Print the link that logs you in to the web UI",
		Example: "  starter ui",
		Args:    atMost(0),
		RunE: c.with(func(context.Context, []string) error {
			ui := cluster.FindUI(c.DataDir)
			if ui.Down {
				return cluster.ErrDown
			}
			if ui.URL == "" {
				return errors.New("your Temporal settings name a cluster; set TRANCHE_UI_URL to its web UI")
			}
			fmt.Println(ui.Home())
			return nil
		}),
	}
}
