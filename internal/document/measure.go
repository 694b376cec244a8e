package document

import (
	"context"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/process/metrics"
)

// measureSends returns what hears of each try at one of a flow's lanes.
func measureSends(flow, lane string) func(time.Duration, error) {
	sent := metrics.Sends.WithLabelValues(flow, lane, "sent")
	return func(took time.Duration, err error) {
		switch {
		case err == nil:
			sent.Observe(took.Seconds())
		case connector.IsRefused(err):
			metrics.Sends.WithLabelValues(flow, lane, "refused").Observe(took.Seconds())
		default:
			metrics.Sends.WithLabelValues(flow, lane, "error").Observe(took.Seconds())
		}
	}
}

// measureRevision counts what a revision of the acknowledgement adds to the last.
func measureRevision(last, next issued) {
	metrics.Acknowledged.WithLabelValues(next.Flow, next.Status).Inc()
	for outcome, more := range map[string]int64{
		"sent": next.Sent - last.Sent, "skipped": next.Skipped - last.Skipped, "invalid": next.Invalid - last.Invalid, "failed": next.Failed - last.Failed,
	} {
		metrics.Transactions.WithLabelValues(next.Flow, outcome).Add(float64(max(more, 0)))
	}
}

// MeasureBacklog sets the gauges of what the store holds.
func (e *Engine) MeasureBacklog(ctx context.Context) error {
	entries, err := e.Store.List(ctx, "open")
	metrics.Open.Reset()
	metrics.OldestOpen.Reset()
	previous := ""
	for _, entry := range entries {
		flow := path.Base(path.Dir(entry.Name))
		metrics.Open.WithLabelValues(flow).Inc()
		if flow != previous {
			digits, _, _ := strings.Cut(path.Base(entry.Name), "-")
			arrived, _ := strconv.ParseInt(digits, 10, 64)
			metrics.OldestOpen.WithLabelValues(flow).Set(time.Since(time.Unix(0, arrived)).Seconds())
		}
		previous = flow
	}
	if err != nil {
		return err
	}
	entries, err = e.Store.List(ctx, "incidents")
	metrics.Incidents.Reset()
	for _, entry := range entries {
		metrics.Incidents.WithLabelValues(path.Base(path.Dir(entry.Name))).Inc()
	}
	return err
}
