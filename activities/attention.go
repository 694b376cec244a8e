package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
)

// A document has an open NeedsAttention workflow for exactly as long as it needs a person. That workflow does no work.
// All that it shows is given at its start, and it is removed from outside, so none of this takes a worker.
const (
	// NeedsPerson is the search for all that needs a person.
	NeedsPerson = `WorkflowType = "NeedsAttention" AND ExecutionStatus = "Running"`
	// AttentionQueue is served by every worker, only so that such a workflow can be cancelled.
	AttentionQueue = "tranche-attention"

	attentionEnding = "-attention"
	// outdated is the reason of Tranche's own terminations, which tells them from a person's.
	outdated = "the document has moved on"
	// troubleMemo is the field of the memo that identifies the trouble.
	troubleMemo = "Trouble"
	// maxOutcome is what a keyword search attribute holds in Temporal's SQL databases.
	maxOutcome = 250
	// maxLinkedFailures is how many failures the workflow's details link to.
	maxLinkedFailures = 20
)

// Attention is the input of a NeedsAttention workflow, which the first page of the workflow shows.
type Attention struct {
	Document string
	inspect.Trouble
}

// ShowTrouble opens, replaces or removes a document's NeedsAttention workflow.
func (v Display) ShowTrouble(ctx context.Context, d *document.Document) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	return v.showTrouble(ctx, d, status)
}

func (v Display) showTrouble(ctx context.Context, d *document.Document, status *document.Status) error {
	trouble, err := inspect.TroubleOf(ctx, d, status)
	if err != nil {
		return err
	}
	n := notice{id: d.ID + attentionEnding, flow: d.Flow, Attention: Attention{Document: d.ID, Trouble: trouble}}
	if trouble.State == "" {
		_, err := v.showNotice(ctx, n)
		return err
	}
	n.identity = document.Hash(trouble.State, trouble.Reason, fmt.Sprint(status.Ack))[:16]
	dismissed, err := d.IsDismissed(ctx, n.identity)
	if err != nil || dismissed {
		return err
	}
	n.details, err = v.troubleDetails(ctx, d, status)
	if err != nil {
		return err
	}
	dismissed, err = v.showNotice(ctx, n)
	if err != nil || !dismissed {
		return err
	}
	// Temporal forgets the closed workflow in time, so the store has to remember.
	return d.Dismiss(ctx, n.identity)
}

func (v Display) troubleDetails(ctx context.Context, d *document.Document, status *document.Status) (string, error) {
	details := "- " + pageLink(v.Namespace, "The document", d.ID) + "\n"
	if status.Held() {
		return details, nil
	}
	failures, err := inspect.Failures(ctx, d, status, maxLinkedFailures)
	for _, failure := range failures {
		child := ChildOf(UnitInput{Ref: v.Ref(d), Unit: Unit{First: failure.Number, Count: 1, Key: failure.Key}})
		details += "- " + pageLink(v.Namespace, child.Summary, child.ID) + "\n"
	}
	return details + Links(v.Namespace, d.ID), err
}

// notice is a NeedsAttention workflow as it should be. Without a state, there should be none.
type notice struct {
	Attention
	id, flow, details string
	// identity changes whenever a person should look again.
	identity string
}

// showNotice reports whether a person has ended the workflow, which then stays ended.
func (v Display) showNotice(ctx context.Context, n notice) (dismissed bool, err error) {
	described, err := v.describe(ctx, n.id)
	if err != nil {
		return false, err
	}
	run := described.GetWorkflowExecutionInfo()
	var shown string
	_ = converter.GetDefaultDataConverter().FromPayload(run.GetMemo().GetFields()[troubleMemo], &shown)
	same := n.State != "" && shown == n.identity
	switch {
	case same && isOpen(run):
		return false, nil
	case same:
		end, err := v.lastEvent(ctx, run)
		if err != nil {
			return false, err
		}
		if end != nil && end.GetWorkflowExecutionTerminatedEventAttributes().GetReason() != outdated {
			return true, nil
		}
	case isOpen(run):
		if err := v.remove(ctx, run); err != nil {
			return false, err
		}
	}
	if n.State == "" {
		return false, nil
	}
	return false, v.startNotice(ctx, n)
}

func (v Display) startNotice(ctx context.Context, n notice) error {
	outcome := n.State + ": " + n.Reason
	outcome = strings.ToValidUTF8(outcome[:min(len(outcome), maxOutcome)], "")
	options := client.StartWorkflowOptions{
		ID:                    n.id,
		TaskQueue:             AttentionQueue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
		Memo:                  map[string]any{troubleMemo: n.identity},
		StaticSummary:         "Needs a person. Ending this workflow only takes it off the list.",
		StaticDetails:         n.details,
		TypedSearchAttributes: temporal.NewSearchAttributes(
			FlowAttribute.ValueSet(n.flow), DocumentAttribute.ValueSet(n.Document), OutcomeAttribute.ValueSet(outcome)),
	}
	if _, err := v.Client.ExecuteWorkflow(ctx, options, "NeedsAttention", n.Attention); err != nil {
		return fmt.Errorf("start workflow %s: %w", n.id, err)
	}
	return nil
}

// remove ends a run and deletes it, since it would go on showing trouble on the front page.
func (v Display) remove(ctx context.Context, run *workflow.WorkflowExecutionInfo) error {
	execution := run.GetExecution()
	if err := unlessGone(v.Client.TerminateWorkflow(ctx, execution.GetWorkflowId(), execution.GetRunId(), outdated)); err != nil {
		return fmt.Errorf("end workflow %s: %w", execution.GetWorkflowId(), err)
	}
	request := &workflowservice.DeleteWorkflowExecutionRequest{Namespace: v.Namespace, WorkflowExecution: execution}
	if _, err := v.Client.WorkflowService().DeleteWorkflowExecution(ctx, request); err != nil {
		v.Engine.Logger.Debug("an outdated workflow is left to the namespace's retention", "workflow", execution.GetWorkflowId(), "error", err)
	}
	return nil
}

// ShowHeldPieces is ShowTrouble for a flow's fragments. The set is the one that is held, or "".
func (v Display) ShowHeldPieces(ctx context.Context, flow, set string) error {
	n := notice{id: "collect-" + flow + attentionEnding, flow: flow, identity: set}
	if set != "" {
		n.Document = set
		n.Trouble = inspect.Trouble{State: ack.Held, Reason: "pieces cannot be put in order", Advice: "To see why: starter status " + set}
	}
	_, err := v.showNotice(ctx, n)
	return err
}

// showReplaced takes the documents that a newer one has replaced off the list. They have no work of their own to do that in.
func (v Display) showReplaced(ctx context.Context, d *document.Document) error {
	if d.Occurrence > 1 {
		earlier, err := v.Engine.ClaimOf(ctx, d.Identity, d.Occurrence-1)
		if err != nil {
			return err
		}
		if err := v.showIfTroubled(ctx, earlier.ID); err != nil {
			return err
		}
	}
	// Only where each document supersedes those before it is the flow's whole list affected, and that list is then short.
	newest, err := v.Engine.LatestArrival(ctx, d.Flow)
	if err != nil || newest.IsZero() {
		return err
	}
	return v.review(ctx, fmt.Sprintf("%s AND %s = %q", NeedsPerson, FlowAttribute.GetName(), d.Flow))
}

// review is ShowTrouble for each document whose NeedsAttention workflow a search finds.
func (v Display) review(ctx context.Context, query string) error {
	runs, firstErr := v.find(ctx, query)
	for _, run := range runs {
		d, found := v.DocumentOf(ctx, run)
		if found {
			firstErr = cmp.Or(firstErr, v.ShowTrouble(ctx, d))
		}
	}
	return firstErr
}

// ShowAllTrouble brings the whole list up to date, as it must be after an upgrade, or when Temporal has lost its data.
func (v Display) ShowAllTrouble(ctx context.Context) error {
	firstErr := v.review(ctx, NeedsPerson)
	ids, err := v.Engine.IDs(ctx)
	for _, id := range ids {
		firstErr = cmp.Or(firstErr, v.showIfTroubled(ctx, id))
	}
	return errors.Join(err, firstErr)
}

func (v Display) showIfTroubled(ctx context.Context, id string) error {
	d, err := v.Engine.Document(ctx, id)
	if err != nil {
		return err
	}
	brief, err := inspect.Brief(ctx, d)
	if err != nil || brief.Status == ack.Complete || brief.Status == ack.Cancelled {
		return err
	}
	return v.ShowTrouble(ctx, d)
}

// DocumentOf finds a workflow's document. There may be none, since the namespace may also serve another store.
func (v Display) DocumentOf(ctx context.Context, run *workflow.WorkflowExecutionInfo) (d *document.Document, found bool) {
	d, err := v.Engine.Document(ctx, keywordOf(run, DocumentAttribute))
	return d, err == nil
}

// keywordOf is "" if the run lacks the search attribute.
func keywordOf(run *workflow.WorkflowExecutionInfo, key temporal.SearchAttributeKeyKeyword) (value string) {
	_ = converter.GetDefaultDataConverter().FromPayload(run.GetSearchAttributes().GetIndexedFields()[key.GetName()], &value)
	return value
}
