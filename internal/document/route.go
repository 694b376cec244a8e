package document

import (
	"context"
	"slices"

	"example.com/tranche/internal/ledger"
)

// Route is a lane that has messages to send.
type Route struct {
	Output ledger.Output `json:"Lane"`
	Title  string
}

// routes lists the open lanes that the settler sends, or that each unit does. An archive goes with its target.
func routes(plan *ledger.Plan, tally ledger.Tally, settled bool) []Route {
	var open []Route
	for _, lane := range plan.Outputs() {
		if tally.Outputs[lane].Open == 0 || plan.NeedsWholeDocument(lane) != settled {
			continue
		}
		if lane.Kind == ledger.Archive {
			lane.Kind = ledger.Target
		}
		if route := (Route{lane, plan.Title(lane)}); !slices.Contains(open, route) {
			open = append(open, route)
		}
	}
	return open
}

// UnitStanding is where one unit stands.
type UnitStanding struct {
	ledger.Counts
	// Undelivered counts failed messages of any lane that the unit sends itself.
	Undelivered int64   `json:",omitempty"`
	Routes      []Route `json:",omitempty"`
	Busy        bool    `json:"-"`
}

// StandUnit folds one unit.
func (d *Document) StandUnit(ctx context.Context, first int64) (standing UnitStanding, err error) {
	s, err := d.standWhole(ctx, controlLag)
	if err != nil {
		return standing, err
	}
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return standing, err
	}
	tally, err := d.tally(ctx, s, listing)
	standing = UnitStanding{Counts: tally.Counts, Routes: routes(s.Plan, tally, false), Busy: tally.Unmapped}
	for lane, unsent := range tally.Outputs {
		if !s.Plan.NeedsWholeDocument(lane) {
			standing.Undelivered += unsent.Failed
		}
	}
	return standing, err
}
