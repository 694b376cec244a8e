// Package workflows is Tranche's orchestration: the order of a document's steps, and nothing of how they are done.
//
//	Document             Split, wait while held, start a bounded window of children, wait for Settle
//	Transaction or Pack  Map, Publish, Send
//	Settle               wait at the barrier, send batches and ordered messages, Acknowledge
//
// Poll, Collect and CleanUp serve a flow's source and the store. NeedsAttention only marks a document that needs a person.
//
// The code is deterministic: it does no I/O, and knows no formats and no connectors. What has been done is recorded in
// the ledger and not in Temporal's history, so any of these workflows can be reset or started again. Workflows that
// were running before an upgrade must go on after it, so a change to the order of commands belongs in versions.go.
package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// The signals of Document. Each is harmless when it comes twice, because a reset applies signals again.
const (
	// ReleaseSignal makes a held Document check its hold again. The release itself is recorded in the store. This is a
	// signal and not an Update because Temporal accepts an Update only while a worker is running.
	ReleaseSignal = activities.ReleaseSignal
	// waitingSignal says that a child is waiting for a target, and gives up its place in the window.
	waitingSignal = "waiting"
	// settledSignal brings the settler's latest counts.
	settledSignal = activities.SettledSignal
)

// The statuses of a document that the workflows act on.
const (
	running   = "running"
	held      = "held"
	refused   = "refused"
	partial   = "partial"
	cancelled = "cancelled"
)

// Register adds the workflows of documents to a worker.
func Register(w worker.WorkflowRegistry) {
	w.RegisterWorkflow(Document)
	w.RegisterWorkflow(Transaction)
	w.RegisterWorkflow(Pack)
	w.RegisterWorkflow(Settle)
}

// sleep is workflow.Sleep with a label for the web UI.
func sleep(ctx workflow.Context, length time.Duration, summary string) error {
	return workflow.NewTimerWithOptions(ctx, length, workflow.TimerOptions{Summary: summary}).Get(ctx, nil)
}

// awaitSignal returns once a signal is pending, or the workflow is cancelled. It leaves the signal in the channel.
func awaitSignal(ctx workflow.Context, signals workflow.ReceiveChannel) error {
	return workflow.Await(ctx, func() bool { return signals.Len() > 0 })
}

// discard drops the pending signals of a channel.
func discard(signals workflow.ReceiveChannel) {
	for signals.ReceiveAsync(nil) {
	}
}

// historyIsLong reports whether Temporal advises the workflow to continue as new.
func historyIsLong(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).GetContinueAsNewSuggested()
}

// setOutcome sets the search attribute Outcome.
func setOutcome(ctx workflow.Context, outcome string) error {
	return workflow.UpsertTypedSearchAttributes(ctx, activities.OutcomeAttribute.ValueSet(outcome))
}

// nonRetryable returns an error that ends a workflow as failed, so that it stands out in the web UI and can be reset.
func nonRetryable(kind, message string, counts activities.Counts) error {
	return temporal.NewNonRetryableApplicationError(message, kind, nil, counts)
}

func describe(c activities.Counts) string {
	return fmt.Sprintf("%d sent, %d skipped, %d invalid, %d failed, %d pending", c.Sent, c.Skipped, c.Invalid, c.Failed, c.Pending)
}
