package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/step/mend"
	"example.com/tranche/workflows"
)

// servedQueue is a task queue that this process has claimed.
type servedQueue struct {
	name string
	lock *flock.Flock
	// worker and stopWatching are nil until Serve is called.
	worker       worker.Worker
	stopWatching func()
}

func (q *servedQueue) stop() {
	if q.worker != nil {
		q.worker.Stop()
		q.stopWatching()
	}
	// Other workers may hold the lock of a flow's queue, so its file stays.
	if !isFlowQueue(q.name) {
		_ = os.Remove(q.lock.Path())
	}
	_ = q.lock.Close()
}

// claim tells other processes that this one serves a queue. The caller holds the mutex.
func (s *Service) claim(queue string) (*servedQueue, error) {
	if s.served == nil {
		return nil, errClosed
	}
	if q, claimed := s.served[queue]; claimed {
		return q, nil
	}
	q := &servedQueue{name: queue, lock: s.queueLock(queue)}
	if err := os.MkdirAll(filepath.Dir(q.lock.Path()), 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for the locks of task queues: %w", err)
	}
	if err := q.lock.RLock(); err != nil {
		return nil, fmt.Errorf("lock task queue %s: %w", queue, err)
	}
	s.served[queue] = q
	return q, nil
}

// Serve runs a queue's work in this process until Close.
func (s *Service) Serve(ctx context.Context, queue string) error {
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	q, err := s.claim(queue)
	if err != nil {
		return err
	}
	if q.worker != nil {
		return nil
	}
	options := s.workerOptions()
	options.MaxConcurrentWorkflowTaskPollers = 4
	options.MaxConcurrentActivityTaskPollers = 4
	w := worker.New(c.Client, queue, options)
	workflows.Register(w)
	w.RegisterActivity(&activities.Activities{Engine: s.Engine, Client: c.Client})
	if err := startWorker(w, queue); err != nil {
		return err
	}
	q.worker = w
	q.stopWatching = s.guard.Watch(s.waker())
	s.startWatchingTerminations()
	return nil
}

func (s *Service) workerOptions() worker.Options {
	return worker.Options{
		Interceptors:                 []interceptor.WorkerInterceptor{s.guard},
		StickyScheduleToStartTimeout: time.Second,
		// The default of one second mistakes a busy machine for a deadlock.
		DeadlockDetectionTimeout: time.Minute,
	}
}

// serveAttention lets people cancel the workflows that mark documents as needing them.
func (s *Service) serveAttention() (stop func(), err error) {
	options := s.workerOptions()
	options.LocalActivityWorkerOnly = true
	w := worker.New(s.cluster.Client, activities.AttentionQueue, options)
	w.RegisterWorkflow(workflows.NeedsAttention)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.startWatchingTerminations()
	return w.Stop, startWorker(w, activities.AttentionQueue)
}

// backgroundWorker returns a small worker for the queue of a poll, a collector or the clean-up.
func (s *Service) backgroundWorker(queue string) worker.Worker {
	options := s.workerOptions()
	options.MaxConcurrentActivityTaskPollers = 1
	// This lets a poll report that it was stopped. Another worker then takes over at once, and not after a timeout.
	options.WorkerStopTimeout = time.Second
	return worker.New(s.cluster.Client, queue, options)
}

func startWorker(w worker.Worker, queue string) error {
	if err := w.Start(); err != nil {
		return fmt.Errorf("start the worker of task queue %s: %w", queue, err)
	}
	return nil
}

func (s *Service) serves(queue string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.served[queue] != nil
}

func (s *Service) servedQueues() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Keys(s.served))
}

func (s *Service) stopServing(queue string) {
	s.mutex.Lock()
	q := s.served[queue]
	delete(s.served, queue)
	s.mutex.Unlock()
	if q != nil {
		q.stop()
	}
}

// ensureWorker makes sure that some process does a document's work. It reports whether none did, so that it has fallen
// to this one. An error then says why this one cannot.
func (s *Service) ensureWorker(ctx context.Context, d *document.Document) (lackedWorker bool, err error) {
	if _, err := s.Cluster(ctx); err != nil {
		return false, err
	}
	hasWorker, err := s.hasWorker(ctx, d.Queue)
	if err != nil {
		return false, err
	}
	if hasWorker {
		return false, nil
	}
	if err := s.checkRunnable(ctx, d); err != nil {
		return true, err
	}
	return true, s.Serve(ctx, d.Queue)
}

// ensureWorkerIfAble is ensureWorker, except that it is no error if this process lacks the flow's Go mappers. A worker
// that has them finds the document once it is open.
func (s *Service) ensureWorkerIfAble(ctx context.Context, d *document.Document) error {
	_, err := s.ensureWorker(ctx, d)
	if errors.Is(err, flows.ErrNoMapper) {
		return nil
	}
	return err
}

// checkRunnable says why this process cannot work on a document. A damaged flow is no reason: no other process could
// read it either, and some step must run to hold the document and say so.
func (s *Service) checkRunnable(ctx context.Context, d *document.Document) error {
	_, err := s.Engine.Flows.Current(ctx, d)
	if err == nil || mend.IsPermanent(err) || needsNoFlow(ctx, d) {
		return nil
	}
	return err
}

// needsNoFlow reports whether a document has ended without anything to send or to see through.
func needsNoFlow(ctx context.Context, d *document.Document) bool {
	state, err := d.State(ctx)
	if err != nil || !state.Ended() {
		return false
	}
	status, err := d.LoadStatus(ctx)
	return err == nil && !status.Tried() && len(status.Plan.Notifications()) == 0
}
