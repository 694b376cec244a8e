package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/source"
)

func leaveCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "leave NAME",
		Short: "Take a flow that is no longer in use off the inbox that it shared",
		Long: "Take a flow that is no longer in use off the inbox that it shared. NAME is the flow's name.\n" +
			"Its files then go to another flow that they fit, or are refused. Stop its workers first, or it joins again.",
		Example: "  starter leave orders",
		Args:    exactly("NAME"),
		RunE: c.with(func(ctx context.Context, args []string) error {
			left, err := source.Leave(ctx, c.Engine.Store, args[0])
			if err != nil {
				return err
			}
			if !left {
				return fmt.Errorf("no flow named %q takes files from an inbox; give the name that the flow has in its file", args[0])
			}
			c.say("Flow %s has left its inbox.", args[0])
			return nil
		}),
	}
}
