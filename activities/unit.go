package activities

import (
	"context"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// UnitInput names the transactions that a step works on.
type UnitInput struct {
	Ref
	Unit Unit
}

// Small reports whether the unit is mapped in a moment.
func (in UnitInput) Small() bool { return in.Unit.Bytes <= document.SmallUnit }

// UnitResult is where a unit stands, and which routes it has yet to send.
type UnitResult = document.UnitStanding

// MapInput names some slices of a unit.
type MapInput struct {
	UnitInput
	From, To int
}

// Map validates and maps, and stages each target's bytes in the store.
func (a *Activities) Map(ctx context.Context, in MapInput) error {
	d, _, err := a.enter(ctx, in.Ref, in.Unit.First)
	for slice := in.From; slice < in.To && err == nil; slice++ {
		err = d.Map(ctx, in.Unit, slice)
	}
	return err
}

// Publish commits what Map staged to the ledger, tells the barrier, and returns the unit's outcomes.
func (a *Activities) Publish(ctx context.Context, in UnitInput) (UnitResult, error) {
	d, round, err := a.enter(ctx, in.Ref, in.Unit.First)
	if err != nil {
		return UnitResult{}, err
	}
	if err := a.publish(ctx, in, d, round); err != nil {
		return UnitResult{}, err
	}
	return d.StandUnit(ctx, in.Unit.First)
}

func (a *Activities) publish(ctx context.Context, in UnitInput, d *document.Document, round ledger.Listing) error {
	if err := d.Publish(ctx, in.Unit, runID(ctx)); err != nil {
		return err
	}
	return a.leave(ctx, in.Ref, d, round)
}

// SendInput names one route of a unit.
type SendInput struct {
	UnitInput
	Route Route
}

// Send tries each of the route's open messages once, and fails with the time to try again while any stays open.
func (a *Activities) Send(ctx context.Context, in SendInput) error {
	d, round, err := a.enter(ctx, in.Ref, in.Unit.First)
	// After a reset to a later event than Publish, the round has yet to be mapped.
	if err == nil && round.Unmapped() {
		err = a.publish(ctx, in.UnitInput, d, round)
	}
	if err != nil {
		return err
	}
	return onRoute(in.Route, d.Send(ctx, in.Unit, in.Route.Output))
}

// Report is Publish at the end of a unit's work, where there is nothing left to commit unless the workflow has been
// reset to this point. So a reset replays what failed, whichever event the operator picks.
func (a *Activities) Report(ctx context.Context, in UnitInput) (UnitResult, error) {
	return a.Publish(ctx, in)
}
