package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/step/intake"
)

type try struct {
	*console
	messages int
	folder   folderFlag
}

func tryCommand(c *console) *cobra.Command {
	t := &try{console: c}
	cmd := &cobra.Command{
		Use:     "try FLOW FILE",
		Short:   "Dry run: counts, problems and the first messages, with no server and no sends",
		Example: "  starter try flow.yaml batch.xml --messages 10",
		Args:    exactly("FLOW", "FILE"),
		RunE:    func(cmd *cobra.Command, args []string) error { return t.run(cmd.Context(), args[0], args[1]) },
	}
	cmd.Flags().IntVar(&t.messages, "messages", 2, "how many messages to show for each target")
	t.folder.addTo(cmd)
	return t.jsonFlag(cmd)
}

func (t *try) run(ctx context.Context, flowPath, path string) error {
	if err := t.dryRun(ctx, flowPath, path, t.print); err != nil {
		return err
	}
	return t.exit
}

// dryRun takes the steps of a real run in a temporary store, and passes the result to use. Then it removes the store.
func (t *try) dryRun(ctx context.Context, flowPath, path string, use func(*ack.Acknowledgement) error) error {
	e, remove, err := engine.NewScratch(engine.Options{Environment: os.LookupEnv, Mappers: t.mappers, Logger: t.logger()})
	if err != nil {
		return err
	}
	defer remove()
	f, err := e.Flows.Open(flowPath, flows.ToTry)
	if err != nil {
		return err
	}
	in, err := openInput(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	stop := t.show(in.progress)
	d, _, err := e.Intake.Submit(ctx, intake.Submission{Flow: f, Name: in.name, Folder: t.folder.name, Content: in, Fanout: flow.FanoutPacked, HeadStart: true})
	stop()
	if err != nil {
		return err
	}
	stop = t.follow(ctx, d)
	a, err := e.DryRun.Run(ctx, d, t.messages)
	stop()
	if err != nil {
		return err
	}
	return use(a)
}
