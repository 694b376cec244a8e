package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/step/retention"
)

func purgeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge [DOC]",
		Short: "Remove a document's payloads now, or those of all documents whose keep is over",
		Long: "Remove a document's payloads now, or those of all documents whose keep is over.\n" +
			"Its ledger and acknowledgement stay, so it is still a duplicate. What is running, partial or held is not purged.",
		Example: "  starter purge\n  starter purge batch-3fa9c1d2e07b",
		Args:    atMost(1),
		RunE: c.with(func(ctx context.Context, args []string) error {
			cleaned, err := c.purge(ctx, args)
			if err != nil && cleaned == (retention.Cleaned{}) {
				return err
			}
			if c.json {
				err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(cleaned))
			} else {
				fmt.Printf("Documents purged: %d. Interrupted submissions removed: %d. Freed: %.1f MB.\n", cleaned.Documents, cleaned.Orphans, float64(cleaned.Bytes)/1e6)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the counts as a JSON object")
	return cmd
}

func (c *console) purge(ctx context.Context, args []string) (cleaned retention.Cleaned, err error) {
	if len(args) == 0 {
		return c.CleanUp(ctx)
	}
	d, err := c.Engine.Find(ctx, args[0])
	if err != nil {
		return cleaned, err
	}
	cleaned.Bytes, err = c.Engine.Retention.Purge(ctx, d)
	if cleaned.Bytes > 0 {
		cleaned.Documents = 1
	}
	return cleaned, err
}
