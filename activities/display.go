package activities

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/step/stage"
)

// Display starts a document's workflows (start.go), and keeps what the web UI shows of it in step with the store.
//
// Temporal cannot change a run that has ended. So a new revision gives the Document a further run (present.go), and
// likewise each Transaction or Pack whose failure is new or mended (failures.go). Earlier runs stay red, so what still
// needs a person is an open workflow of its own (attention.go). A termination is carried out as a cancellation
// (terminated.go). Each of these compares first, and so can be repeated.
type Display struct {
	Engine    *engine.Engine
	Client    client.Client
	Namespace string
	// Embedded is that of the Ref of each workflow that is started.
	Embedded bool
}

func (a *Activities) display(ctx context.Context, ref Ref) Display {
	return Display{Engine: a.Engine, Client: a.Client, Namespace: activity.GetInfo(ctx).Namespace, Embedded: ref.Embedded}
}

// Ref names a document in the input of a workflow.
func (v Display) Ref(d *document.Document) Ref {
	return Ref{Document: d.ID, Flow: d.Flow, Embedded: v.Embedded, SmallInput: d.Size <= stage.SmallUnit}
}

// Warn logs an error of the display. No document waits for the web UI, since a cluster's search can be down by itself.
func (v Display) Warn(ctx context.Context, d *document.Document, err error) {
	if err != nil && ctx.Err() == nil {
		v.Engine.Logger.Warn("the web UI may not show the present state of a document", "document", d.ID, "error", err)
	}
}

// describe returns a workflow's latest run, or nil if it has none.
func (v Display) describe(ctx context.Context, id string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	described, err := v.Client.DescribeWorkflowExecution(ctx, id, "")
	if unlessGone(err) != nil {
		return nil, fmt.Errorf("ask Temporal about workflow %s: %w", id, err)
	}
	return described, nil
}

// IsRunning reports whether a workflow is open and has had a task.
func (v Display) IsRunning(ctx context.Context, id string) (bool, error) {
	described, err := v.describe(ctx, id)
	return IsRunning(described.GetWorkflowExecutionInfo()), err
}

func isOpen(run *workflow.WorkflowExecutionInfo) bool {
	return run.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// closeTimeout is how long runs that have only something to show are given to end.
const closeTimeout = 5 * time.Second

// AwaitClosed returns once none of some workflows is known to be open, or after closeTimeout.
func (v Display) AwaitClosed(ctx context.Context, ids ...string) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	began := time.Now()
	for _, id := range ids {
		for {
			described, _ := v.describe(ctx, id)
			if !isOpen(described.GetWorkflowExecutionInfo()) || wait.For(ctx, v.Engine.Pace(began)) != nil {
				break
			}
		}
	}
}

// lastEvent returns the event that has ended a run.
func (v Display) lastEvent(ctx context.Context, run *workflow.WorkflowExecutionInfo) (*history.HistoryEvent, error) {
	id := run.GetExecution().GetWorkflowId()
	events := v.Client.GetWorkflowHistory(ctx, id, run.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT)
	if !events.HasNext() {
		return nil, nil
	}
	event, err := events.Next()
	if unlessGone(err) != nil {
		return nil, fmt.Errorf("read the end of workflow %s: %w", id, err)
	}
	return event, nil
}

// find returns the runs that a search finds.
func (v Display) find(ctx context.Context, query string) (runs []*workflow.WorkflowExecutionInfo, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := v.Client.ListWorkflow(ctx, request)
		if err != nil {
			return nil, fmt.Errorf("search Temporal for %s: %w", query, err)
		}
		runs = append(runs, page.GetExecutions()...)
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

// pageLink is Markdown that leads to a workflow's page. It is relative, and so holds at any address of the web UI.
func pageLink(namespace, label, id string) string {
	return fmt.Sprintf("[%s](/namespaces/%s/workflows/%s)", label, url.PathEscape(namespace), url.PathEscape(id))
}

func searchLink(namespace, label, query string) string {
	return fmt.Sprintf("[%s](/namespaces/%s/workflows?query=%s)", label, url.PathEscape(namespace), url.QueryEscape(query))
}

// LinksHint is for the first page of a Document, which itself can have no links.
const LinksHint = "The tab User Metadata links to the failures, the settler and all other workflows."

// Links is Markdown that leads to all workflows of a document, failures first.
func Links(namespace, id string) string {
	all := fmt.Sprintf("%s = %q", DocumentAttribute.GetName(), id)
	return "- " + searchLink(namespace, "What needs a person now", all+" AND "+NeedsPerson) +
		"\n- " + searchLink(namespace, "Runs that have failed", all+` AND ExecutionStatus = "Failed"`) +
		"\n- " + searchLink(namespace, "Runs that are at work", all+` AND ExecutionStatus = "Running"`) +
		"\n- " + searchLink(namespace, "All transactions and packs", all+` AND WorkflowType IN ("Transaction", "Pack")`) +
		"\n- " + pageLink(namespace, "The settler, which sends the batches and the acknowledgement", SettlerID(id)) +
		"\n- " + searchLink(namespace, "All runs of the document", all+` AND WorkflowType = "Document"`)
}
