package service

import (
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
)

// replayWindow is how many documents of one ReplayMany are at work at a time.
const replayWindow = 16

// Replayed is what has become of one document of ReplayMany.
type Replayed struct {
	// Document is the id that was asked for.
	Document string
	// Acknowledgement is that of another document if this one was started over. It is nil if Err is set.
	Acknowledgement *ack.Acknowledgement
	// Nothing says that the document had nothing invalid or failed.
	Nothing bool
	Err     error

	queue string
}

// ReplayMany replays documents, and calls report for one at a time as each ends. One document's error stops no other.
// The replays begin in the given order, so that an ordered target gets the documents in that order.
func (s *Service) ReplayMany(ctx context.Context, ids []string, options ReplayOptions, report func(Replayed)) error {
	if len(ids) == 0 {
		return nil
	}
	if _, err := s.Cluster(ctx); err != nil {
		return err
	}
	w := &replays{Service: s, options: options, report: report, ended: make(chan Replayed, replayWindow), queues: map[string]int{}}
	for _, id := range ids {
		for w.running == replayWindow || len(w.ended) > 0 {
			w.collect(ctx)
		}
		if ctx.Err() != nil {
			break
		}
		if err := w.begin(ctx, id); err != nil && ctx.Err() == nil {
			report(Replayed{Document: id, Err: err})
		}
	}
	for w.running > 0 {
		w.collect(ctx)
	}
	return ctx.Err()
}

// replays is the window of one ReplayMany.
type replays struct {
	*Service
	options ReplayOptions
	report  func(Replayed)
	ended   chan Replayed
	running int
	// queues counts the running documents of each task queue that this process may serve only for their sake.
	queues map[string]int
}

// begin starts one document's replay, and waits for its end in the background.
func (w *replays) begin(ctx context.Context, id string) error {
	d, err := w.Engine.Document(ctx, id)
	if err != nil {
		return err
	}
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if state.Paused && !state.Ended() && !state.Held() {
		// It would never end, and so neither would the command.
		return fmt.Errorf("it is paused; to go on: starter resume %s", id)
	}
	w.switchQueue(d)
	result := Replayed{Document: id, queue: d.Queue}
	successor, err := w.Replay(ctx, d, w.options)
	result.Nothing = errors.Is(err, ErrNothingToReplay)
	if err != nil && !result.Nothing {
		return err
	}
	w.running++
	if _, counted := w.queues[d.Queue]; counted {
		w.queues[d.Queue]++
	}
	go func() {
		result.Acknowledgement, result.Err = w.Wait(ctx, successor)
		if result.Err == nil {
			w.awaitOriginals(ctx, successor)
		}
		w.ended <- result
	}()
	return nil
}

// awaitOriginals sees to the documents that a replayed correction has closed. Its own replay has succeeded either way.
func (w *replays) awaitOriginals(ctx context.Context, d *document.Document) {
	if err := w.AwaitOriginals(ctx, d); err != nil && ctx.Err() == nil {
		w.Engine.Logger.Warn("a corrected document lacks its next acknowledgement", "correction", d.ID, "error", err)
	}
}

// switchQueue stops serving the queues that neither this document nor a running one needs. Each starter run has a queue
// of its own, so there may be as many as documents, and each has a worker with its pollers.
func (w *replays) switchQueue(d *document.Document) {
	for queue, running := range w.queues {
		if running == 0 && queue != d.Queue {
			w.stopServing(queue)
			delete(w.queues, queue)
		}
	}
	_, counted := w.queues[d.Queue]
	if !counted && !isFlowQueue(d.Queue) && !w.serves(d.Queue) {
		w.queues[d.Queue] = 0
	}
}

// collect waits for one document to end.
func (w *replays) collect(ctx context.Context) {
	result := <-w.ended
	w.running--
	if _, counted := w.queues[result.queue]; counted {
		w.queues[result.queue]--
	}
	if result.Err == nil || ctx.Err() == nil {
		w.report(result)
	}
}
