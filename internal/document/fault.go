package document

import (
	"context"

	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store"
)

// ReportStall tells the operator why work that will go on by itself is not going on now.
func (e *Engine) ReportStall(err error) {
	metrics.Stalls.WithLabelValues().Inc()
	if store.IsFull(err) {
		e.Logger.Warn("the disk is full; the work is paused, and goes on when there is room")
	} else {
		e.Logger.Warn("a step failed and will be tried again", "error", err)
	}
}

// KeepFault stores an error's text, which may quote a payload, and returns words that say where it is.
func (e *Engine) KeepFault(ctx context.Context, fault error) string {
	name := "faults/" + hashOf(fault.Error())[:16]
	if err := store.FirstWins(store.Put(ctx, e.Store, name, []byte(fault.Error()+"\n"))); err != nil {
		return "the worker's log says why"
	}
	return "the worker's log and " + name + " in the store say why"
}
