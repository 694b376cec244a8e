package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/temporal/cluster"
)

type trace struct {
	*console
	limit, shown int
}

func traceCommand(c *console) *cobra.Command {
	t := &trace{console: c}
	cmd := &cobra.Command{
		Use:   "trace KEY",
		Short: "Show what happened to the transactions with a business key, in all documents",
		Long: "Show what happened to the transactions with a business key, newest document first: the source line, the problems,\n" +
			"what was sent where and when, and each attempt. KEY may also be a transaction's name from an acknowledgement.\n" +
			"If nothing matches exactly, KEY is taken as the beginning of a key.",
		Example: "  starter trace 000569635\n  starter trace batch-3fa9c1d2e07b-146 --json",
		Args:    exactly("KEY"),
		RunE:    t.with(t.run),
	}
	cmd.Flags().IntVar(&t.limit, "limit", 50, "the most transactions to show")
	cmd.Flags().BoolVar(&t.json, "json", false, "print one JSON object per transaction")
	return cmd
}

func (t *trace) run(ctx context.Context, args []string) error {
	if t.limit < 1 {
		return command.UsageError("--limit is at least 1")
	}
	traced, err := t.Engine.Inspect.Trace(ctx, args[0], t.limit, t.write)
	switch {
	case err != nil:
		return err
	case traced.Total == 0:
		return fmt.Errorf("no transaction has the key %q, or one that begins with it. A document that was refused or is not yet split has none", args[0])
	case traced.ByBeginning && traced.Total > int64(t.shown):
		t.say("No key is exactly %q. These are %d of %d transactions whose key begins with it; give more of the key, or raise --limit.", args[0], t.shown, traced.Total)
	case traced.ByBeginning:
		t.say("No key is exactly %q, so it was taken as the beginning of one.", args[0])
	case traced.Total > int64(t.shown):
		t.say("These are %d of %d transactions with this key; --limit shows more.", t.shown, traced.Total)
	}
	if cluster.FindUI(t.DataDir).Down {
		t.say("The web UI is not running. To follow a link, start: worker")
	}
	return nil
}

func (t *trace) write(trace *ack.Trace) error {
	t.shown++
	if t.json {
		return json.NewEncoder(os.Stdout).Encode(trace)
	}
	if t.shown > 1 {
		fmt.Println()
	}
	return trace.Write(os.Stdout)
}
