package activities

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
)

// RevisionMemo is the field of a Document's memo that has the revision which it shows.
const RevisionMemo = "Revision"

// DocumentResult is the acknowledgement in brief.
type DocumentResult struct {
	Status   string `json:"status"`
	Reason   string `json:"reason,omitempty"`
	Revision int    `json:"revision"`
	Actual   int64  `json:"actual"`
	Counts
	// See is LinksHint in a run that has no children to show.
	See string `json:"see,omitempty"`
}

// showProgress shows a document that is running, and returns what it is waiting for.
func (v Display) showProgress(ctx context.Context, d *document.Document, status *document.Status) (reason string) {
	reason, err := inspect.Gist(ctx, d, status)
	v.Warn(ctx, d, errors.Join(err, v.showFailuresEarly(ctx, d, status)))
	if status.Ack > 0 {
		v.Warn(ctx, d, errors.Join(v.showRunning(ctx, d, status), v.showTrouble(ctx, d, status)))
	}
	return reason
}

// showRevision shows a revision that has just been issued, and returns its reason. The usual document, which has never
// had any trouble, costs no call to Temporal.
func (v Display) showRevision(ctx context.Context, d *document.Document, status *document.Status) (reason string) {
	v.Warn(ctx, d, v.showReplaced(ctx, d))
	atFirstTry := status.Phase() == ack.Complete && status.Ack == 1 && status.Rounds == 0 && status.Unsent().Failed == 0
	if atFirstTry && !status.Paused && !status.AnyReleased() {
		return ""
	}
	reason, err := inspect.Gist(ctx, d, status)
	v.Warn(ctx, d, errors.Join(err, v.showFailures(ctx, d, status), v.showTrouble(ctx, d, status)))
	return reason
}

// showRunning gives a Document that has ended a further run, once a replay has made its document run again.
func (v Display) showRunning(ctx context.Context, d *document.Document, status *document.Status) error {
	// A parent that has children to start, or a hold to wait out, needs an ordinary run.
	if !status.Ended() && (!status.Cleared || status.Held() || status.Dispatching()) {
		return nil
	}
	if _, err := v.CancelIfTerminated(ctx, d); err != nil {
		return err
	}
	running := DocumentResult{Status: ack.Running, Revision: status.Ack, Actual: status.Actual, Counts: status.Counts}
	return v.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE, &running)
}

// showEnd makes sure that the latest run of a Document shows the last revision, and has the links to its workflows. A
// run that has continued as new lacks them, and can be asked for them only while a worker serves its queue.
func (v Display) showEnd(ctx context.Context, d *document.Document, status *document.Status) error {
	if status.Phase() == ack.Held || status.Phase() == ack.Running {
		return nil
	}
	described, err := v.describe(ctx, d.ID)
	if err != nil {
		return err
	}
	run := described.GetWorkflowExecutionInfo()
	hasLinks := described.GetExecutionConfig().GetUserMetadata().GetDetails() != nil
	if hasLinks && (isOpen(run) || !isTerminated(run) && revisionOf(run) == status.Ack) {
		return nil // If it is open, the settler has just told it.
	}
	reason, err := inspect.Gist(ctx, d, status)
	if err != nil {
		return err
	}
	end := DocumentResult{Status: status.Phase(), Reason: reason, Revision: status.Ack, Actual: status.Actual, Counts: status.Counts}
	end.See = LinksHint
	v.AwaitClosed(ctx, d.ID)
	return v.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE, &end)
}

// revisionOf is 0 for a run that shows none.
func revisionOf(run *workflow.WorkflowExecutionInfo) (revision int) {
	_ = converter.GetDefaultDataConverter().FromPayload(run.GetMemo().GetFields()[RevisionMemo], &revision)
	return revision
}
