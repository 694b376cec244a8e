package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/step/replay"
)

type decide struct {
	*console
	decision replay.Decision
	notSent  bool
}

func decideCommand(c *console) *cobra.Command {
	d := &decide{console: c}
	cmd := &cobra.Command{
		Use:   "decide DOC [--sent | --not-sent]",
		Short: "List the messages that are in doubt, or say whether the receiver has them",
		Long: "List the messages that are in doubt, or say whether the receiver has them.\n" +
			"With --sent they count as sent. With --not-sent they are sent now, with the same bytes and idempotency key.",
		Example: "  starter decide batch-3fa9c1d2e07b\n  starter decide batch-3fa9c1d2e07b --sent --key 000569635\n" +
			"  starter decide batch-3fa9c1d2e07b --not-sent",
		Args: exactly("DOC"),
		RunE: c.withDocument(d.run),
	}
	flags := cmd.Flags()
	flags.BoolVar(&d.decision.Sent, "sent", false, "the receiver has them")
	flags.BoolVar(&d.notSent, "not-sent", false, "the receiver does not have them")
	flags.StringVar(&d.decision.Target, "target", "", "only the messages for the target with this `name`")
	flags.StringArrayVar(&d.decision.Keys, "key", nil, "only the transactions with this business `key`; may be repeated")
	flags.Int64SliceVar(&d.decision.Numbers, "number", nil, "only the transactions or batches with these `numbers`")
	flags.IntVar(&d.decision.Part, "part", 0, "only the part with this `number`")
	cmd.MarkFlagsMutuallyExclusive("sent", "not-sent")
	return c.jsonFlag(cmd)
}

func (d *decide) run(ctx context.Context, doc *document.Document) error {
	if !d.decision.Sent && !d.notSent {
		return d.list(ctx, doc)
	}
	settled, err := d.SettleDoubts(ctx, doc, d.decision)
	if err != nil {
		return err
	}
	if settled == 0 {
		return errors.New("no such message is in doubt; starter decide " + doc.ID + " lists those that are")
	}
	d.say("Messages that are no longer in doubt: %d.", settled)
	return d.finish(ctx, doc)
}

func (d *decide) list(ctx context.Context, doc *document.Document) error {
	encoder := json.NewEncoder(os.Stdout)
	found := 0
	narrowing := "--key KEY"
	err := d.Engine.Replay.EachDoubt(ctx, doc, d.decision, func(doubt replay.Doubt) {
		found++
		if doubt.Key == "" {
			narrowing = "--target NAME --number NUMBER"
		}
		if d.json {
			_ = encoder.Encode(doubt)
		} else {
			fmt.Println(ack.Plain(describeDoubt(doubt)))
		}
	})
	if err != nil {
		return err
	}
	if found == 0 {
		d.say("No message of %s is in doubt.", doc.ID)
		return nil
	}
	d.say("Ask the receiver. For those that it has: starter decide %s --sent %s. Then for the rest: starter decide %[1]s --not-sent", doc.ID, narrowing)
	return nil
}

func describeDoubt(doubt replay.Doubt) string {
	what := fmt.Sprintf("transaction %d", doubt.Number)
	if doubt.Batch {
		what = fmt.Sprintf("batch %d, with transactions from %d to %d", doubt.Number, doubt.First, doubt.Last)
	}
	if doubt.Part != 0 {
		what += fmt.Sprintf(", part %d", doubt.Part)
	}
	if doubt.Key != "" {
		what += ", key " + doubt.Key
	}
	return fmt.Sprintf("%s, for %s: %s", what, doubt.Target, doubt.Why)
}
