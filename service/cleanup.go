package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/step/retention"
	"example.com/tranche/workflows"
)

const (
	cleanEvery = time.Hour
	// scheduledRunsKept is how many finished polls and clean-ups stay in Temporal.
	scheduledRunsKept = 50
	// maxNotDue ends the clean-up of a command after so many documents that are not due, and so within milliseconds.
	maxNotDue = 100
	// settleTimeout is how long a clean-up waits for one document. That may be waiting for the receiver of its
	// acknowledgement, which must not hold up the rest.
	settleTimeout = 30 * time.Second
)

// CleanUp purges every document that is due, and removes what interrupted work has left.
func (s *Service) CleanUp(ctx context.Context) (retention.Cleaned, error) {
	return s.Engine.Retention.CleanUp(ctx, retention.Options{Settle: s.settle})
}

// CleanInPassing cleans up beside a command's own work, for stores that never see a worker. Stop cuts it short.
func (s *Service) CleanInPassing(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if _, err := s.Engine.Retention.CleanUp(ctx, retention.Options{MaxNotDue: maxNotDue, Settle: s.settle}); err != nil {
			s.Engine.Logger.Debug("the clean-up was cut short", "error", err)
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// settle runs a document that the clean-up has ended to its acknowledgement. Running out of time is no error.
func (s *Service) settle(ctx context.Context, d *document.Document) error {
	waiting, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	err := s.Launch(ctx, d, false)
	if err == nil {
		_, err = s.Wait(waiting, d)
	}
	if waiting.Err() != nil {
		return ctx.Err()
	}
	return err
}

// serveCleanUp schedules the store's clean-up, and runs its share of the passes.
func (s *Service) serveCleanUp(ctx context.Context) (stop func(), err error) {
	// A namespace may serve several stores, so the name has a hash of this one's location.
	queue := fmt.Sprintf("%sclean-up-%.4x", queuePrefix, sha256.Sum256([]byte(s.Location)))
	_, err = s.cluster.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:            queue,
		Spec:          client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: cleanEvery, Offset: cleanEvery / 2}}},
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		CatchupWindow: catchUpWindow,
		Action:        &client.ScheduleWorkflowAction{ID: "clean-up", Workflow: workflows.CleanUp, TaskQueue: queue, StaticSummary: "Clean-up of the store"},
	})
	if err != nil && !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil, fmt.Errorf("schedule the clean-up: %w", err)
	}
	w := s.backgroundWorker(queue)
	w.RegisterWorkflow(workflows.CleanUp)
	w.RegisterActivity(&activities.Cleaning{Clean: s.scheduledCleanUp})
	return w.Stop, startWorker(w, queue)
}

// scheduledCleanUp cleans the store and Temporal.
func (s *Service) scheduledCleanUp(ctx context.Context) (retention.Cleaned, error) {
	// A pass that fails may still have removed something.
	cleaned, err := s.CleanUp(ctx)
	if cleaned != (retention.Cleaned{}) {
		s.Engine.Logger.Info("the store is cleaned", "documents", cleaned.Documents, "orphans", cleaned.Orphans, "bytes", cleaned.Bytes)
	}
	s.showAllTrouble(ctx)
	if err := s.deleteOldScheduledRuns(ctx); err != nil {
		s.Engine.Logger.Debug("old polls are left to the namespace's retention", "error", err)
	}
	return cleaned, err
}

func (s *Service) showAllTrouble(ctx context.Context) {
	if err := s.display().ShowAllTrouble(ctx); err != nil && ctx.Err() == nil {
		s.Engine.Logger.Warn("the web UI's list of what needs a person may be incomplete", "error", err)
	}
}

// deleteOldScheduledRuns deletes all but the latest finished polls and clean-ups, which would outnumber the documents.
func (s *Service) deleteOldScheduledRuns(ctx context.Context) error {
	query := "WorkflowType IN ('Poll', 'CleanUp') AND ExecutionStatus = 'Completed' AND TaskQueue STARTS_WITH '" + queuePrefix + "'"
	page, err := s.cluster.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1000})
	if err != nil {
		return fmt.Errorf("list the finished runs of schedules: %w", err)
	}
	runs := page.GetExecutions()
	for _, run := range runs[min(scheduledRunsKept, len(runs)):] {
		request := &workflowservice.DeleteWorkflowExecutionRequest{Namespace: s.cluster.Namespace, WorkflowExecution: run.GetExecution()}
		if _, err := s.cluster.Client.WorkflowService().DeleteWorkflowExecution(ctx, request); err != nil {
			return fmt.Errorf("delete workflow %s: %w", run.GetExecution().GetWorkflowId(), err)
		}
	}
	return nil
}
