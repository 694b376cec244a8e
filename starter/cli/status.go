package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/temporal/cluster"
)

func statusCommand(c *console) *cobra.Command {
	var page bool
	cmd := c.jsonFlag(&cobra.Command{
		Use:     "status DOC",
		Short:   "Print a document's acknowledgement, with live counts while it is running",
		Example: "  starter status batch-3fa9c1d2e07b --json\n  starter status batch-3fa9c1d2e07b --html > report.html",
		Args:    exactly("DOC"),
		RunE: c.withDocumentOrSet(func(ctx context.Context, d *document.Document) error {
			a, err := inspect.Acknowledgement(ctx, d)
			if err != nil {
				return err
			}
			resends, err := inspect.ResendNotes(ctx, d)
			if err != nil {
				return err
			}
			a.Notes = append(a.Notes, resends...)
			ui := cluster.FindUI(c.DataDir)
			switch {
			case ui.Down && a.Status == ack.Running:
				defer c.sayNoWorker(d)
			case ui.Down:
				defer c.say("The web UI is not running. %s", howToSee(d.ID))
			case ui.URL != "":
				c.say("Watch %s at %s", d.ID, ui.Link(d.ID))
			}
			state, err := d.State(ctx)
			if err == nil && state.Purged {
				c.say("%s is purged: its payloads are gone, and its record stays.", d.ID)
			}
			if page {
				c.fail(command.ForStatus(a.Status))
				return c.Engine.Inspect.Write(ctx, d, os.Stdout, a, ack.HTML)
			}
			return c.print(a)
		}, func(ctx context.Context, set *collect.Set) error {
			if page {
				return command.UsageError(set.ID + " is a set of pieces and no document yet, so it has no page; leave --html out")
			}
			return c.printSet(ctx, set)
		}),
	})
	cmd.Flags().BoolVar(&page, "html", false, "print one self-contained web page")
	cmd.MarkFlagsMutuallyExclusive("html", "json")
	return cmd
}
