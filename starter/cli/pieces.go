package cli

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/source"
)

// piecesAtOnce are stored side by side, so that one is read while another is synced.
const piecesAtOnce = 4

// submitPieces stores files as pieces, and submits what they make.
func (r *run) submitPieces(ctx context.Context, paths []string, documents chan<- submitted) {
	if r.flow.Read.Format != xml.Name {
		documents <- submitted{err: fmt.Errorf("--fragments is for XML, and flow %s reads %s", r.flow.Name, r.flow.Read.Format)}
		return
	}
	if err := fragments.CheckNames(paths); err != nil {
		documents <- submitted{err: err}
		return
	}
	collector := collect.NewCollector(r.sourceOptions(), nil)
	staged := make([]collect.Arrival, len(paths))
	staging, stagingCtx := errgroup.WithContext(ctx)
	staging.SetLimit(piecesAtOnce)
	for i, path := range paths {
		staging.Go(func() error {
			in, err := openInput(stagingCtx, path)
			if err != nil {
				return err
			}
			defer func() { _ = in.Close() }()
			err = stagingCtx.Err()
			if err == nil {
				staged[i], err = collector.Stage(stagingCtx, in.name, in)
			}
			return err
		})
	}
	err := staging.Wait()
	if err == nil {
		err = collector.Join(ctx, staged, func(t source.Taken) { documents <- submittedOf(t) })
	} else {
		err = errors.Join(err, collector.Discard(ctx, staged))
	}
	if err != nil {
		documents <- submitted{err: err}
	}
}

// find looks for a document, and then for a set of pieces or the document that one became.
func (c *console) find(ctx context.Context, text string) (*document.Document, *collect.Set, error) {
	d, unknown := c.Engine.Find(ctx, text)
	if !errors.Is(unknown, document.ErrUnknown) {
		return d, nil, unknown
	}
	set, became, err := collect.Find(ctx, c.Engine.Store, text)
	switch {
	case set != nil || err != nil:
		return nil, set, err
	case became == "":
		return nil, nil, unknown
	}
	c.say("The pieces of %s became %s.", text, became)
	d, err = c.Engine.Document(ctx, became)
	return d, nil, err
}

func (c *console) printSet(_ context.Context, set *collect.Set) error {
	return c.print(set.Acknowledgement())
}

func (c *console) cancelSet(ctx context.Context, set *collect.Set) (err error) {
	if set.Cancelled == nil {
		err = c.Decide(ctx, set, func(collector *collect.Collector) (err error) {
			set, err = collector.Cancel(ctx, set.ID)
			return err
		})
	}
	if err == nil {
		err = c.printSet(ctx, set)
		c.exit = nil // cancelled is what was asked for
	}
	return err
}
