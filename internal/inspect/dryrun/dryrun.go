// Package dryrun takes a document through the real steps in one process, short of sending, and shows what a run would do.
package dryrun

import (
	"context"
	"errors"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/gate"
	"example.com/tranche/internal/step/settle"
	"example.com/tranche/internal/step/split"
	"example.com/tranche/internal/step/stage"
)

// Runner has the steps of a dry run.
type Runner struct {
	Flows  *flows.Cache
	Split  *split.Step
	Gates  *gate.Step
	Stage  *stage.Step
	Settle *settle.Step
}

// Run returns the counts, the problems and each target's first messages. A held document is mapped all the same, so it
// must be in a store of its own.
func (r *Runner) Run(ctx context.Context, d *document.Document, messages int) (*ack.Acknowledgement, error) {
	holds, err := r.passGates(ctx, d)
	if err != nil {
		return nil, err
	}
	status, err := r.stageAll(ctx, d)
	if err != nil {
		return nil, err
	}
	// The reason has these, so the notes need not say that they were released.
	status.Mismatches = nil
	status.Doubts = nil
	draft, err := inspect.Draft(ctx, d, status)
	if err != nil {
		return nil, err
	}
	a := &draft.Acknowledgement
	a.DryRun = true
	switch {
	case status.Refused:
		return a, nil
	case len(holds) > 0:
		a.Status = ack.Held
		a.Reason = strings.Join(holds, "; ")
	case a.Invalid > 0:
		a.Status = ack.Partial
	default:
		a.Status = ack.Complete
	}
	for target := range status.Plan.Targets {
		shown, err := r.preview(ctx, d, status, ledger.Output{Kind: ledger.Target, Target: target}, messages)
		if err != nil {
			return nil, err
		}
		a.Messages = append(a.Messages, shown...)
	}
	return a, nil
}

// passGates splits the document and releases it from each hold. It returns the reasons of those.
func (r *Runner) passGates(ctx context.Context, d *document.Document) (holds []string, err error) {
	for _, step := range []func() error{
		func() error { return r.Split.Split(ctx, d, nil) },
		func() error { return r.Gates.CheckJob(ctx, d, func(string, int64) {}) },
		func() error { return r.Gates.CheckMaxInvalid(ctx, d) },
	} {
		reasons, err := pastHolds(ctx, d, step)
		if err != nil {
			return nil, err
		}
		holds = append(holds, reasons...)
	}
	return holds, nil
}

// pastHolds repeats a step until it holds the document no more.
func pastHolds(ctx context.Context, d *document.Document, step func() error) (reasons []string, err error) {
	for {
		if err := step(); err != nil {
			return nil, err
		}
		status, err := d.LoadStatus(ctx)
		if err != nil || status.Phase() != ack.Held {
			return reasons, err
		}
		reason, err := inspect.Reason(ctx, d, status)
		if err != nil {
			return nil, err
		}
		if status.Hold.Recurs() {
			return nil, errors.New(reason) // A release would only meet it again.
		}
		if err := d.Release(ctx); err != nil {
			return nil, err
		}
		reasons = append(reasons, reason)
	}
}

// stageAll maps everything and forms the batches.
func (r *Runner) stageAll(ctx context.Context, d *document.Document) (*document.Status, error) {
	if err := r.Stage.PublishAll(ctx, d); err != nil {
		return nil, err
	}
	if _, err := r.Stage.LeaveWhole(ctx, d, ""); err != nil {
		return nil, err
	}
	if _, err := r.Settle.CheckBarrier(ctx, d); err != nil {
		return nil, err
	}
	return d.LoadStatus(ctx)
}
