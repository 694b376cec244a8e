package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/source"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/service"
)

// documentsAhead is how many documents are submitted beyond the one that is being waited for.
const documentsAhead = 16

type run struct {
	*console
	again, detach bool
	fragments     bool
	fanout        string
	folder        folderFlag
	corrects      string

	flow  *flows.Flow
	queue string
}

func runCommand(c *console) *cobra.Command {
	r := &run{console: c}
	cmd := &cobra.Command{
		Use:   "run FLOW [FILE...]",
		Short: "Submit documents, show their progress, and print their acknowledgements",
		Long: "Submit documents, show their progress, and print their acknowledgements. A FILE of - is standard input.\n" +
			"Without files, poll the flow's source once.\n" +
			"A document that the flow has had before, under any name, is resumed if it is unfinished, and is not sent again.",
		Example: "  starter run flow.yaml batch.xml\n  starter run flow.yaml inbox/*.xml.gz --json",
		Args:    atLeast("FLOW"),
		RunE:    r.with(r.run),
	}
	cmd.Flags().BoolVar(&r.again, "again", false, "send a known document anew")
	cmd.Flags().StringVar(&r.corrects, "corrects", "", "the files correct invalid transactions of the document `DOC`, or the one named DOC-NUMBER")
	cmd.Flags().BoolVar(&r.detach, "detach", false, "store the documents, leave the work to a worker, and return")
	cmd.Flags().BoolVar(&r.fragments, "fragments", false, "the files are the pieces of one document, in any order")
	cmd.Flags().StringVar(&r.fanout, "fanout", "", "the `way` to give transactions their child workflows: each, packed or auto (default: the flow's)")
	r.folder.addTo(cmd)
	return r.jsonFlag(cmd)
}

// submitted is a document that is stored and started, or why a file is not.
type submitted struct {
	document *document.Document
	held     *ack.Acknowledgement
	name     string
	fresh    bool
	err      error
}

func (r *run) run(ctx context.Context, args []string) (err error) {
	if !slices.Contains([]string{"", flow.FanoutAuto, flow.FanoutEach, flow.FanoutPacked}, r.fanout) {
		return command.UsageError("--fanout is each, packed or auto")
	}
	if r.fragments && len(args) == 1 {
		return command.UsageError("--fragments needs the files that are the pieces")
	}
	if r.corrects != "" && (r.fragments || len(args) == 1) {
		return command.UsageError("--corrects needs the corrected files, and does not go with --fragments")
	}
	paths := args[1:]
	use := flows.ToRun
	if len(paths) == 0 {
		use = flows.ToServe
	}
	if err := r.open(args[0], use); err != nil {
		return err
	}
	if r.corrects != "" {
		r.corrects, err = r.Engine.Corrections.Resolve(ctx, r.flow, r.folder.name, r.corrects)
		if err != nil {
			return err
		}
	}
	if err := r.checkFolder(paths); err != nil {
		return err
	}
	var poller *source.Poller
	if len(paths) == 0 {
		poller, err = r.poller()
		if err != nil {
			return err
		}
		defer func() { _ = poller.Close() }()
	}
	// The server boots while the first document is stored.
	go func() { _ = r.connect(ctx) }()
	defer r.CleanInPassing(ctx)()
	return r.submitAndReport(ctx, poller, paths)
}

// submitAndReport submits the files, or what the poller finds, ahead of the document that it waits for.
func (r *run) submitAndReport(ctx context.Context, poller *source.Poller, paths []string) error {
	ctx, stop := context.WithCancel(ctx)
	documents := make(chan submitted, documentsAhead)
	defer func() {
		// Wait for the goroutine below, which may be blocked in handing over a document.
		stop()
		for range documents {
		}
	}()
	go func() {
		defer close(documents)
		if poller != nil {
			r.poll(ctx, poller, documents)
		}
		if r.fragments {
			r.submitPieces(ctx, paths, documents)
			return
		}
		for _, path := range paths {
			if ctx.Err() == nil {
				documents <- r.submitFile(ctx, path)
			}
		}
	}()
	for s := range documents {
		if err := r.report(ctx, s); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// open reads the flow, and picks the task queue: the workers' if the command detaches, and otherwise its own.
func (r *run) open(path string, use flows.Use) (err error) {
	if r.detach {
		r.flow, err = r.Engine.Flows.Open(path, flows.ToHandOver)
		if err == nil {
			r.queue = service.FlowQueue(r.flow)
		}
		return err
	}
	r.flow, err = r.Engine.Flows.Open(path, use)
	if err == nil {
		r.queue, err = r.OwnQueue()
	}
	return err
}

// connect connects to Temporal. Unless the command detaches, it also starts a worker for its own queue.
func (r *run) connect(ctx context.Context) error {
	if r.detach {
		_, err := r.Cluster(ctx)
		return err
	}
	return r.Serve(ctx, r.queue)
}

func (r *run) submitFile(ctx context.Context, path string) submitted {
	in, err := openInput(ctx, path)
	if err != nil {
		return submitted{err: err}
	}
	defer func() { _ = in.Close() }()
	stop := r.show(in.progress)
	s := submitted{name: in.name}
	s.document, s.fresh, s.err = r.Engine.Intake.Submit(ctx, intake.Submission{
		Flow: r.flow, Name: in.name, Content: in, Queue: r.queue, Fanout: r.fanout, Again: r.again, HeadStart: !r.detach,
		Corrects: r.corrects, Folder: r.folder.name,
	})
	stop()
	if s.err == nil {
		s.err = r.start(ctx, s)
	}
	return s
}

func (r *run) start(ctx context.Context, s submitted) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	if !s.fresh && r.corrects != "" {
		if err := r.Declare(ctx, s.document, r.corrects); err != nil {
			return err
		}
	}
	if s.fresh || !r.detach {
		return r.Launch(ctx, s.document, s.fresh)
	}
	return r.Resume(ctx, s.document)
}

// report waits for one document. A file that could not be submitted does not stop the others.
func (r *run) report(ctx context.Context, s submitted) (err error) {
	switch {
	case s.err != nil && ctx.Err() != nil:
		return errors.New("interrupted, and nothing is lost. To go on, run the same command again")
	case s.err != nil:
		r.say("starter: %v", s.err)
		r.fail(command.Failure)
		return nil
	case s.held != nil:
		return r.print(s.held)
	}
	d := s.document
	open, err := d.IsOpen(ctx)
	if err != nil {
		return err
	}
	if !s.fresh && open {
		r.say("%s is the same document as %s, which is unfinished and is resumed.", s.name, d.ID)
	} else if !s.fresh {
		r.say("%s is a duplicate of %s, which came as %s, and is not sent again. --again sends it anew.", s.name, d.ID, d.Name)
	}
	var a *ack.Acknowledgement
	if r.detach {
		a, err = inspect.Acknowledgement(ctx, d)
	} else {
		a, err = r.await(ctx, d)
	}
	if err != nil {
		return err
	}
	a.Duplicate = !s.fresh && !open
	if r.detach && a.Status == ack.Running {
		// If this command hosts the embedded server, no worker is running, since that would be the host.
		c, err := r.Cluster(ctx)
		if err == nil && c.Hosting() {
			defer r.sayNoWorker(d)
		}
	}
	err = r.print(a)
	if !r.detach && !a.Duplicate {
		r.sayWhereFilesWent(a)
	}
	return err
}

// sayWhereFilesWent names the folder of each target that has been sent files, and that of the rejects.
func (r *run) sayWhereFilesWent(a *ack.Acknowledgement) {
	for _, t := range r.flow.Targets {
		if connector.TraitsOf(&t.Outlet).KeepsFiles && a.Targets[t.Key].Sent > 0 {
			r.say("Target %s wrote its files to %s", t.Key, connector.DescribeFolder(&t.Outlet))
		}
	}
	if connector.TraitsOf(r.flow.Rejects).KeepsFiles && a.Invalid > 0 && a.Status == ack.Partial {
		r.say("The invalid transactions go to %s", connector.DescribeFolder(r.flow.Rejects))
	}
}
