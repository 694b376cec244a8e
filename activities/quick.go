package activities

import (
	"context"
	"slices"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
)

// maxQuickRoutes bounds how long first tries can hold up a workflow's other work.
const maxQuickRoutes = 4

// markQuick returns the routes of a small unit or document, with Quick set on those that allow it.
func (a *Activities) markQuick(ctx context.Context, d *document.Document, routes []Route) []Route {
	if len(routes) == 0 || len(routes) > maxQuickRoutes {
		return routes
	}
	state, err := d.RecentState(ctx, document.StateLag)
	if err != nil {
		return routes // Send meets the same error, and reports it.
	}
	f, err := a.Engine.Flows.At(ctx, d, state.Flow)
	if err != nil {
		return routes
	}
	routes = slices.Clone(routes)
	for i, route := range routes {
		hasArchive := route.Output.Kind == ledger.Target && f.Targets[route.Output.Target].Archive != nil
		routes[i].Quick = !hasArchive && isQuick(f, route.Output)
	}
	return routes
}

// isQuick reports whether an output is a folder of this machine that is written without waiting. Only files may be sent
// from a local activity: Temporal gives up on one sooner than on an ordinary activity, and a file appears once even if
// two attempts are at work on it.
func isQuick(f *flows.Flow, output ledger.Output) bool {
	if f.Limiter(output) == nil {
		return false
	}
	outlet := f.Outlet(output)
	return connector.TraitsOf(outlet).LocalFolder != "" && outlet.Rate == 0 && outlet.Retry.Delay <= LongestPolicyDelay
}
