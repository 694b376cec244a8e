package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/errgroup"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// ReplayOptions narrows or corrects a replay.
type ReplayOptions struct {
	// Flow is a corrected flow, or nil.
	Flow *document.Flow
	// Key limits the replay to the transactions with this business key.
	Key *string
}

// ErrNothingToReplay says that the document has nothing invalid or failed.
var ErrNothingToReplay = errors.New("there is nothing to replay")

// Replay resets the workflows that hold invalid or failed transactions. It returns the document to wait for, which is
// a new one if nothing had been sent and the corrected flow must read the input afresh.
func (s *Service) Replay(ctx context.Context, d *document.Document, options ReplayOptions) (*document.Document, error) {
	c, err := s.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	control, err := d.Control(ctx)
	if err != nil {
		return nil, err
	}
	if control.Ending == ledger.Cancelled {
		return nil, fmt.Errorf("%s was cancelled, which is final; run --again sends all of it anew", d.ID)
	}
	if control.Purged() && options.Flow != nil {
		return nil, fmt.Errorf("%s is purged, so its input is gone; to run it under this flow: starter run FLOW FILE --again", d.ID)
	} else if control.Purged() {
		return d, ErrNothingToReplay
	}
	if options.Flow != nil {
		if err := d.Correct(ctx, options.Flow); errors.Is(err, document.ErrStartOver) {
			return s.startOver(ctx, d, control, options.Flow)
		} else if err != nil {
			return nil, err
		}
	}
	if control.Refused || control.Hold != "" {
		return d, ErrNothingToReplay
	}
	if err := s.attendOrLeave(ctx, d); err != nil {
		return nil, err
	}
	units, work, err := d.Reopen(ctx, options.Key)
	if err != nil {
		return nil, err
	}
	if unfinished, err := d.Unfinished(ctx); err != nil {
		return nil, err
	} else if !work && !unfinished {
		return d, ErrNothingToReplay
	}
	err = eachUnit(ctx, units, func(ctx context.Context, unit activities.Unit) error {
		err := reset(ctx, c.Client.WorkflowService(), c.Namespace, childID(d.ID, unit))
		if isNotFound(err) {
			return s.startChild(ctx, d, unit)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, s.revive(ctx, d, func() error { return nil })
}

func eachUnit(ctx context.Context, units []activities.Unit, do func(context.Context, activities.Unit) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, unit := range units {
		group.Go(func() error { return do(ctx, unit) })
	}
	return group.Wait()
}

// reset goes back to the first workflow task; any later one would replay the recorded failure.
func reset(ctx context.Context, temporal workflowservice.WorkflowServiceClient, namespace, workflowID string) error {
	execution := &common.WorkflowExecution{WorkflowId: workflowID}
	// A worker that finds the document open may start a newer run at any moment, so both calls name the same one.
	described, err := temporal.DescribeWorkflowExecution(ctx, &workflowservice.DescribeWorkflowExecutionRequest{Namespace: namespace, Execution: execution})
	if err != nil {
		return err
	}
	execution = described.GetWorkflowExecutionInfo().GetExecution()
	history, err := temporal.GetWorkflowExecutionHistory(ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
		Namespace: namespace, Execution: execution, MaximumPageSize: 100,
	})
	if err != nil {
		return err
	}
	for _, event := range history.GetHistory().GetEvents() {
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			_, err := temporal.ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
				Namespace: namespace, WorkflowExecution: execution, Reason: "starter replay",
				WorkflowTaskFinishEventId: event.GetEventId(), RequestId: rand.Text(),
			})
			return err
		}
	}
	return serviceerror.NewNotFound("the workflow has not got past its first task")
}

// withdraw cancels a document, and makes sure that nothing of it was sent.
func (s *Service) withdraw(ctx context.Context, d *document.Document, before document.Control) error {
	if err := s.Cancel(ctx, d); err != nil {
		return err
	}
	_, interruption := s.Wait(ctx, d)
	standing, err := d.Stand(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	// Once the cancellation is acknowledged, the wait was only for a receiver to hear of it, and the successor can go on.
	if interruption != nil && standing.Ack == before.Ack {
		return fmt.Errorf("%s is cancelled, and nothing runs in its place; submit its file with run --again: %w", d.ID, interruption)
	}
	if standing.Status() != ack.Cancelled || standing.Tried() {
		return fmt.Errorf("%s began to send before it could be withdrawn, and is now cancelled", d.ID)
	}
	return nil
}

// startOver submits the stored input of a document of which nothing was sent under a corrected flow. The old one is
// withdrawn only once the copy is safe, so a failure before that leaves it as it was.
func (s *Service) startOver(ctx context.Context, old *document.Document, control document.Control, f *document.Flow) (*document.Document, error) {
	input, err := old.Input(ctx)
	if err != nil {
		return nil, fmt.Errorf("the input is not in the store; submit the file again: %w", err)
	}
	defer func() { _ = input.Close() }()
	original, writer := io.Pipe()
	defer func() { _ = original.Close() }()
	go func() {
		encoder := old.Encoding.Encode(writer)
		_, err := io.CopyBuffer(encoder, io.NewSectionReader(input, 0, input.Size()), make([]byte, 4<<20))
		_ = writer.CloseWithError(errors.Join(err, encoder.Close()))
	}()
	queue := old.Queue
	if strings.HasPrefix(queue, flowQueuePrefix) || len(f.GoMappers()) > 0 {
		queue = FlowQueue(f)
	}
	submission := document.Submission{Flow: f, Name: old.Name, Content: original, Queue: queue, Replaces: old}
	if !control.Refused {
		submission.Stored = func(ctx context.Context) error { return s.withdraw(ctx, old, control) }
	}
	d, _, err := s.Engine.Submit(ctx, submission)
	if err != nil {
		return nil, err
	}
	s.Engine.Logger.Warn("nothing of "+old.ID+" was sent, so it starts over under the corrected flow", "as", d.ID)
	return d, s.Start(ctx, d)
}
