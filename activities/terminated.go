package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
)

// Temporal tells a terminated workflow nothing, so Tranche looks for such runs, and then does what a cancellation does.
// A reset also terminates a run, but that run is then no longer the latest.

func isTerminated(run *workflow.WorkflowExecutionInfo) bool {
	return run.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED
}

// serverIdentity is the name under which Temporal itself terminates a run, as it does for a history that is too long.
const serverIdentity = "history-service"

// terminatedByPerson tells a person's wish from an accident, after which the workflow is only to be started again.
func (v Display) terminatedByPerson(ctx context.Context, run *workflow.WorkflowExecutionInfo) (bool, error) {
	if !isTerminated(run) {
		return false, nil
	}
	end, err := v.lastEvent(ctx, run)
	if err != nil || end == nil {
		return false, err
	}
	return end.GetWorkflowExecutionTerminatedEventAttributes().GetIdentity() != serverIdentity, nil
}

// Terminated finds the runs of documents, transactions and packs that were terminated after a time.
func (v Display) Terminated(ctx context.Context, after time.Time) ([]*workflow.WorkflowExecutionInfo, error) {
	const query = "ExecutionStatus = 'Terminated' AND CloseTime > '%s' AND WorkflowType IN ('Document', 'Transaction', 'Pack')"
	return v.find(ctx, fmt.Sprintf(query, after.UTC().Format(time.RFC3339)))
}

// CancelIfTerminated cancels a document whose workflow a person has terminated, and reports whether that is so.
func (v Display) CancelIfTerminated(ctx context.Context, d *document.Document) (terminated bool, err error) {
	described, err := v.describe(ctx, d.ID)
	if err != nil {
		return false, err
	}
	run := described.GetWorkflowExecutionInfo()
	terminated, err = v.terminatedByPerson(ctx, run)
	if err != nil || !terminated {
		return false, err
	}
	state, err := d.State(ctx)
	if err != nil {
		return true, err
	}
	last, err := d.Issued(ctx, state.Ack)
	if err != nil {
		return true, err
	}
	// If the document has come to its end since, a replay must not fall victim to the old termination.
	if last.Finished != nil && last.Status != ack.Held && last.Finished.After(run.GetCloseTime().AsTime()) {
		return true, nil
	}
	return true, cancelUnlessFinished(ctx, d)
}

// CancelIfAsked cancels a document whose workflow has been cancelled, but has no worker to hear of that.
func (v Display) CancelIfAsked(ctx context.Context, d *document.Document) error {
	described, err := v.describe(ctx, d.ID)
	if err != nil || !isOpen(described.GetWorkflowExecutionInfo()) || !described.GetWorkflowExtendedInfo().GetCancelRequested() {
		return err
	}
	return cancelUnlessFinished(ctx, d)
}

func cancelUnlessFinished(ctx context.Context, d *document.Document) error {
	err := d.Cancel(ctx)
	if errors.Is(err, document.ErrFinished) {
		return nil
	}
	return err
}

// StopIfTerminated gives a child that a person has terminated a further run, which stops its sends.
func (v Display) StopIfTerminated(ctx context.Context, d *document.Document, id string) error {
	described, err := v.describe(ctx, id)
	run := described.GetWorkflowExecutionInfo()
	unit, isChild := unitOfChild(d.ID, id)
	if err != nil || !isChild {
		return err
	}
	terminated, err := v.terminatedByPerson(ctx, run)
	if err != nil || !terminated {
		return err
	}
	unit.Key = keywordOf(run, KeyAttribute)
	return v.StartChild(ctx, d, unit, RoleStop)
}
