package activities

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/activity"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/gate"
)

// Verdict says whether a document may go on.
type Verdict struct {
	Actual int64
	// Hold is the cause of a hold, as a code.
	Hold string `json:",omitempty"`
	// Reason explains the hold without values.
	Reason string `json:",omitempty"`
	// Ended means refused, cancelled or superseded.
	Ended bool `json:",omitempty"`
	// Compare says that the document has yet to pass the gate of its flow's job.
	Compare bool `json:",omitempty"`
	// Screen says that everything must be mapped before anything is sent.
	Screen bool `json:",omitempty"`
}

// ReleaseSignal makes a held Document workflow look at its hold again.
const ReleaseSignal = "release"

// Split reads the whole document once, from its last checkpoint, and checks its stated counts and totals.
func (a *Activities) Split(ctx context.Context, ref Ref) (Verdict, error) {
	return a.check(ctx, ref, func(d *document.Document) error {
		return a.Engine.Split.Split(ctx, d, func(bytes, transactions int64) {
			showProgress(ctx, map[string]int64{"bytes": bytes, "of": d.Size, "transactions": transactions})
		})
	})
}

// Compare takes the document through the gate of its flow's job. That of a reconcile flow reads the current records,
// and decides each transaction's change.
func (a *Activities) Compare(ctx context.Context, ref Ref) (Verdict, error) {
	return a.check(ctx, ref, func(d *document.Document) error {
		if err := a.wakeSuperseded(ctx, d); err != nil {
			return err
		}
		return a.Engine.Gates.CheckJob(ctx, d, func(name string, count int64) { showProgress(ctx, map[string]int64{name: count}) })
	})
}

// wakeSuperseded lets older documents that are held find out that they are superseded, and say so.
func (a *Activities) wakeSuperseded(ctx context.Context, d *document.Document) error {
	older, err := d.OpenSuperseded(ctx)
	if err != nil {
		return err
	}
	for id, status := range older {
		if !status.Held() {
			continue
		}
		if err := unlessGone(a.Client.SignalWorkflow(ctx, id, "", ReleaseSignal, nil)); err != nil {
			return fmt.Errorf("telling %s that it is superseded: %w", id, err)
		}
	}
	return nil
}

// Screen maps everything, and holds the document if more of it is invalid than max_invalid allows.
func (a *Activities) Screen(ctx context.Context, ref Ref) (Verdict, error) {
	return a.check(ctx, ref, func(d *document.Document) error { return a.Engine.Gates.CheckMaxInvalid(ctx, d) })
}

// check runs one round of the gates, and says what the workflow has to do next.
func (a *Activities) check(ctx context.Context, ref Ref, gates func(*document.Document) error) (Verdict, error) {
	d, _, err := a.enter(ctx, ref, ledger.Whole)
	if err != nil {
		return Verdict{}, err
	}
	if err := gates(d); err != nil {
		return Verdict{}, err
	}
	state, err := d.State(ctx)
	if err != nil {
		return Verdict{}, err
	}
	if state.Ended() {
		return Verdict{Ended: true}, nil
	}
	f, err := a.Engine.Flows.At(ctx, d, state.Flow)
	if err != nil {
		return Verdict{}, err
	}
	summary, err := d.Summary(ctx, state)
	if err != nil {
		return Verdict{}, err
	}
	verdict := Verdict{Actual: summary.Actual, Hold: state.Hold.String(), Compare: gate.NeedsJob(f, state), Screen: gate.NeedsMaxInvalid(f)}
	if state.Held() {
		verdict.Reason, err = inspect.HoldGist(ctx, d, state.Hold)
	}
	return verdict, err
}

// PlanInput asks for the units that begin with a transaction.
type PlanInput struct {
	Ref
	From  int64
	Limit int
}

// Plan returns the next units to start children for. It returns none once the document has ended. It waits while the
// document is paused, and while more children would only wait for a target.
func (a *Activities) Plan(ctx context.Context, in PlanInput) ([]Unit, error) {
	d, err := a.Engine.Document(ctx, in.Document)
	if err != nil {
		return nil, err
	}
	state, err := d.State(ctx)
	if err != nil || state.Ended() {
		return nil, err
	}
	if err := state.Halt(); err != nil {
		return nil, err
	}
	limit, err := a.Engine.Send.Admit(ctx, d, state, in.From, in.Limit)
	if err != nil {
		return nil, onRoute(Route{Title: "the transactions yet to start"}, err)
	}
	return a.Engine.Units.From(ctx, d, in.From, limit)
}

// HandOver ends the parent's round and wakes the settler.
func (a *Activities) HandOver(ctx context.Context, ref Ref) error {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return err
	}
	wake, err := a.Engine.Stage.LeaveWhole(ctx, d, runID(ctx))
	if err != nil || !wake {
		return err
	}
	return startSettler(ctx, a.Client, ref, d.Queue)
}

// WasReset reports whether this run comes of a reset of the given one.
func (a *Activities) WasReset(ctx context.Context, originalRun string) (bool, error) {
	return originalRun != runID(ctx), nil
}

// Cancel ends the document, for a parent that was cancelled in Temporal.
func (a *Activities) Cancel(ctx context.Context, ref Ref) error {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return err
	}
	if err := cancelUnlessFinished(ctx, d); err != nil {
		return err
	}
	waker := Waker{Client: a.Client, Namespace: activity.GetInfo(ctx).Namespace}
	if err := waker.WakeDocument(ctx, d); err != nil {
		a.Engine.Logger.Warn("the workflows of a cancelled document end within five minutes, and not at once", "document", d.ID, "error", err)
	}
	return nil
}
