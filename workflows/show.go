package workflows

import (
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// maxLabel is within Temporal's limit of 400 bytes for a summary, even if it has to be escaped.
	maxLabel = 180
	// labelLife is the length of a timer that is only there for its label.
	labelLife = 10 * 365 * 24 * time.Hour
)

// show puts the counts in the web UI. The details are a Query, which only a running worker answers, so the memo and
// the search attribute Outcome repeat them.
func (d *documentRun) show(ctx workflow.Context, now DocumentResult) error {
	if now == d.shown {
		return nil
	}
	links := activities.Links(workflow.GetInfo(ctx).Namespace, d.Document)
	workflow.SetCurrentDetails(ctx, "**"+now.Status+"**: "+describe(now.Counts)+"\n\n"+links)
	if now.Status != d.shown.Status {
		if err := setOutcome(ctx, now.Status); err != nil {
			return err
		}
	}
	d.shown = now
	return workflow.UpsertMemo(ctx, map[string]any{
		"Transactions":          now.Actual,
		"Counts":                describe(now.Counts),
		"Reason":                now.Reason,
		activities.RevisionMemo: now.Revision,
	})
}

// headline says in one line where a document stands.
func headline(now DocumentResult) string {
	line := now.Status + ": " + describe(now.Counts)
	if now.Reason != "" {
		line += "; " + now.Reason
	}
	return line
}

// label is headline cut to the size of a summary.
func label(now DocumentResult) string {
	line := headline(now)
	return strings.ToValidUTF8(line[:min(len(line), maxLabel)], "")
}

// awaitShowing is awaitSignal with a timer whose label is the headline. That puts it at the top of the first page, where
// it can be read with no worker running.
func (d *documentRun) awaitShowing(ctx workflow.Context, signals workflow.ReceiveChannel) error {
	if hasChange(ctx, changeShowWait) {
		showing, stop := workflow.WithCancel(ctx)
		defer stop()
		workflow.NewTimerWithOptions(showing, labelLife, workflow.TimerOptions{Summary: label(d.shown)})
	}
	return awaitSignal(ctx, signals)
}

// verdict is the error that ends the workflow of a document that has not ended well, so that it is not green.
func (d *documentRun) verdict(ctx workflow.Context) error {
	switch {
	case d.result.Status == refused:
		message := fmt.Sprintf("Nothing was sent: %s. `starter status %s` has the values.", d.result.Reason, d.Document)
		return nonRetryable("Refused", message, d.result.Counts)
	case d.result.Status == partial && hasChange(ctx, changeShowEnd):
		message := fmt.Sprintf("Revision %d is %s %s", d.result.Revision, headline(d.result), activities.LinksHint)
		return nonRetryable("Partial", message, d.result.Counts)
	case d.result.Status == cancelled && hasChange(ctx, changeShowEnd):
		return temporal.NewCanceledError(d.result)
	default:
		return nil
	}
}
