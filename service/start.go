package service

import (
	"context"

	"go.temporal.io/api/enums/v1"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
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
	if _, err := s.Cluster(ctx); err != nil {
		return err
	}
	return s.display().StartParent(ctx, d, reuse)
}

// startChild starts a unit's workflow without a parent.
func (s *Service) startChild(ctx context.Context, d *document.Document, unit activities.Unit) error {
	return s.display().StartChild(ctx, d, unit, activities.RoleWork)
}
