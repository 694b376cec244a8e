package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// The pause between two tries at a held message grows from the first of these to the second.
const (
	minHoldPause = 100 * time.Millisecond
	maxHoldPause = 10 * time.Second
)

// queue is a source of messages, each a document or a piece of one.
//
// A broker counts how often a message has come back, and a RabbitMQ 4 quorum queue discards it after 20 times. It also
// takes back a message that is held for 30 minutes. So a message is taken only when it can be stored at once, and if
// that fails all the same, it is held and not put back.
type queue struct {
	connector.Queue
	// ready says that the last poll ended well, with room to spare. An idle poll then need not touch the store.
	ready bool
	// troubled says that a message has failed, so no other is taken until all that are held are through.
	troubled atomic.Bool
}

// Poll implements Source.
func (q *queue) Poll(ctx context.Context, p *Poll) error {
	if !q.ready {
		if err := checkWritable(ctx, p.Engine.Store); err != nil {
			return fmt.Errorf("no message is taken while the store cannot be written: %w", err)
		}
	}
	for {
		q.troubled.Store(false)
		drained, err := q.takeUntilTrouble(ctx, p)
		q.ready = drained && err == nil
		if drained || err != nil {
			return err
		}
	}
}

// checkWritable writes and deletes a small object where a document's input would go.
func checkWritable(ctx context.Context, s store.Store) error {
	folder := "payloads/" + rand.Text()
	if err := store.Put(ctx, s, folder+"/probe", []byte("probe")); err != nil {
		return err
	}
	return s.Delete(ctx, folder)
}

// takeUntilTrouble takes messages until the queue is empty or one of them fails, and reports whether it was empty. It
// returns when all that it took are dealt with.
func (q *queue) takeUntilTrouble(ctx context.Context, p *Poll) (drained bool, err error) {
	var taking errgroup.Group
	defer func() { err = errors.Join(err, taking.Wait()) }()
	slots := make(chan struct{}, p.width())
	for {
		slots <- struct{}{}
		if !q.ready {
			if err := p.AwaitRoom(ctx); err != nil {
				return false, err
			}
		}
		if q.troubled.Load() {
			return false, nil
		}
		message, err := q.Next(ctx)
		if message == nil {
			return true, err
		}
		q.ready = false
		taking.Go(func() error {
			defer func() { <-slots }()
			err := problem.Guard(func() error { return q.take(ctx, p, message) })
			if err != nil {
				q.troubled.Store(true)
			}
			return err
		})
	}
}

// take stores a message, and then removes it from its queue.
func (q *queue) take(ctx context.Context, p *Poll, message *connector.Delivery) error {
	arrival := messageArrival(message)
	var taken Taken
	err := q.hold(ctx, p, message, func() (err error) {
		// A document may have come by another way since the flow had room, and this one would supersede it.
		if p.Flow.Exclusive() {
			if err := p.AwaitRoom(ctx); err != nil {
				return err
			}
		}
		arrival.Content = bytes.NewReader(message.Body)
		taken, err = p.Submit(ctx, arrival)
		return err
	})
	if err != nil {
		return err
	}
	var refusal string
	err = q.hold(ctx, p, message, func() (err error) {
		refusal, err = p.Refusal(ctx, taken.Document)
		if err != nil || refusal == "" {
			return err
		}
		return message.Refuse(ctx, refusal)
	})
	if err != nil || refusal != "" {
		return err
	}
	return message.Acknowledge(ctx)
}

func messageArrival(message *connector.Delivery) Arrival {
	arrival := Arrival{
		Name:    baseName(cmp.Or(message.Headers["filename"], message.ID, unnamedMessage)),
		Headers: map[string]string{"correlation-id": message.CorrelationID},
		// Even without an id, all tries at a held message are one arrival.
		Origin: "message " + cmp.Or(message.ID, rand.Text()),
	}
	maps.Copy(arrival.Headers, message.Headers)
	return arrival
}

// hold keeps a message and tries a step until it succeeds. It puts the message back on the queue only if the poll is
// stopped, or if a person is waiting for the poll.
func (q *queue) hold(ctx context.Context, p *Poll, message *connector.Delivery, step func() error) error {
	began := time.Now()
	for {
		err := problem.Guard(step)
		if err == nil || errors.Is(err, connector.ErrReturned) {
			return err
		}
		q.troubled.Store(true)
		if p.Manual || ctx.Err() != nil {
			return errors.Join(err, message.Release(ctx))
		}
		reportHeld(ctx, p, began, err)
		pause := min(max(time.Since(began)/4, minHoldPause), maxHoldPause)
		if err := wait.For(ctx, pause); err != nil {
			return errors.Join(err, message.Release(ctx))
		}
	}
}

// reportHeld logs, counts and alerts as the poller does for a failed poll. The poller cannot, because this poll does
// not end.
func reportHeld(ctx context.Context, p *Poll, since time.Time, cause error) {
	metrics.Polls.WithLabelValues(p.Flow.Name, "failed").Inc()
	p.Engine.Logger.Warn("a message of flow "+p.Flow.Name+" is held, and will be tried again", "flow", p.Flow.Name, "error", cause)
	if time.Since(since) <= TimeoutsToAlert*p.Flow.Source.Timeout {
		return
	}
	text := fmt.Sprintf("Every try since %s has failed: %v\n\nThe worker holds the message, takes no others, and goes on trying.",
		since.UTC().Format(time.RFC3339), cause)
	if err := p.Raise(ctx, failing, "a message cannot be taken", text); err != nil {
		p.Engine.ReportStall(err)
	}
	p.Deliver(ctx)
}
