package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/temporal/cluster"
)

func envCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the export lines with which the temporal CLI reaches this data folder's server",
		Example: "  eval \"$(starter env)\"\n  temporal workflow list",
		Args:    atMost(0),
		RunE: c.with(func(context.Context, []string) error {
			variables, err := cluster.Environment(c.DataDir)
			if err != nil {
				return err
			}
			if len(variables) == 0 {
				c.say("Your Temporal settings name a cluster, and the temporal CLI reads the same settings.")
			}
			for _, variable := range variables {
				name, value, _ := strings.Cut(variable, "=")
				fmt.Printf("export %s=%s\n", name, shellWord(value))
			}
			return nil
		}),
	}
}
