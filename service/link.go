package service

import (
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/temporal/cluster"
)

// linksOf links to the web UI as it is at each moment, since its host may change. The links go into reports
// and alerts, so they log nobody in.
func linksOf(dataDir string) document.Link {
	return func(id string, unit *pipeline.Unit) string {
		if unit != nil {
			id = childID(id, *unit)
		}
		return cluster.FindUI(dataDir).SharedLink(id)
	}
}
