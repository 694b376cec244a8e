package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/replay"
)

// ReplayOptions narrows or corrects a replay.
type ReplayOptions struct {
	// Flow is a corrected flow, or nil.
	Flow *flows.Flow
	// Key limits the replay to the transactions with this business key.
	Key *string
	// Unrelated says that the documents which may correct its rejects, and are not linked to them, do not.
	Unrelated bool
}

// ErrNothingToReplay says that the document has nothing invalid or failed.
var ErrNothingToReplay = errors.New("there is nothing to replay")

// Replay resets the workflows that hold invalid or failed transactions. It returns the document to wait for, which is
// a new one if nothing had been sent and the corrected flow must read the input afresh.
func (s *Service) Replay(ctx context.Context, d *document.Document, options ReplayOptions) (*document.Document, error) {
	if _, err := s.Cluster(ctx); err != nil {
		return nil, err
	}
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	switch {
	case state.Ending == ledger.Cancelled:
		return s.replayCancelled(ctx, d, state, options.Flow)
	case state.Purged && options.Flow != nil:
		return nil, fmt.Errorf("%s is purged, so its input is gone; to run it under this flow: starter run FLOW FILE --again", d.ID)
	case state.Purged:
		return d, ErrNothingToReplay
	}
	if options.Flow != nil && !options.Unrelated {
		if err := s.Engine.Corrections.RequireNoSuspects(ctx, d); err != nil {
			return nil, err
		}
	}
	if options.Flow != nil {
		err := s.Engine.Replay.Correct(ctx, d, options.Flow)
		if errors.Is(err, replay.ErrStartOver) {
			return s.startOver(ctx, d, state, options.Flow)
		}
		if err != nil {
			return nil, err
		}
	}
	if state.Refused || state.Held() {
		return d, ErrNothingToReplay
	}
	return d, s.replayFailures(ctx, d, options.Key)
}

// replayFailures reopens what is invalid or failed in the ledger, and then has the workflows redo it.
func (s *Service) replayFailures(ctx context.Context, d *document.Document, key *string) error {
	if err := s.ensureWorkerIfAble(ctx, d); err != nil {
		return err
	}
	units, reopened, err := s.Engine.Replay.Reopen(ctx, d, key)
	if err != nil {
		return err
	}
	unfinished, err := s.Engine.Replay.Unfinished(ctx, d)
	if err != nil {
		return err
	}
	if !reopened && !unfinished {
		return ErrNothingToReplay
	}
	err = forEachUnit(ctx, units, func(ctx context.Context, unit activities.Unit) error { return s.replayUnit(ctx, d, unit) })
	if err != nil {
		return err
	}
	return s.restart(ctx, d, withoutChildren)
}

// replayUnit resets a unit's workflow, or starts a new one if Temporal has none to reset.
func (s *Service) replayUnit(ctx context.Context, d *document.Document, unit activities.Unit) error {
	id := childID(d.ID, unit)
	err := s.reset(ctx, id)
	if isNotFound(err) {
		return s.startChild(ctx, d, unit)
	}
	if err != nil {
		return fmt.Errorf("reset workflow %s: %w", id, err)
	}
	return nil
}

// reset takes a workflow back to its first workflow task. Any later one would replay the recorded failure.
func (s *Service) reset(ctx context.Context, workflowID string) error {
	// A worker that finds the document open may start a newer run at any moment, so the later calls name this one.
	described, err := s.cluster.Client.DescribeWorkflowExecution(ctx, workflowID, "")
	if err != nil {
		return err
	}
	run := described.GetWorkflowExecutionInfo().GetExecution()
	eventID, err := s.firstTaskOf(ctx, run)
	if err != nil {
		return err
	}
	_, err = s.cluster.Client.WorkflowService().ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
		Namespace:                 s.cluster.Namespace,
		WorkflowExecution:         run,
		Reason:                    "starter replay",
		WorkflowTaskFinishEventId: eventID,
		RequestId:                 rand.Text(),
	})
	return err
}

// firstTaskOf returns the id of the event that completed a run's first workflow task.
func (s *Service) firstTaskOf(ctx context.Context, run *common.WorkflowExecution) (int64, error) {
	page, err := s.cluster.Client.WorkflowService().GetWorkflowExecutionHistory(ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
		Namespace:       s.cluster.Namespace,
		Execution:       run,
		MaximumPageSize: 100,
	})
	if err != nil {
		return 0, err
	}
	for _, event := range page.GetHistory().GetEvents() {
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			return event.GetEventId(), nil
		}
	}
	return 0, serviceerror.NewNotFound("the workflow has not got past its first task")
}
