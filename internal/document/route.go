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
}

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
		if !slices.Contains(open, route) {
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
}

// LoadUnitStatus folds the unit that begins with a transaction.
func (d *Document) LoadUnitStatus(ctx context.Context, first int64) (UnitStatus, error) {
	s, err := d.LoadWholeStatus(ctx, StateLag)
	if err != nil {
		return UnitStatus{}, err
	}
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return UnitStatus{}, fmt.Errorf("listing unit %d of %s: %w", first, d.ID, err)
	}
	tally, err := s.TallyOf(ctx, listing)
	if err != nil {
		return UnitStatus{}, err
	}
	status := UnitStatus{Counts: tally.Counts, Routes: s.UnitRoutes(tally), Unmapped: tally.Unmapped}
	for output, unsent := range tally.Outputs {
		if !s.Plan.NeedsWholeDocument(output) {
			status.Undelivered += unsent.Failed
		}
	}
	return status, nil
}
