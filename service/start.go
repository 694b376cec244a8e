package service

import (
	"context"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/workflows"
)

// Launch starts a fresh document, and resumes a known one if it is unfinished.
func (s *Service) Launch(ctx context.Context, d *document.Document, fresh bool) error {
	if fresh {
		return s.Start(ctx, d)
	}
	open, err := d.IsOpen(ctx)
	if err != nil {
		return err
	}
	if !open {
		return nil
	}
	if _, err := s.ensureWorker(ctx, d); err != nil {
		return err
	}
	return s.Resume(ctx, d)
}

// Start starts a document's workflow, unless it has been started before.
func (s *Service) Start(ctx context.Context, d *document.Document) error {
	return s.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
}

// restartParent starts a document's workflow, unless it is running.
func (s *Service) restartParent(ctx context.Context, d *document.Document) error {
	return s.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE)
}

func (s *Service) startParent(ctx context.Context, d *document.Document, reuse enums.WorkflowIdReusePolicy) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	ref := s.ref(d)
	// An id that is taken is no error, since WorkflowExecutionErrorWhenAlreadyStarted is not set.
	options := client.StartWorkflowOptions{
		ID:                    d.ID,
		TaskQueue:             d.Queue,
		WorkflowTaskTimeout:   ref.TaskTimeout(),
		WorkflowIDReusePolicy: reuse,
		TypedSearchAttributes: ref.Attributes(""),
		StaticSummary:         fmt.Sprintf("Flow %s, %s", d.Flow, formatSize(d.Size)),
	}
	if _, err := c.Client.ExecuteWorkflow(ctx, options, workflows.Document, workflows.DocumentInput{Ref: ref}); err != nil {
		return fmt.Errorf("start workflow %s: %w", d.ID, err)
	}
	return nil
}

func formatSize(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// startChild starts a unit's workflow without a parent.
//
// It uses signal-with-start in order to free a stranded child as well. Temporal gives a child its first task only once
// the parent has recorded the start, so a reset of the parent in between leaves it open with no task. A signal makes one.
func (s *Service) startChild(ctx context.Context, d *document.Document, unit activities.Unit) error {
	in := activities.UnitInput{Ref: s.ref(d), Unit: unit}
	child := workflows.ChildOf(in)
	options := client.StartWorkflowOptions{
		TaskQueue:             d.Queue,
		WorkflowTaskTimeout:   in.TaskTimeout(),
		TypedSearchAttributes: in.Attributes(unit.Key),
		StaticSummary:         child.Summary,
	}
	if _, err := s.cluster.Client.SignalWithStartWorkflow(ctx, child.ID, activities.WakeSignal, nil, options, child.Workflow, in); err != nil {
		return fmt.Errorf("start workflow %s: %w", child.ID, err)
	}
	return nil
}
