package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command/backup"
)

func backupCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backup DIR",
		Short:   "Copy the store to a new folder, while work goes on",
		Example: "  starter backup /backups/tranche-2027-01-02",
		Args:    exactly("DIR"),
		RunE: c.with(func(ctx context.Context, args []string) error {
			report, err := c.Backup(ctx, args[0])
			if err != nil {
				return err
			}
			return c.printCopy(report)
		}),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print what was copied as a JSON object")
	return cmd
}

func (c *console) printCopy(report backup.Report) error {
	for _, damage := range report.Damaged {
		c.say("Copied as it is: %s", damage)
	}
	if c.json {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	_, err := fmt.Printf("Documents copied: %d. Unfinished, and so held in the copy: %d. Size: %.1f MB.\n",
		report.Documents, len(report.Held), float64(report.Bytes)/1e6)
	return err
}
