package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/command/flowtest"
)

func testCommand(c *console) *cobra.Command {
	var update bool
	cmd := &cobra.Command{
		Use:   "test FLOW...",
		Short: "Run the samples in tests/ beside each flow, and compare the results with those recorded",
		Long: "Run each sample in tests/ beside the flow, and compare all messages, problems and counts with its recording in\n" +
			"tests/recorded/. A path of the flow that matches nothing in any sample is a failure too. Nothing is sent, no server\n" +
			"or network is used, and the flow's variables are not read from the environment.\n\n" +
			"Exit status: 0 all passed; 1 a test failed; 2 wrong usage, or a wrong flow or tests/setup.yaml.",
		Example: "  starter test --update flow.yaml\n  starter test flow.yaml\n  starter test flows/*/*.yaml",
		Args:    atLeast("FLOW"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return testFlows(cmd.Context(), paths, flowtest.Options{Update: update, Mappers: c.mappers, Logger: c.logger(), Report: os.Stdout})
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "record the present results, and remove the recordings that have no sample")
	return cmd
}

// testFlows tests each flow. One that fails or cannot be read does not stop the others.
func testFlows(ctx context.Context, paths []string, options flowtest.Options) (exit error) {
	var faults []error
	for _, path := range paths {
		passed, err := flowtest.Run(ctx, path, options)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			faults = append(faults, err)
		}
		if !passed {
			exit = command.Failure
		}
	}
	if faults != nil {
		return errors.Join(faults...)
	}
	return exit
}
