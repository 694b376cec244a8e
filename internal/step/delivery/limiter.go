// Package delivery takes a unit's open messages to a sink and records what became of each. It promises that a recorded
// delivery is never repeated, that no more than the outlet's concurrency are ever unrecorded, and that a receiver
// that is down is probed instead of flooded. It tries each message once, and leaves the waiting to its caller.
package delivery

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// Later says that messages are still open, and when to try again.
type Later struct {
	// Delay is zero where only the caller can tell, from how long it has been waiting.
	Delay time.Duration
	// Reason holds no payload and no secret.
	Reason string
	// Cause is the receiver's last error, if there is one. It may quote the receiver's reply.
	Cause string
	// HeldBack says that the receiver is down and that other messages probe it. The caller may come back sooner once
	// it answers.
	HeldBack bool
	// Denied says that the cause is a denial, which the ledger does not show.
	Denied bool
}

func (l *Later) Error() string { return l.Reason }

// Limiter is one process's way to one outlet, shared by all documents.
type Limiter struct {
	outlet *flow.Outlet
	sink   connector.Sink
	// place begins the recorded tokens, which mean nothing in any other folder or bucket.
	place   string
	slots   chan struct{}
	rate    *rate.Limiter
	breaker breaker
	// outcomes outlives the attempts.
	outcomes unrecorded

	// Packs take turns, so that all slots share one log and its syncs, and only one pack is in memory.
	turn         chan struct{}
	packs, small atomic.Int32
}

// Waiting inside the limiter holds an activity and its heartbeats, so only a few callers may.
const (
	waitingPacks = 8
	waitingSmall = 128
)

// NewLimiter returns the limiter to a sink. An ordered one has one message in flight.
func NewLimiter(outlet *flow.Outlet, sink connector.Sink, ordered bool) *Limiter {
	concurrency := outlet.Concurrency
	if ordered {
		concurrency = 1
	}
	l := &Limiter{outlet: outlet, sink: sink, slots: make(chan struct{}, concurrency), turn: make(chan struct{}, 1)}
	l.place = fmt.Sprintf("%.4x ", sha256.Sum256([]byte(outlet.Place())))
	l.breaker = breaker{retry: outlet.Retry, timeout: outlet.Timeout, threshold: max(2*concurrency, 20), ordered: ordered}
	if outlet.Rate > 0 {
		// A burst of a hundredth of a second makes up for timers that fire late.
		l.rate = rate.NewLimiter(rate.Limit(outlet.Rate), max(1, int(outlet.Rate/100)))
	}
	return l
}

// InUse reports whether an attempt is waiting or sending.
func (l *Limiter) InUse() bool { return l.packs.Load()+l.small.Load() > 0 || len(l.slots) > 0 }

// Close closes the sink.
func (l *Limiter) Close() error { return l.sink.Close() }

// enter returns the function that lets the next caller in, which may be called twice.
func (l *Limiter) enter(ctx context.Context, pack bool) (leave func(), err error) {
	queue := &l.small
	room := max(waitingSmall, 2*cap(l.slots))
	if pack {
		queue = &l.packs
		room = waitingPacks
	}
	if int(queue.Add(1)) > room {
		queue.Add(-1)
		return nil, &Later{Reason: "waiting for its turn"}
	}
	if pack {
		if err := wait.Slot(ctx, l.turn); err != nil {
			queue.Add(-1)
			return nil, err
		}
	}
	return sync.OnceFunc(func() {
		if pack {
			<-l.turn
		}
		queue.Add(-1)
	}), nil
}
