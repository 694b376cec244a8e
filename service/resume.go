package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/workflows"
)

// checkEvery is how often an open document is checked for workflows that it has lost.
const checkEvery = 30 * time.Second

// Resume starts whatever an open document lacks: its parent, children or settler may never have been started, or
// been terminated, or lost with their history. It also wakes the steps that wait.
func (s *Service) Resume(ctx context.Context, d *document.Document) error {
	unfinished, err := s.Engine.Replay.Unfinished(ctx, d)
	if err != nil {
		return err
	}
	if !unfinished {
		return nil
	}
	return s.restart(ctx, d, withChildren)
}

// restartScope says whether restart also sees to a document's children.
type restartScope bool

const (
	withChildren    restartScope = true
	withoutChildren restartScope = false
)

// restart wakes a document's steps, and starts or signals the workflows whose turn it is. While the parent has yet to
// hand over, that is the parent alone. After that, it is the children and the settler.
func (s *Service) restart(ctx context.Context, d *document.Document, scope restartScope) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	if _, err := s.display().CancelIfTerminated(ctx, d); err != nil {
		return err
	}
	s.wakeSteps(ctx, d)
	parentRuns, err := s.display().IsRunning(ctx, d.ID)
	if err != nil {
		return err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	if status.Phase() == ack.Running {
		s.showTrouble(ctx, d)
	}
	awaitsSplit := !status.Cleared && !status.Ended() && !status.Held()
	parentsTurn := status.Dispatching() || awaitsSplit
	if parentsTurn && !parentRuns {
		return s.restartParent(ctx, d)
	}
	if parentRuns && (status.AnyReleased() || status.Ended()) {
		if _, err := s.signal(ctx, d.ID, workflows.ReleaseSignal); err != nil {
			return err
		}
	}
	// An end or a fault is acknowledged at once, wherever the parent is.
	if parentsTurn && !status.Ended() && !status.Faulted() {
		return nil
	}
	if scope == withChildren {
		if err := s.restartChildren(ctx, d); err != nil {
			return err
		}
	}
	return activities.WakeSettler(ctx, c.Client, s.display().Ref(d), d.Queue)
}

// restartChildren starts a workflow for each unfinished unit that has none.
func (s *Service) restartChildren(ctx context.Context, d *document.Document) error {
	// A unit that cannot be read must not hold up those that were found before it.
	units, listErr := s.Engine.Replay.UnfinishedUnits(ctx, d)
	err := forEachUnit(ctx, units, func(ctx context.Context, unit activities.Unit) error { return s.display().RestartChild(ctx, d, unit) })
	return errors.Join(listErr, err)
}

// forEachUnit calls do for a few units at a time, and stops at the first error.
func forEachUnit(ctx context.Context, units []activities.Unit, do func(context.Context, activities.Unit) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, unit := range units {
		group.Go(func() error { return do(ctx, unit) })
	}
	return group.Wait()
}

// resumeIfStuck is Resume for the routine check of an open document. It signals and wakes nothing that is merely
// waiting, since Temporal Cloud would bill each such call.
func (s *Service) resumeIfStuck(ctx context.Context, d *document.Document) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	// The settler may have missed the signal to batch or to acknowledge, and the parent that of a release.
	settlerIsDue := status.Phase() != ack.Running || status.BarrierOpen() && len(status.Unbatched) > 0
	parentIsDue := status.AnyReleased() && !status.Paused && !status.Tried()
	if status.Ended() || settlerIsDue || parentIsDue {
		return s.Resume(ctx, d)
	}

	inCharge := activities.SettlerID(d.ID)
	if status.Dispatching() {
		inCharge = d.ID
	}
	running, err := s.display().IsRunning(ctx, inCharge)
	if err != nil {
		return err
	}
	switch {
	case !running:
		return s.Resume(ctx, d)
	case status.Dispatching():
		return s.handOverForIdleParent(ctx, d, status)
	default:
		return s.restartChildren(ctx, d)
	}
}

// handOverForIdleParent records the hand-over again if the parent has nothing left to start and the store has lost that
// record. The parent would otherwise wait for the settler, and the settler for the parent.
func (s *Service) handOverForIdleParent(ctx context.Context, d *document.Document, status *document.Status) error {
	if !status.Cleared || status.Held() || status.Mapped < status.Actual {
		return nil
	}
	parent, err := s.cluster.Client.DescribeWorkflowExecution(ctx, d.ID, "")
	if err != nil {
		return fmt.Errorf("ask Temporal about workflow %s: %w", d.ID, err)
	}
	if len(parent.GetPendingActivities()) > 0 || len(parent.GetPendingChildren()) > 0 {
		return nil
	}
	left, err := s.Engine.Stage.LeaveFirstRound(ctx, d)
	if err != nil || !left {
		return err
	}
	return s.Resume(ctx, d)
}
