package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/resend"
)

type resender struct {
	*console
	request resend.Request
}

func resendCommand(c *console) *cobra.Command {
	r := &resender{console: c}
	cmd := &cobra.Command{
		Use:   "resend DOC --key KEY",
		Short: "Deliver a transaction that was sent once more, for a receiver that has lost it",
		Long: "Deliver a transaction that was sent once more, with the same bytes and a new idempotency key.\n" +
			"starter trace shows each resend, and the document's counts stay as they are.\n" +
			"After a failure or a crash, the same command finishes the resend and begins no other.",
		Example: "  starter resend batch-3fa9c1d2e07b --key 000569635\n  starter resend batch-3fa9c1d2e07b --key 000569635 --target bank --batch",
		Args:    cobra.MatchAll(exactly("DOC"), r.checkFlags),
		RunE:    c.withDocument(r.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&r.request.Key, "key", "", "the business `key` of the transactions")
	flags.StringVar(&r.request.Target, "target", "", "only to the target with this `name` (default: all that were sent it)")
	flags.Int64SliceVar(&r.request.Numbers, "number", nil, "only the transactions with these `numbers`, where several have the key")
	flags.IntVar(&r.request.Part, "part", 0, "only the part with this `number`")
	flags.BoolVar(&r.request.Batch, "batch", false, "if the transaction went in a batch, send that whole batch again")
	flags.BoolVar(&c.json, "json", false, "print one JSON object per message")
	_ = cmd.MarkFlagRequired("key") // This fails only for a flag that does not exist.
	return cmd
}

// checkFlags keeps a flag that is meant to narrow the resend from being taken as not given.
func (r *resender) checkFlags(cmd *cobra.Command, _ []string) error {
	switch {
	case cmd.Flags().Changed("target") && r.request.Target == "":
		return errors.New("--target is empty")
	case cmd.Flags().Changed("part") && r.request.Part < 1:
		return errors.New("--part is at least 1")
	default:
		return nil
	}
}

func (r *resender) run(ctx context.Context, d *document.Document) error {
	r.request.Say = r.say
	results, sendErr := r.Engine.Resend.Resend(ctx, d, r.request)
	advice := ""
	for _, result := range results {
		if err := r.write(result); err != nil {
			return err
		}
		switch {
		case result.Outcome == ledger.Sent.String():
			continue
		case !result.InDoubt:
			advice = "The first delivery stands. To try again what this resend has not delivered, run the same command again."
		case advice == "":
			advice = "Ask the receiver about what is in doubt. Running the same command again makes a further resend."
		}
		r.fail(command.Incomplete)
	}
	if advice != "" {
		r.say("%s", advice)
	}
	return sendErr
}

func (r *resender) write(result resend.Result) error {
	if r.json {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	what := fmt.Sprintf("transaction %d", result.Number)
	if result.Batch != 0 {
		what = fmt.Sprintf("batch %d", result.Batch)
	}
	if result.Part != 0 {
		what += fmt.Sprintf(", part %d", result.Part)
	}
	outcome := result.Outcome
	if result.InDoubt {
		outcome = "in doubt"
	}
	if result.Reply != "" {
		outcome += ": " + result.Reply
	}
	_, err := fmt.Println(ack.Plain(fmt.Sprintf("Resend %d of %s, to %s: %s", result.Resend, what, result.Target, outcome)))
	return err
}
