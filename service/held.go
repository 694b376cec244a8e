package service

import (
	"context"
	"fmt"

	"go.temporal.io/api/workflowservice/v1"

	"example.com/tranche/internal/document"
)

const (
	// heldPerScan is how many held documents one scan looks at. The next scan goes on from there.
	heldPerScan = 20
	// maxTakenOver is the number of queues from which no more are taken over for held documents, as each costs polls.
	maxTakenOver = 50
)

// heldScan is where the round over the held documents has got to.
type heldScan struct {
	nextPage []byte
	// cannotRun has the revisions of flows that were found not to run here.
	cannotRun map[string]bool
}

// scanHeld serves the queues of held documents, which have no work until a person cancels them in the web UI. Where
// this worker does not serve one, it looks for that cancellation itself.
func (w *workScanner) scanHeld(ctx context.Context) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query:         "ExecutionStatus = 'Running' AND WorkflowType = 'Document' AND Outcome = 'held'",
		PageSize:      heldPerScan,
		NextPageToken: w.held.nextPage,
	}
	page, err := w.cluster.Client.ListWorkflow(ctx, request)
	w.held.nextPage = page.GetNextPageToken()
	if err != nil {
		return fmt.Errorf("search Temporal for held documents: %w", err)
	}
	for _, run := range page.GetExecutions() {
		d, found := w.display().DocumentOf(ctx, run)
		if !found || w.serves(d.Queue) {
			continue
		}
		if w.shouldServeHeld(ctx, d) {
			err = w.serveQueueOf(ctx, d)
		} else {
			err = w.display().CancelIfAsked(ctx, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *workScanner) shouldServeHeld(ctx context.Context, d *document.Document) bool {
	if len(w.takenOver) >= maxTakenOver || w.held.cannotRun[d.Revision.Hash] {
		return false
	}
	if hasWorker, err := w.hasWorker(ctx, d.Queue); err != nil || hasWorker {
		return false
	}
	if w.checkRunnable(ctx, d) == nil {
		return true
	}
	if w.held.cannotRun == nil {
		w.held.cannotRun = map[string]bool{}
	}
	w.held.cannotRun[d.Revision.Hash] = true
	return false
}
