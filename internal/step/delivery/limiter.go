package delivery

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// Limiter is one process's way to one output. All documents of the flow share it, so the output's concurrency, rate
// and breaker hold for all of them together.
type Limiter struct {
	outlet *flow.Outlet
	sink   connector.Sink
	// place identifies where the output keeps its files, if it does.
	place string
	// tokenPrefix is a hash of the output's address. It is recorded in front of each prepared file's token, because a
	// token means nothing in any other folder or bucket.
	tokenPrefix string
	// slots holds one element for each message that is in flight or not yet recorded.
	slots chan struct{}
	// rate is nil if the output sets no rate.
	rate    *rate.Limiter
	breaker breaker
	// outcomes keeps what an attempt could not record, for the next attempt to write.
	outcomes unrecorded

	// packLock lets one pack start messages at a time. All slots then share one log and its syncs, and only one pack
	// is in memory.
	packLock chan struct{}
	// packs and smallUnits count the attempts that have entered, whether they send or wait.
	packs, smallUnits atomic.Int32
}

// An attempt that waits inside the limiter ties up an activity and its heartbeats, so only this many may. The others
// are told to come back later.
const (
	maxWaitingPacks      = 8
	maxWaitingSmallUnits = 128
)

// NewLimiter returns the limiter for a sink, which it then owns. An ordered output has one message in flight.
func NewLimiter(outlet *flow.Outlet, sink connector.Sink, ordered bool) *Limiter {
	concurrency := outlet.Concurrency
	if ordered {
		concurrency = 1
	}
	place := connector.TraitsOf(outlet).Place
	l := &Limiter{
		outlet:      outlet,
		sink:        sink,
		place:       place,
		tokenPrefix: fmt.Sprintf("%.4x ", sha256.Sum256([]byte(place))),
		slots:       make(chan struct{}, concurrency),
		packLock:    make(chan struct{}, 1),
		breaker:     breaker{retry: outlet.Retry, timeout: outlet.Timeout, threshold: max(2*concurrency, 20), ordered: ordered},
	}
	if outlet.Rate > 0 {
		// A burst of a hundredth of a second makes up for timers that fire late.
		l.rate = rate.NewLimiter(rate.Limit(outlet.Rate), max(1, int(outlet.Rate/100)))
	}
	return l
}

// InUse reports whether an attempt is waiting or sending.
func (l *Limiter) InUse() bool { return l.packs.Load()+l.smallUnits.Load() > 0 || len(l.slots) > 0 }

// Close closes the sink.
func (l *Limiter) Close() error { return l.sink.Close() }

// enter admits an attempt, or returns a *Later if too many are waiting. Calling leave lets the next one in. It is safe
// to call leave twice.
func (l *Limiter) enter(ctx context.Context, pack bool) (leave func(), err error) {
	entered := &l.smallUnits
	limit := max(maxWaitingSmallUnits, 2*cap(l.slots))
	if pack {
		entered = &l.packs
		limit = maxWaitingPacks
	}
	if int(entered.Add(1)) > limit {
		entered.Add(-1)
		return nil, &Later{Reason: "waiting for its turn"}
	}
	if pack {
		if err := wait.Slot(ctx, l.packLock); err != nil {
			entered.Add(-1)
			return nil, err
		}
	}
	return sync.OnceFunc(func() {
		if pack {
			<-l.packLock
		}
		entered.Add(-1)
	}), nil
}
