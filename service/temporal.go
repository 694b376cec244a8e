package service

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
)

// isNotFound reports whether Temporal lacks a workflow or schedule, or has the workflow only as a closed one.
func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

func (s *Service) display() activities.Display {
	return activities.Display{Engine: s.Engine, Client: s.cluster.Client, Namespace: s.cluster.Namespace, Embedded: s.cluster.Embedded}
}

// showTrouble brings the web UI's list of what needs a person up to date for a document.
func (s *Service) showTrouble(ctx context.Context, d *document.Document) {
	s.display().Warn(ctx, d, s.display().ShowTrouble(ctx, d))
}

// signal signals a workflow, and reports whether it is running.
func (s *Service) signal(ctx context.Context, workflowID, name string) (running bool, err error) {
	err = s.cluster.Client.SignalWorkflow(ctx, workflowID, "", name, nil)
	if isNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("signal workflow %s: %w", workflowID, err)
	}
	return true, nil
}

// terminate ends a workflow, if it is running.
func (s *Service) terminate(ctx context.Context, workflowID, reason string) error {
	err := s.cluster.Client.TerminateWorkflow(ctx, workflowID, "", reason)
	if err != nil && !isNotFound(err) {
		return fmt.Errorf("terminate workflow %s: %w", workflowID, err)
	}
	return nil
}

func (s *Service) waker() activities.Waker {
	return activities.Waker{Client: s.cluster.Client, Namespace: s.cluster.Namespace}
}

// wakeSteps cuts the retry delays of a document's steps short. Where Temporal does not allow that, they run out.
func (s *Service) wakeSteps(ctx context.Context, d *document.Document) {
	err := s.waker().WakeDocument(ctx, d)
	if err != nil && ctx.Err() == nil {
		s.Engine.Logger.Warn("the document goes on within five minutes, and not at once", "document", d.ID, "error", err)
	}
}

// childID is the workflow id of a document's unit.
func childID(documentID string, unit activities.Unit) string {
	return activities.ChildOf(activities.UnitInput{Ref: activities.Ref{Document: documentID}, Unit: unit}).ID
}
