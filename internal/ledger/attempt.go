package ledger

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// ErrOvertaken tells an attempt that a newer one has the output, so that it must send no more.
var ErrOvertaken = errors.New("a newer attempt has taken over")

// Attempt is the log of one attempt at one output of one unit. Its epoch fences off older attempts: each looks for a
// newer epoch after every write, and the newer one reads their logs only after it has begun its own. So whatever an
// older attempt goes on to do, the newer one has seen, apart from the messages in flight.
type Attempt struct {
	Epoch int
	// Stalled, if set, hears why a write is being tried again.
	Stalled func(error)

	ctx       context.Context
	store     store.Store
	log       store.Log
	successor string
	round     int

	mutex    sync.Mutex
	waiting  *group
	flushing bool
}

// group is records that become durable together.
type group struct {
	frame []byte
	done  chan struct{}
	err   error
}

// Begin starts the attempt that follows those listed. It can write until ctx ends. The caller must read the unit
// again before it sends.
func (l *Ledger) Begin(ctx context.Context, listing Listing, output Output) (*Attempt, error) {
	epoch := max(listing.last(output.logKind()), 0) + 1
	log, err := l.store.CreateLog(ctx, l.name(listing.First, output.logKind(), epoch))
	if errors.Is(err, fs.ErrExist) {
		return nil, ErrOvertaken
	}
	if err != nil {
		return nil, err
	}
	return &Attempt{
		Epoch: epoch, ctx: ctx, store: l.store, log: log,
		successor: l.name(listing.First, output.logKind(), epoch+1), round: listing.Round(),
	}, nil
}

// Record returns once the records are durable. Concurrent calls share a write. After ErrOvertaken they are durable too.
func (a *Attempt) Record(records ...Record) error {
	a.mutex.Lock()
	if a.waiting == nil {
		frame := appendNumber(appendNumber(beginFrame(make([]byte, 0, 256)), int64(a.round)), time.Now().UnixMilli())
		a.waiting = &group{frame: frame, done: make(chan struct{})}
	}
	g := a.waiting
	for _, r := range records {
		g.frame = appendRecord(g.frame, r)
	}
	if !a.flushing {
		a.flushing = true
		go a.flush()
	}
	a.mutex.Unlock()
	<-g.done
	return g.err
}

func (a *Attempt) flush() {
	for {
		a.mutex.Lock()
		g := a.waiting
		a.waiting = nil
		a.flushing = g != nil
		a.mutex.Unlock()
		if g == nil {
			return
		}
		g.err = a.persist(endFrame(g.frame))
		if g.err == nil {
			g.err = a.checkFence()
		}
		close(g.done)
	}
}

// persist does not give up, because a delivery that is not recorded would be repeated.
func (a *Attempt) persist(frame []byte) error {
	for {
		err := a.log.Append(a.ctx, frame)
		if err == nil {
			return nil
		}
		if a.Stalled != nil {
			a.Stalled(err)
		}
		if wait.For(a.ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}

func (a *Attempt) checkFence() error {
	overtaken, err := a.store.Exists(a.ctx, a.successor)
	if overtaken {
		return ErrOvertaken
	}
	return err
}

// End closes the log. Complete says that every try has been recorded.
func (a *Attempt) End(complete bool) error {
	var err error
	if complete {
		err = a.Record(Record{Event: ended})
		if errors.Is(err, ErrOvertaken) {
			err = nil
		}
	}
	return errors.Join(err, a.log.Close())
}
