package document

import (
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/ledger"
)

// Route is an output that has messages to send, as a workflow is told of it.
type Route struct {
	Output ledger.Output `json:"Lane"`
	Title  string
	// Quick says that a try at it takes a moment, and can safely be cut short.
	Quick bool `json:",omitempty"`
}

// Is reports whether two routes are the same, quick or not.
func (r Route) Is(other Route) bool { return r.Output == other.Output && r.Title == other.Title }

// UnitRoutes lists the outputs for which a unit with this tally has messages to send itself.
func (s *Status) UnitRoutes(tally ledger.Tally) []Route { return routes(s.Plan, tally, false) }

// SettlerRoutes lists the outputs that have messages to send behind the barrier.
func (s *Status) SettlerRoutes() []Route { return routes(s.Plan, s.Tally, true) }

func routes(plan *ledger.Plan, tally ledger.Tally, settled bool) []Route {
	var open []Route
	for _, output := range plan.Outputs() {
		if tally.Outputs[output].Open == 0 || plan.NeedsWholeDocument(output) != settled {
			continue
		}
		if output.Kind == ledger.Archive {
			output.Kind = ledger.Target // An archive goes with its target.
		}
		route := Route{Output: output, Title: plan.Title(output)}
		if len(open) == 0 || open[len(open)-1] != route {
			open = append(open, route)
		}
	}
	return open
}

// UnitStatus is where one unit stands.
type UnitStatus struct {
	ledger.Counts
	// Undelivered counts the failed messages of the outputs that the unit sends itself.
	Undelivered int64   `json:",omitempty"`
	Routes      []Route `json:",omitempty"`
	// Cause says without values why transactions are invalid or failed. It is left to package inspect.
	Cause string `json:",omitempty"`
	// Unmapped says that the unit's present round has yet to be mapped.
	Unmapped bool `json:"-"`
	// Awaited says that the flow has outputs which wait at the barrier until the unit is mapped.
	Awaited bool `json:"-"`
}

// LoadUnitStatus folds the unit that begins with a transaction.
func (d *Document) LoadUnitStatus(ctx context.Context, first int64) (UnitStatus, error) {
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return UnitStatus{}, fmt.Errorf("listing unit %d of %s: %w", first, d.ID, err)
	}
	return d.UnitStatusOf(ctx, listing)
}

// UnitStatusOf folds a listed unit.
func (d *Document) UnitStatusOf(ctx context.Context, listing ledger.Listing) (UnitStatus, error) {
	s, err := d.statusForUnit(ctx)
	if err != nil {
		return UnitStatus{}, err
	}
	tally, err := s.TallyOf(ctx, listing)
	if err != nil {
		return UnitStatus{}, err
	}
	status := UnitStatus{Counts: tally.Counts, Routes: s.UnitRoutes(tally), Unmapped: tally.Unmapped}
	status.Awaited = slices.ContainsFunc(s.Plan.Outputs(), s.Plan.NeedsWholeDocument)
	for output, unsent := range tally.Outputs {
		if !s.Plan.NeedsWholeDocument(output) {
			status.Undelivered += unsent.Failed
		}
	}
	return status, nil
}

// statusForUnit is LoadWholeStatus without reading the whole where no unit's outcome depends on it, which it does only
// through batches.
func (d *Document) statusForUnit(ctx context.Context) (*Status, error) {
	state, err := d.RecentState(ctx, StateLag)
	if err != nil {
		return nil, err
	}
	plan, err := d.PlanIn(ctx, state)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(plan.Targets, ledger.TargetPlan.Batched) {
		return d.LoadWholeStatus(ctx, StateLag)
	}
	whole := ledger.Unread(plan, ledger.Listing{First: ledger.Whole})
	return &Status{State: state, Plan: plan, Fold: ledger.Fold{Whole: whole, Ending: state.Ending}, document: d}, nil
}
