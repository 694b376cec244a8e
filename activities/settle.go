package activities

import (
	"context"

	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/step/settle"
)

// WakeSignal tells the settler that the ledger has changed. Twice is the same as once.
const WakeSignal = "wake"

// SettlerID is the workflow id of a document's one settler.
func SettlerID(document string) string { return document + "-settle" }

// WakeSettler signals a document's settler, and starts it if it is not running.
func WakeSettler(ctx context.Context, c client.Client, ref Ref, queue string) error {
	_, err := c.SignalWithStartWorkflow(ctx, SettlerID(ref.Document), WakeSignal, nil, client.StartWorkflowOptions{
		TaskQueue: queue, WorkflowTaskTimeout: ref.TaskTimeout(), TypedSearchAttributes: ref.Attributes(""),
		StaticSummary: "Barrier, batches and acknowledgement of " + ref.Document,
	}, "Settle", ref)
	return err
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
	return a.Engine.Settle.CheckBarrier(ctx, d)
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
	result, err := a.Engine.Settle.Acknowledge(ctx, d)
	if err != nil {
		return result, err
	}
	return result, a.closeOriginals(ctx, d, ref)
}

// Finish marks the document settled, and returns the number of messages that the settler failed to send.
func (a *Activities) Finish(ctx context.Context, ref Ref) (int64, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return 0, err
	}
	return a.Engine.Settle.Finish(ctx, d)
}
