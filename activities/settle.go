package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/step/send"
	"example.com/tranche/internal/step/settle"
)

// WakeSignal tells the settler that the ledger has changed. Twice is the same as once.
const WakeSignal = "wake"

// SettlerID is the workflow id of a document's one settler.
func SettlerID(document string) string { return document + "-settle" }

// WakeSettler signals a document's settler, and starts it if it is not running.
func WakeSettler(ctx context.Context, c client.Client, ref Ref, queue string) error {
	_, err := c.SignalWithStartWorkflow(ctx, SettlerID(ref.Document), WakeSignal, nil, settlerOptions(ref, queue), "Settle", ref)
	return err
}

// startSettler is WakeSettler for a settler that is unlikely to be running. A plain start hands its first task straight
// to this process's worker, and a new run needs no wake, since it begins with a check of the barrier.
func startSettler(ctx context.Context, c client.Client, ref Ref, queue string) error {
	options := settlerOptions(ref, queue)
	options.EnableEagerStart = true
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	_, err := c.ExecuteWorkflow(ctx, options, "Settle", ref)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return WakeSettler(ctx, c, ref, queue)
	}
	return err
}

func settlerOptions(ref Ref, queue string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                    SettlerID(ref.Document),
		TaskQueue:             queue,
		WorkflowTaskTimeout:   ref.TaskTimeout(),
		TypedSearchAttributes: ref.Attributes(""),
		StaticSummary:         "Barrier, batches and acknowledgement of " + ref.Document,
	}
}

// SurveyResult is where a document stands, and which routes the settler has to send.
type SurveyResult = settle.Progress

// SurveyInput names a document.
type SurveyInput struct {
	Ref
	// OriginalRun differs from the present run after a reset.
	OriginalRun string
}

// Survey checks the barrier and, once that is open, records the members of the batches behind it.
func (a *Activities) Survey(ctx context.Context, in SurveyInput) (SurveyResult, error) {
	d, err := a.Engine.Document(ctx, in.Document)
	if err != nil {
		return SurveyResult{}, err
	}
	if in.OriginalRun != runID(ctx) {
		if err := a.Engine.Replay.ReopenSettled(ctx, d, runID(ctx)); err != nil {
			return SurveyResult{}, err
		}
	}
	progress, err := a.Engine.Settle.CheckBarrier(ctx, d)
	if err != nil || progress.Status != ack.Running {
		return progress, err
	}
	progress.Reason = a.display(ctx, in.Ref).showProgress(ctx, d, progress.Folded)
	send.Expect(d, progress.Folded, progress.Routes)
	if in.SmallInput {
		progress.Routes = a.markQuick(ctx, d, progress.Routes)
	}
	return progress, nil
}

// SendWholeInput names a route that needs the whole document.
type SendWholeInput struct {
	Ref
	Route Route
}

// SendWhole is Send for batches, ordered targets, acknowledgements and alerts.
func (a *Activities) SendWhole(ctx context.Context, in SendWholeInput) error {
	d, err := a.Engine.Document(ctx, in.Document)
	if err != nil {
		return err
	}
	return onRoute(in.Route, a.Engine.Send.Whole(ctx, d, in.Route.Output))
}

// AcknowledgeResult is the latest revision's counts, and the routes that take it.
type AcknowledgeResult = settle.Acknowledged

// Acknowledge issues the next revision of the acknowledgement, if there is anything new to say.
func (a *Activities) Acknowledge(ctx context.Context, ref Ref) (AcknowledgeResult, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return AcknowledgeResult{}, err
	}
	issued, err := a.Engine.Settle.Acknowledge(ctx, d)
	if err != nil {
		return issued, err
	}
	if issued.Status != ack.Running {
		issued.Folded.Ack = issued.Revision
		issued.Reason = a.display(ctx, ref).showRevision(ctx, d, issued.Folded)
	}
	if ref.SmallInput {
		issued.Routes = a.markQuick(ctx, d, issued.Routes)
	}
	return issued, errors.Join(ctx.Err(), a.closeOriginals(ctx, d, ref))
}

// SettledSignal brings a Document the settler's latest counts.
const SettledSignal = "settled"

// TellInput is what the settler has to tell a Document.
type TellInput struct {
	Ref
	Result DocumentResult
}

// Tell signals the parent. That costs a workflow task less than a signal from the settler itself.
func (a *Activities) Tell(ctx context.Context, in TellInput) error {
	return unlessGone(a.Client.SignalWorkflow(ctx, in.Document, "", SettledSignal, in.Result))
}

// Finish marks the document settled, and returns the number of messages that the settler failed to send.
func (a *Activities) Finish(ctx context.Context, ref Ref) (int64, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return 0, err
	}
	status, undelivered, err := a.Engine.Settle.Finish(ctx, d)
	if err != nil {
		return 0, err
	}
	display := a.display(ctx, ref)
	if undelivered > 0 {
		// An acknowledgement or an alert may have failed since the revision was issued.
		display.Warn(ctx, d, display.showTrouble(ctx, d, status))
	}
	display.Warn(ctx, d, display.showEnd(ctx, d, status))
	return undelivered, nil
}
