// Package metrics declares the Prometheus metrics of a process. Labels hold only the names of flows and targets, and
// fixed words. They never hold an id, a key or a payload value, so the number of series does not grow with the work.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Registry has all the metrics of the process.
var Registry = prometheus.NewRegistry()

// These count what this process has done. Add them up over all workers.
var (
	Submitted    = counter("documents_submitted_total", "Documents stored.", "flow")
	Bytes        = counter("submitted_bytes_total", "Size of the documents stored.", "flow")
	Duplicates   = counter("duplicates_total", "Arrivals at a source that were not sent again.", "flow")
	Acknowledged = counter("acknowledgements_total", "Revisions of acknowledgements issued.", "flow", "status")
	Transactions = counter("transactions_total", "Transactions that reached an outcome, counted when it is acknowledged.", "flow", "outcome")
	Purged       = counter("documents_purged_total", "Documents whose payloads were removed.", "flow")
	Polls        = counter("polls_total", "Polls of a source.", "flow", "result")
	Stalls       = counter("stalls_total", "Steps that failed in the store or the worker, and are tried again.")

	LastPoll = gauge("last_poll_timestamp_seconds", "When a poll last succeeded.", "flow")

	Sends = promauto.With(Registry).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: namespace, Name: "send_seconds", Help: "Tries at delivering a message.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
	}, []string{"flow", "lane", "result"})
)

// These describe the store, so every worker reports the same values. Do not add them up.
var (
	Open       = gauge("open_documents", "Documents with work to do.", "flow")
	OldestOpen = gauge("oldest_open_document_seconds", "Time since the oldest of them arrived.", "flow")
	Incidents  = gauge("incidents", "Incidents of a source that last, or that support has yet to hear of.", "flow")
)

const namespace = "tranche"

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(Registry).NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.With(Registry).NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels)
}
