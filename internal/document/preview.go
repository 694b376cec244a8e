package document

import (
	"context"
	"errors"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// Rehearse does all that a run does short of sending, and returns the counts, the problems and each target's first
// messages. A held document is mapped all the same. The document must be in a store of its own.
func (d *Document) Rehearse(ctx context.Context, messages int) (*ack.Acknowledgement, error) {
	var holds []string
	for _, step := range []func() error{
		func() error { return d.Split(ctx, nil) },
		func() error { return d.Compare(ctx, func(int64) {}) },
		func() error { return d.Screen(ctx) },
	} {
		if err := d.pastHolds(ctx, step, &holds); err != nil {
			return nil, err
		}
	}
	if err := d.PublishAll(ctx); err != nil {
		return nil, err
	}
	if _, err := d.Leave(ctx, ledger.Listing{First: ledger.Whole}, ""); err != nil {
		return nil, err
	}
	if _, err := d.Survey(ctx); err != nil {
		return nil, err
	}
	s, err := d.Stand(ctx)
	if err != nil {
		return nil, err
	}
	s.Mismatches = nil
	s.Doubts = nil // the reason has them
	draft, err := d.draftAcknowledgement(ctx, s)
	if err != nil {
		return nil, err
	}
	a := &draft.Acknowledgement
	switch a.DryRun = true; {
	case s.Refused:
		return a, nil
	case len(holds) > 0:
		a.Status = ack.Held
		a.Reason = strings.Join(holds, "; ")
	case a.Invalid > 0:
		a.Status = ack.Partial
	default:
		a.Status = ack.Complete
	}
	for target := 0; target < len(s.Plan.Targets) && err == nil; target++ {
		err = d.preview(ctx, s, ledger.Output{Kind: ledger.Target, Target: target}, messages, a)
	}
	return a, err
}

// pastHolds repeats a step until it holds the document no more, and notes why it did.
func (d *Document) pastHolds(ctx context.Context, step func() error, holds *[]string) error {
	for {
		if err := step(); err != nil {
			return err
		}
		s, err := d.Stand(ctx)
		if err != nil || s.Status() != ack.Held {
			return err
		}
		reason, err := d.reason(ctx, s)
		if err == nil && (s.awaitsListing() || s.Faulted()) {
			return errors.New(reason)
		}
		if err := errors.Join(err, d.Release(ctx)); err != nil {
			return err
		}
		*holds = append(*holds, reason)
	}
}

func (d *Document) preview(ctx context.Context, s *Standing, lane ledger.Output, count int, a *ack.Acknowledgement) error {
	f, err := d.flowAt(ctx, 1)
	if err != nil {
		return err
	}
	outlet := f.outlet(lane)
	c := d.composer(ctx, f, lane)
	defer c.pieces.close()
	show := func(unit *ledger.Unit) error {
		for m := range unit.Messages(lane) {
			count--
			if count < 0 {
				return errEnough
			}
			message, err := c.compose(unit, m)
			if err != nil {
				return err
			}
			shown := ack.Message{Target: s.Plan.Title(lane)}
			shown.Body, shown.Cut = c.beginning()
			if connector.TraitsOf(outlet).KeepsFiles {
				shown.Name = message.Names[0]
			}
			a.Messages = append(a.Messages, shown)
		}
		return nil
	}
	if s.Plan.Batched(lane) {
		err = show(s.fold.Whole)
	} else {
		err = d.eachUnit(ctx, s, func(t ledger.Tally) bool { return t.Outputs[lane].Open > 0 }, show)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
