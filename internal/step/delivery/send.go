package delivery

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// ErrEnded is what Job.Halt returns when the document will send no more.
var ErrEnded = errors.New("the document has ended")

// grace lets messages in flight finish and be recorded when the caller is stopping.
const grace = 2 * time.Second

// handover is how long an attempt waits for the one before it to end.
const handover = time.Second

// Job is one output of one unit.
type Job struct {
	Document string
	Ledger   *ledger.Ledger
	Plan     *ledger.Plan
	Output   ledger.Output
	First    int64
	// Sites, if set, keeps the document's files in the folder that they began in.
	Sites *Sites
	// Pack says that the unit has many messages.
	Pack bool
	// Ordered stops at the first message that stays open.
	Ordered bool
	// Messages yields the output's messages in order, sent or not.
	Messages func(*ledger.Unit) iter.Seq[ledger.Message]
	// Build makes a message. It is called for one at a time.
	Build func(*ledger.Unit, ledger.Message) (*connector.Message, error)
	// Halt is asked before each message, and stops the attempt with an error. Unless fresh, it may answer from a cache.
	Halt func(fresh bool) error
	// Stalled hears why the ledger cannot be written.
	Stalled func(error)
	// Tried, if set, hears of each try at a message.
	Tried func(time.Duration, error)
}

// attempt is one call of Send.
type attempt struct {
	*Limiter
	Job
	unit  *ledger.Unit
	open  []ledger.Message
	scope string

	ctx, sendCtx context.Context
	log          *ledger.Attempt
	inFlight     sync.WaitGroup
	// draining means that the document has ended, and only files that may have appeared are left to settle.
	draining bool
	probing  bool

	mutex      sync.Mutex
	stop       error
	unrecorded bool
	probed     []ledger.Address // probes that are no longer open
	settled    int
	mostTries  int
	cause      string
	denied     bool
	stranded   []stranded
}

// Send tries each open message once. It returns nil when none is left open, and a *Later when some are.
func (l *Limiter) Send(ctx context.Context, job Job) error {
	l.forgetLapsedOutage()
	err := l.attempt(ctx, job)
	if later, ok := errors.AsType[*Later](err); ok && later.Cause != "" {
		l.breaker.expectReturn(later.Delay)
		later.Denied = later.Denied || l.Health().DeniesAll
	}
	return err
}

func (l *Limiter) attempt(ctx context.Context, job Job) error {
	leave, err := l.enter(ctx, job.Pack)
	if err != nil {
		return err
	}
	defer leave()
	a := &attempt{Limiter: l, Job: job, ctx: ctx}
	halted := job.Halt(false)
	a.draining = errors.Is(halted, ErrEnded)
	if halted != nil && !a.draining {
		return halted
	}
	if err := a.read(); err != nil || len(a.open) == 0 && !a.unit.Unended(job.Output) && !a.unit.Damaged(job.Output) {
		return err
	}
	a.scope = fmt.Sprintf("%s/%d", job.Document, a.unit.Round())
	probes, held := a.admit()
	if held != nil {
		return held
	}
	sendCtx, stopSending := outlive(ctx, grace)
	defer stopSending()
	logCtx, stopLogging := outlive(sendCtx, time.Second)
	defer stopLogging()
	a.sendCtx = sendCtx
	a.log, err = job.Ledger.Begin(logCtx, a.unit.Listing, job.Output)
	if err != nil {
		return err
	}
	a.log.Stalled = job.Stalled
	a.halt(a.dispatch(probes))
	leave()
	a.inFlight.Wait()
	a.sweepStranded()
	return a.result(a.log.End(!a.unrecorded))
}

// outlive returns a context that ends a while after its parent.
func outlive(parent context.Context, by time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	unwatch := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() { unwatch(); cancel() }
}

func (a *attempt) read() (err error) {
	a.unit, err = a.Ledger.Read(a.ctx, a.Plan, a.First)
	if err != nil {
		return err
	}
	if a.unit.Unmapped() && !a.draining && !a.Output.IsNotification() {
		return &Later{Reason: "waiting for a replay to be mapped"}
	}
	a.open = a.open[:0]
	for m := range a.Messages(a.unit) {
		if d := a.unit.Delivery(a.Output, m.Address); d.Outcome() == ledger.Pending && (!a.draining || d.Token != "") {
			a.open = append(a.open, m)
		}
	}
	return nil
}

// admit decides, before anything is written, whether this attempt may send. While the receiver is down it picks the
// messages to probe with.
func (a *attempt) admit() (probes []ledger.Address, held error) {
	health := a.breaker.health(a.scope)
	switch {
	case len(a.open) == 0:
		return nil, nil
	case health.quiet > shortQuiet:
		return nil, &Later{Delay: health.quiet, Reason: "the receiver asked for a pause", Cause: health.cause}
	case !health.down:
		return nil, nil
	}
	candidates := a.open
	if a.Ordered {
		candidates = a.open[:1]
	}
	probes = a.breaker.pickCanaries(a, candidates)
	other := candidates[rand.N(len(candidates))].Address
	if !slices.Contains(probes, other) && a.breaker.takeProbe() {
		probes = append(probes, other)
	}
	if probes == nil && !health.exhausted {
		return nil, &Later{Delay: a.breaker.holdBack(), Reason: "the receiver is down; another message is probing it", Cause: health.cause, HeldBack: true}
	}
	return probes, nil
}

// dispatch starts the sends, and returns why it stopped early, if it did.
func (a *attempt) dispatch(probes []ledger.Address) error {
	if err := a.catchUp(); err != nil {
		return err
	}
	if review := a.unit.Review(a.Output); review != nil {
		if err := a.log.Record(review...); err != nil {
			return err
		}
	}
	if err := a.recordForEarlier(); err != nil {
		return err
	}
	a.probing = true
	for _, m := range a.open {
		if slices.Contains(probes, m.Address) {
			if err := a.start(m); err != nil {
				return err
			}
		}
	}
	a.inFlight.Wait()
	a.probing = false
	if health := a.breaker.health(a.scope); health.down && health.exhausted {
		return a.abandon(health.cause)
	}
	for _, m := range a.open {
		if a.Ordered {
			a.inFlight.Wait()
			if a.mostTries > 0 {
				return nil
			}
		}
		if slices.Contains(probes, m.Address) {
			continue
		}
		if err := a.start(m); err != nil {
			return err
		}
	}
	return nil
}

// catchUp reads what older attempts and controls did before this attempt's epoch shut them out.
func (a *attempt) catchUp() error {
	if err := a.Halt(true); err != nil && !a.draining {
		return err
	}
	listing, err := a.Ledger.List(a.ctx, a.First)
	if err != nil || a.log.Epoch == 1 && listing.Round() == 0 {
		return err
	}
	// The attempt before may be alive, and only cut off from Temporal. It stops at its next write, so a short wait
	// spares the repeat of what it has in flight.
	for began := time.Now(); ; time.Sleep(handover / 20) {
		if err := a.read(); err != nil || len(a.open) == 0 {
			return err
		}
		if previous := a.log.Epoch - 1; previous == 0 || a.unit.LastUnended(a.Output, a.log.Epoch) != previous || time.Since(began) > handover {
			return nil
		}
	}
}

// abandon fails what is still open, without trying it.
func (a *attempt) abandon(cause string) error {
	var records []ledger.Record
	for _, m := range a.open {
		if !slices.Contains(a.probed, m.Address) {
			records = append(records, ledger.Record{Address: m.Address, Event: ledger.Abandoned, Detail: "the receiver stayed down: " + cause})
		}
	}
	a.settled = len(a.open)
	return a.log.Record(records...)
}

func (a *attempt) halt(err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.stop == nil || errors.Is(a.stop, errDown) && err != nil {
		a.stop = err
	}
}

func (a *attempt) halted() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.stop
}

func (a *attempt) result(logErr error) error {
	open := len(a.open) - a.settled
	switch {
	case errors.Is(a.stop, ErrEnded):
		return &Later{Delay: time.Millisecond, Reason: ErrEnded.Error()} // the next attempt drains
	case a.stop != nil && !errors.Is(a.stop, errDown):
		return a.stop
	case logErr != nil || open == 0:
		return logErr
	}
	health := a.breaker.health(a.scope)
	later := &Later{Delay: a.breaker.retryDelay(a.mostTries), Cause: health.cause, Denied: a.denied}
	later.Reason = fmt.Sprintf("%d of %d messages are still open after try %d of %d", open, len(a.open), a.mostTries, a.outlet.Retry.Attempts)
	if health.away {
		later.Reason = fmt.Sprintf("%d of %d messages wait for their folder", open, len(a.open))
	}
	if a.cause != "" {
		later.Cause = a.cause
	}
	return later
}
