package service

import (
	"context"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/step/replay"
	"example.com/tranche/workflows"
)

// Each control is recorded in the store first, and only then are the workflows told. So it takes effect with no worker
// running, and a workflow that is reset obeys it too.

// Pause stops a document's sends until it is resumed, and returns once those in flight are recorded.
func (s *Service) Pause(ctx context.Context, d *document.Document) error {
	if err := d.Pause(ctx); err != nil {
		return err
	}
	// The pause holds even if Temporal cannot be reached.
	if _, err := s.Cluster(ctx); err != nil {
		s.Engine.Logger.Warn("the document is paused, but the web UI does not show that", "error", err)
		return nil
	}
	s.showTrouble(ctx, d)
	_, err := s.signal(ctx, activities.SettlerID(d.ID), activities.WakeSignal)
	s.display().Warn(ctx, d, err)
	return nil
}

// Unpause undoes Pause, if there was one, and starts whatever the document lacks.
func (s *Service) Unpause(ctx context.Context, d *document.Document) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if err := d.Resume(ctx); err != nil {
		return err
	}
	if state.Paused {
		if _, err := s.Cluster(ctx); err != nil {
			return err
		}
		// A worker may finish the document before Resume looks at it, and nothing else would then end this notice.
		s.showTrouble(ctx, d)
	}
	return s.Resume(ctx, d)
}

// Release lets a held document go on.
func (s *Service) Release(ctx context.Context, d *document.Document) error {
	if err := s.ensureWorkerIfAble(ctx, d); err != nil {
		return err
	}
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if err := d.Release(ctx); err != nil {
		return err
	}
	if state.Faulted() || state.Restored() {
		// Such a hold can come at any point, so it is not known which of the workflows wait.
		return s.Resume(ctx, d)
	}
	s.showTrouble(ctx, d)
	s.wakeSteps(ctx, d)
	parentRuns, err := s.signal(ctx, d.ID, workflows.ReleaseSignal)
	if err != nil {
		return err
	}
	if !parentRuns {
		return s.restartParent(ctx, d)
	}
	return nil
}

// SettleDoubts records what a person has found out about messages in doubt, and returns how many that settles.
func (s *Service) SettleDoubts(ctx context.Context, d *document.Document, decision replay.Decision) (int, error) {
	if err := s.ensureWorkerIfAble(ctx, d); err != nil {
		return 0, err
	}
	settled, err := s.Engine.Replay.Decide(ctx, d, decision)
	if err != nil {
		return settled, err
	}
	if settled == 0 {
		return 0, nil
	}
	return settled, s.Resume(ctx, d)
}

// Cancel ends a document for good.
func (s *Service) Cancel(ctx context.Context, d *document.Document) error {
	if err := d.Cancel(ctx); err != nil {
		return err
	}
	return s.restart(ctx, d, withoutChildren)
}
