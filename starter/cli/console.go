package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/service"
)

// console is one command's use of the service and the terminal.
type console struct {
	*service.Service
	*terminal
	mappers map[string]service.Mapper
	json    bool
	// exit is the worst status among the documents shown.
	exit error
	// watched is the last link that the command has printed to a document that it waits for.
	watched atomic.Pointer[watchLink]
}

func (c *console) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object per document")
	return cmd
}

func (c *console) logger() *slog.Logger {
	c.terminal = &terminal{}
	return service.NewLogger(plainHandler{c.terminal, service.LogLevel(slog.LevelWarn)})
}

// with opens the service around a command.
func (c *console) with(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		c.Service, err = service.Open(cmd.Context(), service.Options{Mappers: c.mappers, Logger: c.logger()})
		if err != nil {
			return err
		}
		err = do(cmd.Context(), args)
		c.sayIfLinkEnds()
		_ = c.Close() // An error in closing a connection changes nothing that was recorded.
		if err != nil {
			return err
		}
		return c.exit
	}
}

// withDocument opens the service and the document that the command's argument names.
func (c *console) withDocument(do func(context.Context, *document.Document) error) func(*cobra.Command, []string) error {
	return c.withDocumentOrSet(do, func(_ context.Context, set *collect.Set) error { return notYetADocument(set) })
}

func notYetADocument(set *collect.Set) error {
	return fmt.Errorf("%s is a set of pieces and no document yet; starter status %[1]s says what can be done", set.ID)
}

// withDocumentOrSet is withDocument for a command that also knows what to do with a set of pieces.
func (c *console) withDocumentOrSet(
	do func(context.Context, *document.Document) error, doSet func(context.Context, *collect.Set) error,
) func(*cobra.Command, []string) error {
	return c.with(func(ctx context.Context, args []string) error {
		d, set, err := c.find(ctx, args[0])
		if set != nil {
			return doSet(ctx, set)
		}
		if err != nil {
			return err
		}
		return do(ctx, d)
	})
}

// print shows an acknowledgement on stdout, and what to do about it on stderr.
func (c *console) print(a *ack.Acknowledgement) (err error) {
	if c.json {
		err = a.Write(os.Stdout, "json")
	} else {
		err = a.WriteBrief(os.Stdout)
	}
	if a.Status == ack.Refused && (c.json || !isTerminal(os.Stdout)) {
		c.say("%s is refused: %s", a.Name, a.Reason)
	}
	advice := a.Advice()
	if advice != "" {
		c.say("%s", advice)
	}
	c.fail(command.ForStatus(a.Status))
	return err
}

// fail notes an exit status, unless a worse one is noted already.
func (c *console) fail(exit error) {
	if exit != nil && !errors.Is(c.exit, command.Failure) {
		c.exit = exit
	}
}

// await shows a document's progress until it is settled.
func (c *console) await(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	open, err := d.IsOpen(ctx)
	if err == nil && open {
		cluster, err := c.Cluster(ctx)
		if err != nil {
			return nil, err
		}
		c.sayWhereToWatch(cluster, d)
		state, err := d.State(ctx)
		if err == nil && state.Paused && !state.Ended() {
			c.say("%s is paused. To go on: starter resume %s", d.ID, d.ID)
		}
		stopShowing := c.follow(ctx, d)
		defer stopShowing()
	}
	a, err := c.Wait(ctx, d)
	if err == nil {
		if err := c.AwaitOriginals(ctx, d); err != nil {
			c.say("%v", err)
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted, and nothing is lost. To go on with %s: starter resume %s, or start a worker", d.Name, d.ID)
	}
	return a, err
}

func (c *console) sayNoWorker(d *document.Document) {
	c.say("No worker is running. To go on: starter resume %s, or start a worker", d.ID)
}

// finish waits for a document and prints its acknowledgement.
func (c *console) finish(ctx context.Context, d *document.Document) error {
	a, err := c.await(ctx, d)
	if err != nil {
		return err
	}
	return c.print(a)
}
