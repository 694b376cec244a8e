package activities

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/step/replay"
	"example.com/tranche/internal/step/send"
)

// Role is what a run of Transaction or Pack is started for. Whatever its role, a reset of it redoes what is open.
type Role string

// The roles. With any but RoleWork, the unit of the input is only a span, and may be one transaction out of a pack.
const (
	// RoleWork maps and sends.
	RoleWork Role = ""
	// RoleShow only shows how the transactions have ended.
	RoleShow Role = "show"
	// RoleStop first stops their sends.
	RoleStop Role = "stop"
)

// RevisitInput names some transactions.
type RevisitInput struct {
	UnitInput
	// Run is the run that has last looked at them. It differs from the present one after a reset.
	Run string
}

// RevisitResult is what a run has to do about its transactions. If it is none of these things, it shows the result.
type RevisitResult struct {
	UnitResult
	// Run is for the next RevisitInput.
	Run string
	// Redo is a whole unit, for this run to map and send.
	Redo *Unit `json:",omitempty"`
	// Wait says that another workflow is at work on them.
	Wait bool `json:",omitempty"`
}

// Revisit says how some transactions have ended. After a reset it first has them redone.
func (a *Activities) Revisit(ctx context.Context, in RevisitInput) (RevisitResult, error) {
	v, err := a.visit(ctx, in.UnitInput)
	if err != nil {
		return RevisitResult{}, err
	}
	result := RevisitResult{UnitResult: v.result, Run: runID(ctx), Wait: v.isOpen()}
	if in.Run == result.Run || v.status.Ended() || v.status.Purged {
		return result, nil
	}
	if v.holder == nil || v.holder.Span() == spanOf(in.Unit) {
		unit, err := a.unitOf(ctx, v)
		result.Redo = &unit
		return result, err
	}
	if v.result.Cause == "" {
		return result, nil
	}
	// The pack's own workflow does the work, so that no two workflows ever share a unit.
	reopened, err := replay.ReopenOne(ctx, v.document, v.status.Plan, v.holder, in.Unit.First)
	if !reopened {
		result.Run = in.Run
	}
	result.Wait = true
	return result, err
}

// AwaitOutcome waits until some transactions have an outcome, and sees to it that their unit has a workflow meanwhile.
func (a *Activities) AwaitOutcome(ctx context.Context, in UnitInput) error {
	v, err := a.visit(ctx, in)
	if err != nil || !v.isOpen() {
		return err
	}
	unit, err := a.unitOf(ctx, v)
	if err != nil {
		return err
	}
	display := a.display(ctx, in.Ref)
	if err := display.RestartChild(ctx, v.document, unit); err != nil {
		return err
	}
	return &delivery.Later{Reason: "waiting for workflow " + display.childID(v.document, unit) + ", which redoes it"}
}

// Stop makes what is open of some transactions fail, and returns the id of the present run.
func (a *Activities) Stop(ctx context.Context, in UnitInput) (string, error) {
	v, err := a.visit(ctx, in)
	if err != nil || v.status.Ended() || v.status.Purged {
		return runID(ctx), err
	}
	d := v.document
	unit, err := a.unitOf(ctx, v)
	if err != nil {
		return "", err
	}
	// Only a message that is staged can be recorded as failed.
	round, err := d.Ledger.List(ctx, unit.First)
	if err != nil {
		return "", err
	}
	if err := a.Engine.Stage.Publish(ctx, d, unit, round, runID(ctx)); err != nil {
		return "", err
	}
	if err := send.Stop(ctx, d, spanOf(in.Unit)); err != nil {
		return "", err
	}
	return runID(ctx), a.leave(ctx, in.Ref, d, round)
}

// visited is what the ledger has of some transactions.
type visited struct {
	document *document.Document
	status   *document.Status
	// first is the first transaction of their unit, and holder that unit. It is nil until it has published.
	first  int64
	holder *ledger.Unit
	result UnitResult
	// sending says that the unit's own workflow has one of them to send.
	sending bool
}

// isOpen reports whether the workflow of a pack is at work on the one transaction that was asked for.
func (v visited) isOpen() bool {
	inPack := v.holder != nil && v.result.Total() < v.holder.Span().Count
	return inPack && !v.status.Ended() && (v.result.Unmapped || v.sending)
}

// largeVisits bounds the visits to documents of largeDocument bytes or more. Each reads a whole pack and the members of
// all batches, and a replay has every failure that is shown visited at the same time.
var largeVisits = make(cores.Pool, 2)

const largeDocument = 4 << 20

func (a *Activities) visit(ctx context.Context, in UnitInput) (v visited, err error) {
	v.first = in.Unit.First
	v.document, err = a.Engine.Document(ctx, in.Document)
	if err != nil {
		return v, err
	}
	if v.document.Size >= largeDocument {
		if err := largeVisits.Take(ctx); err != nil {
			return v, err
		}
		defer largeVisits.Release()
	}
	v.status, err = v.document.LoadWholeStatus(ctx, 0)
	if err != nil {
		return v, err
	}
	v.holder, err = v.document.Ledger.UnitHolding(ctx, v.status.Plan, in.Unit.First)
	if err != nil || v.holder == nil {
		return v, err
	}
	v.first = v.holder.First
	v.result, err = inspect.SpanStatus(ctx, v.document, v.status, v.holder, spanOf(in.Unit))
	for target, plan := range v.status.Plan.Targets {
		outcome, _ := v.status.Fold.At(v.holder, int(in.Unit.First-v.first), target)
		v.sending = v.sending || outcome == ledger.Pending && !plan.Batched()
	}
	return v, err
}

func (a *Activities) unitOf(ctx context.Context, v visited) (Unit, error) {
	units, err := a.Engine.Units.From(ctx, v.document, v.first, 1)
	if err != nil {
		return Unit{}, err
	}
	if len(units) == 0 {
		return Unit{}, fmt.Errorf("%s has no unit that begins with transaction %d", v.document.ID, v.first)
	}
	return units[0], nil
}
