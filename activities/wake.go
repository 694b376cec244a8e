package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	activitypb "go.temporal.io/api/activity/v1"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/process/wait"
)

// Waker cuts the retry delays of waiting steps short.
type Waker struct {
	Client    client.Client
	Namespace string
}

// WakeDocument has a document's steps look at it again, after a move such as resume, release or cancel. Steps that
// keep to a receiver's pace are woken only if the document has ended.
func (w Waker) WakeDocument(ctx context.Context, d *document.Document) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	codes := []string{codeHalted, codeTargetDown, codeFault, codeFlow, codeDiskFull}
	if state.Ended() {
		codes = append(codes, codeWaiting)
	}
	return w.wake(ctx, fmt.Sprintf("%s = %q", DocumentAttribute.GetName(), d.ID), codes)
}

// wakeBacklog wakes the steps of a flow that wait for a receiver to come back.
func (w Waker) wakeBacklog(ctx context.Context, flow string) error {
	return w.wake(ctx, fmt.Sprintf("%s = %q", FlowAttribute.GetName(), flow), []string{codeTargetDown})
}

func (w Waker) wake(ctx context.Context, query string, codes []string) error {
	var waking errgroup.Group
	waking.SetLimit(8)
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query + " AND ExecutionStatus = 'Running'"}
	for {
		page, err := w.Client.ListWorkflow(ctx, request)
		for _, found := range page.GetExecutions() {
			waking.Go(func() error { return w.wakeWorkflow(ctx, found.GetExecution(), codes) })
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) > 0 {
			continue
		}
		if err := errors.Join(err, waking.Wait()); err != nil {
			return fmt.Errorf("waking the steps that wait: %w", err)
		}
		return nil
	}
}

// wakeWorkflow updates none of the options of each sleeping activity. Temporal then schedules its next attempt by the
// workflow's retry policy, which is at most two seconds after the last. A reset of the activity would do too, but
// would break off an attempt that has just begun, and so repeat what that has in flight.
func (w Waker) wakeWorkflow(ctx context.Context, execution *common.WorkflowExecution, codes []string) error {
	steps, err := w.pendingSteps(ctx, execution)
	if err != nil {
		return unlessGone(err)
	}
	for _, step := range steps {
		sleeps := step.GetNextAttemptScheduleTime() != nil && step.GetCurrentRetryInterval().AsDuration() > LongestPolicyDelay
		if !sleeps || !slices.Contains(codes, lastCode(step)) {
			continue
		}
		_, err := w.Client.WorkflowService().UpdateActivityOptions(ctx, &workflowservice.UpdateActivityOptionsRequest{
			Namespace: w.Namespace, Execution: execution,
			Activity:        &workflowservice.UpdateActivityOptionsRequest_Id{Id: step.GetActivityId()},
			ActivityOptions: &activitypb.ActivityOptions{}, UpdateMask: &fieldmaskpb.FieldMask{},
		})
		if err := unlessGone(err); err != nil {
			return err
		}
	}
	return nil
}

// pendingSteps returns a workflow's activities. A halted step that is just checking the document's state cannot be woken,
// and may miss the change, so it first gets a moment to go back to sleep.
func (w Waker) pendingSteps(ctx context.Context, execution *common.WorkflowExecution) ([]*workflow.PendingActivityInfo, error) {
	described, err := w.Client.DescribeWorkflowExecution(ctx, execution.GetWorkflowId(), execution.GetRunId())
	checking := slices.ContainsFunc(described.GetPendingActivities(), func(step *workflow.PendingActivityInfo) bool {
		return step.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && lastCode(step) == codeHalted
	})
	if checking && wait.For(ctx, 200*time.Millisecond) == nil {
		described, err = w.Client.DescribeWorkflowExecution(ctx, execution.GetWorkflowId(), execution.GetRunId())
	}
	return described.GetPendingActivities(), err
}

func lastCode(step *workflow.PendingActivityInfo) string {
	return step.GetLastFailure().GetApplicationFailureInfo().GetType()
}

// LongestPolicyDelay is the longest retry delay of a step that names none itself.
const LongestPolicyDelay = 2 * time.Second

func unlessGone(err error) error {
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}
