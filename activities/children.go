package activities

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
)

// ChildrenInput names some child workflows of a document by their ids.
type ChildrenInput struct {
	Ref
	IDs []string
}

// BusyChildren returns the ids of the children that still need a place in their parent's window: those that run and
// are not sending. A parent asks when a child has been silent for long, since a reset can lose its result or signal.
func (a *Activities) BusyChildren(ctx context.Context, in ChildrenInput) ([]string, error) {
	var busy []string
	for _, id := range in.IDs {
		child, err := a.Client.DescribeWorkflowExecution(ctx, id, "")
		if unlessGone(err) != nil {
			return nil, fmt.Errorf("ask Temporal about workflow %s: %w", id, err)
		}
		if IsRunning(child.GetWorkflowExecutionInfo()) && !slices.ContainsFunc(child.GetPendingActivities(), isSend) {
			busy = append(busy, id)
		}
	}
	return busy, nil
}

func isSend(step *workflow.PendingActivityInfo) bool {
	return step.GetActivityType().GetName() == "Send"
}

// IsRunning reports whether a workflow is open and has been given a task. A reset of its parent can leave a child open
// with only its first event, and such a child does nothing until it is signalled.
func IsRunning(info *workflow.WorkflowExecutionInfo) bool {
	return info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && info.GetHistoryLength() > 1
}
