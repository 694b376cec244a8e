package service

import (
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/temporal/cluster"
)

// linksOf returns a function that links to a workflow in the web UI. It finds the UI anew for each link, since the
// hosting process may change. The links go into reports and alerts, so they carry no login token.
func linksOf(dataDir string) inspect.Link {
	return func(id string, unit *pipeline.Unit) string {
		if unit != nil {
			id = childID(id, *unit)
		}
		return cluster.FindUI(dataDir).SharedLink(id)
	}
}
