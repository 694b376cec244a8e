package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/service"
)

func replayCommand(c *console) *cobra.Command {
	var flowPath, key string
	cmd := &cobra.Command{
		Use:   "replay DOC",
		Short: "Reset the workflows that hold invalid or failed transactions, and print the new acknowledgement",
		Long: "Reset the workflows that hold invalid or failed transactions, and print the new acknowledgement.\n" +
			"Nothing that was sent is sent again. Reset in the web UI does the same.",
		Example: "  starter replay batch-3fa9c1d2e07b\n  starter replay batch-3fa9c1d2e07b --flow corrected.yaml --key 000569635",
		Args:    exactly("DOC"),
	}
	cmd.RunE = c.withDocument(func(ctx context.Context, d *document.Document) (err error) {
		var options service.ReplayOptions
		if cmd.Flags().Changed("key") {
			options.Key = &key
		}
		if flowPath != "" {
			options.Flow, err = c.Engine.Flows.Open(flowPath, flows.ToRun)
			if errors.Is(err, flows.ErrNoMapper) {
				options.Flow, err = c.Engine.Flows.Open(flowPath, flows.ToHandOver)
			}
			if err != nil {
				return err
			}
		}
		d, err = c.Replay(ctx, d, options)
		if errors.Is(err, service.ErrNothingToReplay) {
			c.say("%s has nothing to replay.", d.ID)
		} else if err != nil {
			return err
		}
		return c.finish(ctx, d)
	})
	cmd.Flags().StringVar(&flowPath, "flow", "", "a corrected flow `file`, for what was never sent or was refused")
	cmd.Flags().StringVar(&key, "key", "", "only the transactions with this business `key`")
	return c.jsonFlag(cmd)
}
