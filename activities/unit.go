package activities

import (
	"context"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/stage"
)

// UnitInput names the transactions that a step works on.
type UnitInput struct {
	Ref
	Unit Unit
	Role Role `json:",omitempty"`
}

// Small reports whether the unit is mapped in a moment.
func (in UnitInput) Small() bool { return in.Unit.Bytes <= stage.SmallUnit }

// UnitResult is where a unit stands, and which routes it has yet to send.
type UnitResult = document.UnitStatus

// MapInput names some slices of a unit.
type MapInput struct {
	UnitInput
	From, To int
}

// Map validates and maps, and stages each target's bytes in the store.
func (a *Activities) Map(ctx context.Context, in MapInput) error {
	d, round, err := a.enter(ctx, in.Ref, in.Unit.First)
	if err != nil {
		return err
	}
	for slice := in.From; slice < in.To; slice++ {
		if err := a.Engine.Stage.Map(ctx, d, in.Unit, round, slice); err != nil {
			return err
		}
	}
	if round.IsNew() {
		document.Cached[handovers](d).leave(publishOf(ctx, in.UnitInput), round)
	}
	return nil
}

// Publish commits what Map staged to the ledger, tells the barrier, and returns the unit's outcomes.
func (a *Activities) Publish(ctx context.Context, in UnitInput) (UnitResult, error) {
	d, round, err := a.follow(ctx, in.Ref, publishOf(ctx, in))
	if err != nil {
		return UnitResult{}, err
	}
	return a.publishAndReport(ctx, in, d, round)
}

func (a *Activities) publishAndReport(ctx context.Context, in UnitInput, d *document.Document, round ledger.Listing) (UnitResult, error) {
	published, err := a.Engine.Stage.PublishAndList(ctx, d, in.Unit, round, runID(ctx))
	if err != nil {
		return UnitResult{}, err
	}
	var result UnitResult
	if published != nil {
		result, err = a.reportFirst(ctx, in, d, *published)
	} else {
		result, err = a.report(ctx, in, d, round)
	}
	if in.Small() {
		result.Routes = a.markQuick(ctx, d, result.Routes)
	}
	if err != nil || len(result.Routes) > 0 || result.Invalid+result.Undelivered == 0 {
		return result, err
	}
	v, err := a.visit(ctx, in)
	result.Cause = v.result.Cause
	return result, err
}

// reportFirst is report for a unit that has just published for the first time.
func (a *Activities) reportFirst(ctx context.Context, in UnitInput, d *document.Document, published ledger.Listing) (UnitResult, error) {
	result, err := d.UnitStatusOf(ctx, published)
	if err != nil {
		return result, err
	}
	for _, route := range result.Routes {
		document.Cached[handovers](d).leave(sendOf(ctx, in, route), published)
	}
	if len(result.Routes) > 0 && result.Pending == result.Total() && !result.Awaited {
		return result, nil // The settler has nothing to do or to show until Report wakes it.
	}
	return result, a.leave(ctx, in.Ref, d, published)
}

// report ends a unit's round, and returns its outcomes.
func (a *Activities) report(ctx context.Context, in UnitInput, d *document.Document, round ledger.Listing) (UnitResult, error) {
	if err := a.leave(ctx, in.Ref, d, round); err != nil {
		return UnitResult{}, err
	}
	if round.Unmapped() {
		return d.LoadUnitStatus(ctx, in.Unit.First)
	}
	return d.UnitStatusOf(ctx, round) // This step has written nothing since it listed the unit.
}

// leave ends a unit's round, and tells the settler.
func (a *Activities) leave(ctx context.Context, ref Ref, d *document.Document, round ledger.Listing) error {
	wake, err := a.Engine.Stage.Leave(ctx, d, round, runID(ctx))
	if err != nil || !wake {
		return err
	}
	return WakeSettler(ctx, a.Client, ref, d.Queue)
}

// SendInput names one route of a unit.
type SendInput struct {
	UnitInput
	Route Route
}

// Send tries each of the route's open messages once, and fails with the time to try again while any stays open.
func (a *Activities) Send(ctx context.Context, in SendInput) error {
	d, round, err := a.follow(ctx, in.Ref, sendOf(ctx, in.UnitInput, in.Route))
	if err != nil {
		return err
	}
	listed := &round
	// After a reset to a later event than Publish, the round has yet to be mapped.
	if round.Unmapped() {
		if err := a.Engine.Stage.Publish(ctx, d, in.Unit, round, runID(ctx)); err != nil {
			return err
		}
		if err := a.leave(ctx, in.Ref, d, round); err != nil {
			return err
		}
		listed = nil
	}
	return onRoute(in.Route, a.Engine.Send.Unit(ctx, d, in.Unit, in.Route.Output, listed))
}

// Report is Publish at the end of a unit's work, where there is nothing left to commit unless the workflow has been
// reset to this point. So a reset replays what failed, whichever event the operator picks.
func (a *Activities) Report(ctx context.Context, in UnitInput) (UnitResult, error) {
	d, round, err := a.enter(ctx, in.Ref, in.Unit.First)
	if err != nil {
		return UnitResult{}, err
	}
	return a.publishAndReport(ctx, in, d, round)
}
