package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/process/wait"
)

const (
	// scanEvery is how often a worker lists the open documents of a store on this machine.
	scanEvery = 250 * time.Millisecond
	// scanRemoteEvery spares a bucket and a cluster, which many workers share. It does not delay a flow that the worker
	// names, whose queue is served from the start.
	scanRemoteEvery = 3 * time.Second
	// scansPerSearch makes the search in Temporal rarer, since it finds only workflows that somebody has reset.
	scansPerSearch = 4
	// idleTimeout is how often a queue that was taken over from a command is checked for being idle.
	idleTimeout = time.Minute
)

const (
	// ofDocuments is the search for the running workflows of documents, and hasWork for those that are not held.
	ofDocuments = "ExecutionStatus = 'Running' AND Document IS NOT NULL AND WorkflowType != 'NeedsAttention'"
	hasWork     = ofDocuments + " AND (Outcome IS NULL OR Outcome != 'held')"
)

// takeOver serves every flow's queue that has work, and the queue of any command that is gone, until ctx ends.
func (s *Service) takeOver(ctx context.Context) error {
	if _, err := s.Cluster(ctx); err != nil {
		return err
	}
	scanner := &workScanner{Service: s, takenOver: map[string]time.Time{}, cannotRun: map[string]time.Time{}}
	delay := scanEvery
	if s.Engine.Remote {
		delay = scanRemoteEvery
	}
	for scan := 0; ; scan++ {
		s.reportUnlessStopping(ctx, scanner.scanStore(ctx, scan == 0))
		if scan%scansPerSearch == 0 {
			s.reportUnlessStopping(ctx, scanner.scanTemporal(ctx))
			s.reportUnlessStopping(ctx, scanner.scanHeld(ctx))
			scanner.dropIdleQueues(ctx)
		}
		if wait.For(ctx, delay) != nil {
			return nil
		}
	}
}

// workScanner finds work that no process is doing.
type workScanner struct {
	*Service
	// checked says when each open document was last known to have its workflows.
	checked map[string]time.Time
	// takenOver has the queues of commands that are gone, with the time when each was last checked for work.
	takenOver map[string]time.Time
	// cannotRun says when each document was found not to run here. Finding that out compiles its flow, so it is
	// remembered for a while.
	cannotRun map[string]time.Time
	held      heldScan
}

// scanStore sees to every open document, whatever is wrong with one of them, and returns the first error.
func (w *workScanner) scanStore(ctx context.Context, firstScan bool) error {
	maps.DeleteFunc(w.cannotRun, func(_ string, found time.Time) bool { return time.Since(found) >= scanRemoteEvery })
	ids, err := w.Engine.OpenIDs(ctx)
	if err != nil {
		return err
	}
	var firstErr error
	checked := map[string]time.Time{}
	for _, id := range ids {
		last, known := w.checked[id]
		if known && time.Since(last) < checkEvery {
			checked[id] = last
			continue
		}
		ours, err := w.checkDocument(ctx, id, firstScan, known)
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s: %w", id, err))
			continue
		}
		if ours {
			checked[id] = time.Now()
		}
	}
	w.checked = checked
	return firstErr
}

// checkDocument gives an open document its workflows and a worker, and reports whether this process serves it.
func (w *workScanner) checkDocument(ctx context.Context, id string, firstScan, known bool) (ours bool, err error) {
	d, err := w.Engine.Document(ctx, id)
	if err != nil {
		return false, err
	}
	served := w.serves(d.Queue)
	switch {
	case served && known:
		return true, w.resumeIfStuck(ctx, d)
	case served && !firstScan:
		// It has only just arrived, so it can lack nothing but its parent.
		return true, w.display().StartParentIfNew(ctx, d)
	case !served && !w.shouldServe(ctx, d):
		return false, nil
	}
	if err := w.Resume(ctx, d); err != nil {
		return false, err
	}
	return true, w.serveQueueOf(ctx, d)
}

// shouldServe reports whether this worker should, and can, serve a document's queue.
func (w *workScanner) shouldServe(ctx context.Context, d *document.Document) bool {
	if _, found := w.cannotRun[d.ID]; found {
		return false
	}
	if !isFlowQueue(d.Queue) {
		hasWorker, err := w.hasWorker(ctx, d.Queue)
		if err != nil || hasWorker {
			return false
		}
	}
	err := w.checkRunnable(ctx, d)
	if err != nil && ctx.Err() == nil {
		w.cannotRun[d.ID] = time.Now()
		w.Engine.Logger.Warn("an unfinished document of flow "+d.Flow+" cannot run in this worker", "document", d.ID, "error", err)
	}
	return err == nil
}

func (w *workScanner) serveQueueOf(ctx context.Context, d *document.Document) error {
	if !isFlowQueue(d.Queue) && !w.serves(d.Queue) {
		w.takenOver[d.Queue] = time.Now()
		w.Engine.Logger.Info("taking over from a command that is gone", "document", d.ID)
	}
	return w.Serve(ctx, d.Queue)
}

// scanTemporal finds running workflows on queues that this process does not serve. A reset in the web UI makes such a
// workflow, and the store does not show its document as open until one of its steps has run.
func (w *workScanner) scanTemporal(ctx context.Context) error {
	// The bare prefix is no queue. It keeps the list from being empty, which Temporal's search would refuse.
	skipped := append(w.servedQueues(), queuePrefix)
	for {
		query := fmt.Sprintf("%s AND TaskQueue NOT IN ('%s')", hasWork, strings.Join(skipped, "', '"))
		page, err := w.cluster.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
		if err != nil {
			return fmt.Errorf("search Temporal for workflows without a worker: %w", err)
		}
		if len(page.GetExecutions()) == 0 {
			return nil
		}
		execution := page.GetExecutions()[0]
		if strings.ContainsAny(execution.GetTaskQueue(), `'\`) {
			return nil // The queue is not one of ours, and its name cannot be put in the next query.
		}
		skipped = append(skipped, execution.GetTaskQueue())
		d, found := w.display().DocumentOf(ctx, execution)
		if !found || !w.shouldServe(ctx, d) {
			continue
		}
		if err := w.serveQueueOf(ctx, d); err != nil {
			return err
		}
	}
}

// dropIdleQueues stops serving the queues of commands whose work is done.
func (w *workScanner) dropIdleQueues(ctx context.Context) {
	for queue, checked := range w.takenOver {
		if time.Since(checked) < idleTimeout {
			continue
		}
		w.takenOver[queue] = time.Now()
		request := &workflowservice.CountWorkflowExecutionsRequest{Query: ofDocuments + " AND TaskQueue = '" + queue + "'"}
		count, err := w.cluster.Client.CountWorkflow(ctx, request)
		if err == nil && count.GetCount() == 0 {
			w.stopServing(queue)
			delete(w.takenOver, queue)
		}
	}
}
