package cli

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/source"
)

type release struct {
	*console
	order []string
	force bool
}

func releaseCommand(c *console) *cobra.Command {
	r := &release{console: c}
	cmd := &cobra.Command{
		Use:     "release DOC [--order PIECE,PIECE,...]",
		Short:   "Let a held document go on, and print its acknowledgement",
		Example: "  starter release payments-8c21f0a7d354\n  starter release fragments-pieces-k3v7q2m4x6ab --order xab,xaa,xac",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(r.order) > 0 && len(args) > 1 {
				// The names were given with spaces in place of commas.
				r.order = append(r.order, args[1:]...)
				args = args[:1]
			}
			return exactly("DOC")(cmd, args)
		},
		RunE: r.withDocumentOrSet(r.document, r.set),
	}
	cmd.Flags().StringSliceVar(&r.order, "order", nil, "join held `pieces` in this order")
	cmd.Flags().BoolVar(&r.force, "force", false, "take an order that leaves pieces out although it then fails a check")
	return r.jsonFlag(cmd)
}

func (r *release) document(ctx context.Context, d *document.Document) error {
	if r.order != nil {
		return command.UsageError("--order is for held pieces, and " + d.ID + " is a document already")
	}
	if err := r.Release(ctx, d); err != nil {
		return err
	}
	return r.finish(ctx, d)
}

func (r *release) set(ctx context.Context, set *collect.Set) error {
	if r.order == nil {
		return command.UsageError(set.ID + " is a set of pieces, so it needs --order PIECE,PIECE,...; starter status " + set.ID + " lists them")
	}
	var taken []source.Taken
	err := r.Decide(ctx, set, func(collector *collect.Collector) error {
		return collector.Release(ctx, set.ID, r.order, r.force, func(t source.Taken) { taken = append(taken, t) })
	})
	if err != nil {
		return err
	}
	for _, t := range taken {
		if t.Held != nil {
			err = r.print(t.Held)
		} else {
			err = r.finish(ctx, t.Document)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
