package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/service"
)

type replayer struct {
	*console
	all           bool
	filter        filter
	flowPath, key string

	options service.ReplayOptions
}

func replayCommand(c *console) *cobra.Command {
	r := &replayer{console: c}
	cmd := &cobra.Command{
		Use:   "replay [DOC...]",
		Short: "Redo the invalid and failed transactions of one document, of several, or of all",
		Long: "Redo invalid and failed transactions. Nothing that was sent is sent again. Reset in the web UI does the same.\n" +
			"For one document it prints the new acknowledgement, and for more a line for each.\n" +
			"--all takes the partial documents, unless --status names others. With --flow it takes only those of that flow.",
		Example: "  starter replay batch-3fa9c1d2e07b\n  starter replay batch-3fa9c1d2e07b --flow corrected.yaml --key 000569635\n" +
			"  starter replay --all --name payments --since 24h\n  starter replay --all --flow corrected.yaml --status partial,held",
		Args: r.checkArguments,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("key") {
			r.options.Key = &r.key
		}
		if len(args) == 1 {
			return c.withDocument(r.replayOne)(cmd, args)
		}
		return c.with(r.replayMany)(cmd, args)
	}
	cmd.Flags().StringVar(&r.flowPath, "flow", "", "a corrected flow `file`, for what was never sent or was refused")
	cmd.Flags().StringVar(&r.key, "key", "", "only the transactions with this business `key`")
	cmd.Flags().BoolVar(&r.all, "all", false, "all partial documents, or those that --name, --status, --since and --until choose")
	cmd.Flags().BoolVar(&r.options.Unrelated, "unrelated", false, "with --flow: later documents that look like corrections of its rejects are none")
	r.filter.addFlags(cmd, "name")
	return c.jsonFlag(cmd)
}

func (r *replayer) checkArguments(cmd *cobra.Command, args []string) error {
	given := cmd.Flags().Changed
	switch {
	case r.all && len(args) > 0:
		return errors.New("give either documents or --all")
	case !r.all && slices.ContainsFunc([]string{"name", "status", "since", "until"}, given):
		return errors.New("--name, --status, --since and --until need --all")
	case !r.all && len(args) == 0:
		return errors.New("DOC is missing; give documents, or --all")
	case given("key") && len(args) != 1:
		return errors.New("--key is for one document; starter trace KEY shows which have the key")
	case given("name") && r.filter.flow == "":
		return errors.New("--name is empty") // An unset variable in a script must not choose every flow.
	default:
		return r.filter.check()
	}
}

func (r *replayer) openFlow() (err error) {
	if r.flowPath == "" {
		return nil
	}
	r.options.Flow, err = r.Engine.Flows.Open(r.flowPath, flows.ToRun)
	if errors.Is(err, flows.ErrNoMapper) {
		r.options.Flow, err = r.Engine.Flows.Open(r.flowPath, flows.ToHandOver)
	}
	if err != nil {
		return err
	}
	name := r.options.Flow.Name
	if r.filter.flow != "" && r.filter.flow != name {
		return command.UsageError(fmt.Sprintf("--name is %s, but the flow in %s is named %s", r.filter.flow, r.flowPath, name))
	}
	r.filter.flow = name
	return nil
}

func (r *replayer) replayOne(ctx context.Context, d *document.Document) error {
	if err := r.openFlow(); err != nil {
		return err
	}
	d, err := r.Replay(ctx, d, r.options)
	if errors.Is(err, service.ErrNothingToReplay) {
		r.say("%s has nothing to replay.", d.ID)
	} else if err != nil {
		return err
	}
	return r.finish(ctx, d)
}
