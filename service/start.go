package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/workflows"
)

// isNotFound reports whether Temporal lacks a workflow or schedule, or has the workflow only as a closed one.
func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

func unlessNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}

// Launch starts a fresh document, and resumes a known one if it is unfinished.
func (s *Service) Launch(ctx context.Context, d *document.Document, fresh bool) error {
	if fresh {
		return s.Start(ctx, d)
	}
	if open, err := d.IsOpen(ctx); err != nil || !open {
		return err
	}
	if _, err := s.attend(ctx, d); err != nil {
		return err
	}
	return s.Resume(ctx, d)
}

// Start starts a document's workflow, unless it has been started before.
func (s *Service) Start(ctx context.Context, d *document.Document) error {
	return s.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
}

func (s *Service) startParent(ctx context.Context, d *document.Document, reuse enums.WorkflowIdReusePolicy) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	ref := s.ref(d)
	// Without WorkflowExecutionErrorWhenAlreadyStarted, an id that is taken is no error.
	_, err = c.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: d.ID, TaskQueue: d.Queue, WorkflowTaskTimeout: ref.TaskTimeout(), WorkflowIDReusePolicy: reuse,
		TypedSearchAttributes: ref.Attributes(""), StaticSummary: fmt.Sprintf("Flow %s, %s", d.Flow, sizeOf(d.Size)),
	}, workflows.Document, workflows.DocumentInput{Ref: ref})
	return err
}

func sizeOf(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func childID(document string, unit activities.Unit) string {
	return workflows.ChildOf(activities.UnitInput{Ref: activities.Ref{Document: document}, Unit: unit}).ID
}

// startChild also frees a child that is stranded. Temporal gives a child its first task only once the parent has
// recorded the start, so a reset of the parent in between leaves it running with no task. The signal makes one.
func (s *Service) startChild(ctx context.Context, d *document.Document, unit activities.Unit) error {
	in := activities.UnitInput{Ref: s.ref(d), Unit: unit}
	child := workflows.ChildOf(in)
	_, err := s.cluster.Client.SignalWithStartWorkflow(ctx, child.ID, activities.WakeSignal, nil, client.StartWorkflowOptions{
		TaskQueue: d.Queue, WorkflowTaskTimeout: in.TaskTimeout(), StaticSummary: child.Summary,
		TypedSearchAttributes: in.Attributes(unit.Key),
	}, child.Workflow, in)
	return err
}

// isRunning is false also for a workflow that has never had a task.
func (s *Service) isRunning(ctx context.Context, workflowID string) (bool, error) {
	described, err := s.cluster.Client.DescribeWorkflowExecution(ctx, workflowID, "")
	if isNotFound(err) {
		return false, nil
	}
	info := described.GetWorkflowExecutionInfo()
	return info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && info.GetHistoryLength() > 1, err
}

// Resume starts whatever an open document lacks: its parent, children or settler may never have been started, or
// been terminated, or lost with their history. It also wakes the steps that wait.
func (s *Service) Resume(ctx context.Context, d *document.Document) error {
	unfinished, err := d.Unfinished(ctx)
	if err != nil || !unfinished {
		return err
	}
	return s.revive(ctx, d, func() error { return s.resumeChildren(ctx, d) })
}

// lookOver is Resume for a document that nobody has touched. It signals and wakes nothing that is merely waiting,
// which would be paid for on Temporal Cloud.
func (s *Service) lookOver(ctx context.Context, d *document.Document) error {
	standing, err := d.Stand(ctx)
	if err != nil {
		return err
	}
	// The settler may have missed the signal to batch or to acknowledge, and the parent that of a release.
	settlerOwes := standing.Status() != ack.Running || standing.BarrierOpen() && len(standing.Unbatched) > 0
	parentOwes := standing.Released() && !standing.Paused && !standing.Tried()
	if standing.Ended() || settlerOwes || parentOwes {
		return s.Resume(ctx, d)
	}
	leader := activities.SettlerID(d.ID)
	if standing.Dispatching() {
		leader = d.ID
	}
	running, err := s.isRunning(ctx, leader)
	switch {
	case err != nil:
		return err
	case !running:
		return s.Resume(ctx, d)
	case standing.Dispatching():
		return s.handOverForIdleParent(ctx, d, standing)
	default:
		return s.resumeChildren(ctx, d)
	}
}

// handOverForIdleParent opens the barrier if the parent has nothing left to start, and the record of that is gone from
// the store. It would otherwise wait for the settler, and the settler for it.
func (s *Service) handOverForIdleParent(ctx context.Context, d *document.Document, standing *document.Standing) error {
	if !standing.Cleared() || standing.Hold != "" || standing.Mapped < standing.Actual {
		return nil
	}
	parent, err := s.cluster.Client.DescribeWorkflowExecution(ctx, d.ID, "")
	if err != nil || len(parent.GetPendingActivities()) > 0 || len(parent.GetPendingChildren()) > 0 {
		return err
	}
	round, err := d.Ledger.List(ctx, ledger.Whole)
	if err != nil || round.Round() > 0 {
		return err
	}
	if err := d.Ledger.Close(ctx, round, ""); err != nil {
		return err
	}
	return s.Resume(ctx, d)
}

func (s *Service) resumeChildren(ctx context.Context, d *document.Document) error {
	owed, err := d.Owed(ctx)
	return errors.Join(err, eachUnit(ctx, owed, func(ctx context.Context, unit activities.Unit) error { return s.resumeChild(ctx, d, unit) }))
}

func (s *Service) waker() activities.Waker {
	return activities.Waker{Client: s.cluster.Client, Namespace: s.cluster.Namespace}
}

// wake cuts the delays of a document's steps short. Where Temporal does not allow that, they end by themselves.
func (s *Service) wake(ctx context.Context, d *document.Document) {
	if err := s.waker().WakeDocument(ctx, d); err != nil && ctx.Err() == nil {
		s.Engine.Logger.Warn("the document goes on within five minutes, and not at once", "document", d.ID, "error", err)
	}
}

// resumeEvery is how often an open document is looked over for workflows that it has lost.
const resumeEvery = 30 * time.Second

// resumeChild looks at the ledger last, since starting a child that has just finished would replay it.
func (s *Service) resumeChild(ctx context.Context, d *document.Document, unit activities.Unit) error {
	if running, err := s.isRunning(ctx, childID(d.ID, unit)); running || err != nil {
		return err
	}
	if standing, err := d.StandUnit(ctx, unit.First); err != nil || !standing.Busy && len(standing.Routes) == 0 {
		return err
	}
	return s.startChild(ctx, d, unit)
}

// revive wakes the steps that wait, sees to the parent and the settler, and calls children if the parent is past
// starting them.
func (s *Service) revive(ctx context.Context, d *document.Document, children func() error) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	s.wake(ctx, d)
	running, err := s.isRunning(ctx, d.ID)
	if err != nil {
		return err
	}
	standing, err := d.Stand(ctx)
	if err != nil {
		return err
	}
	unsplit := !standing.Cleared() && !standing.Ended() && standing.Hold == ""
	switch {
	case running && (standing.Released() || standing.Ended()):
		err = unlessNotFound(c.Client.SignalWorkflow(ctx, d.ID, "", workflows.ReleaseSignal, nil))
	case !running && (standing.Dispatching() || unsplit):
		return s.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE)
	}
	if err != nil || (standing.Dispatching() || unsplit) && !standing.Ended() && !standing.Faulted() {
		return err
	}
	if err := children(); err != nil {
		return err
	}
	return activities.WakeSettler(ctx, c.Client, s.ref(d), d.Queue)
}

// Release lets a held document go on.
func (s *Service) Release(ctx context.Context, d *document.Document) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	if err := s.attendOrLeave(ctx, d); err != nil {
		return err
	}
	control, err := d.Control(ctx)
	if err != nil {
		return err
	}
	if err := d.Release(ctx); err != nil {
		return err
	}
	if control.Faulted() || control.Restored() {
		// Such a hold can come at any point, so it is not known which of the workflows wait.
		return s.Resume(ctx, d)
	}
	s.wake(ctx, d)
	err = c.Client.SignalWorkflow(ctx, d.ID, "", workflows.ReleaseSignal, nil)
	if isNotFound(err) {
		return s.startParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE)
	}
	return err
}

// SettleDoubts records what a person has found out about messages in doubt, and returns how many that settles.
func (s *Service) SettleDoubts(ctx context.Context, d *document.Document, decision document.Decision) (int, error) {
	if err := s.attendOrLeave(ctx, d); err != nil {
		return 0, err
	}
	settled, err := d.Decide(ctx, decision)
	if err != nil || settled == 0 {
		return settled, err
	}
	return settled, s.Resume(ctx, d)
}

// Cancel ends a document for good.
func (s *Service) Cancel(ctx context.Context, d *document.Document) error {
	if err := d.Cancel(ctx); err != nil {
		return err
	}
	return s.revive(ctx, d, func() error { return nil })
}
