package document

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
)

// Screen maps everything before anything is sent, and holds the document if more is invalid than the flow allows.
func (d *Document) Screen(ctx context.Context) error {
	f, err := d.flowAt(ctx, 1)
	if err != nil || f.Read.Expect.MaxInvalid == nil {
		return err
	}
	if err := d.PublishAll(ctx); err != nil {
		return err
	}
	s, err := d.Stand(ctx)
	if limit := f.Read.Expect.MaxInvalid; err == nil && limit.Exceeded(s.Invalid, s.Actual) {
		_, err = d.Hold(ctx, HoldInvalid, fmt.Sprintf("%d of %d transactions are invalid, and max_invalid is %s", s.Invalid, s.Actual, limit))
	}
	return err
}

// PublishAll maps and publishes every unit in this process.
func (d *Document) PublishAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * cap(d.engine.cores))
	err := d.EachUnit(ctx, func(unit pipeline.Unit) error {
		group.Go(func() error { return d.Publish(ctx, unit, "") })
		return ctx.Err()
	})
	if first := group.Wait(); first != nil {
		return first
	}
	return err
}
