package delivery

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// ErrEnded is what Job.Halt returns when the document will send no more.
var ErrEnded = errors.New("the document has ended")

const (
	// When the caller stops, messages in flight get sendGrace to finish, and then logGrace to be recorded.
	sendGrace = 2 * time.Second
	logGrace  = time.Second
	// handover is how long an attempt waits for the one before it to end.
	handover = time.Second
)

// Job is what one attempt works on: one output of one unit.
type Job struct {
	Document string
	Ledger   *ledger.Ledger
	Plan     *ledger.Plan
	Output   ledger.Output
	// First is the number of the unit's first transaction, or ledger.Whole.
	First int64
	// Listed, if set, is a listing of the unit that saves the first one. It may be old, since Begin fails if another
	// attempt has come in between, and the attempt looks for a replay after that.
	Listed *ledger.Listing
	// Sites, if set, keeps the document's files in the folder that they began in.
	Sites *Sites
	// Pack says that the unit has many messages.
	Pack bool
	// Ordered sends one message at a time, and stops at the first that stays open.
	Ordered bool
	// Restored says that the ledger comes from a backup, and so may lack deliveries.
	Restored bool
	// Messages yields the output's messages in order, whether they are sent or not.
	Messages func(*ledger.Unit) iter.Seq[ledger.Message]
	// Build makes the bytes and names of a message. It is called for one message at a time.
	Build func(*ledger.Unit, ledger.Message) (*connector.Message, error)
	// Halt is asked before each message, and an error from it stops the attempt. It may answer from a cache, unless
	// fresh is set.
	Halt func(fresh bool) error
	// Stalled is told why the ledger cannot be written.
	Stalled func(error)
	// Tried, if set, is told how long each try took and how it ended.
	Tried func(time.Duration, error)
}

// attempt is one call of Send.
type attempt struct {
	*Limiter
	Job
	unit *ledger.Unit
	// open has the messages that were neither sent nor failed when the unit was read.
	open []ledger.Message
	// scope names the document and its round. When the breaker gives up on a scope, a replay still starts afresh.
	scope string

	// No message is started once ctx has ended. Those in flight use sendCtx, which ends a little later.
	ctx, sendCtx context.Context
	log          *ledger.Attempt
	inFlight     sync.WaitGroup
	// draining means that the document has ended. Only files that may already have appeared are still seen through.
	draining bool
	// probing means that the messages now in flight are those that may go to a receiver that is down.
	probing bool

	// mutex guards the fields below, which the tries in flight write.
	mutex sync.Mutex
	// stop is why no further message may be started.
	stop error
	// logIncomplete means that something was done that the log does not show.
	logIncomplete bool
	// finished counts the open messages that are now sent or failed, and finishedProbes lists the probes among them.
	finished       int
	finishedProbes []ledger.Address
	// maxTries is the highest number of tries among the messages that stay open, and cause is the last one's error.
	maxTries int
	cause    string
	// denied means that a message stays open after a denial.
	denied   bool
	stranded []strandedFile
}

// Send tries each open message once. It returns nil when none is left open, and a *Later when some are.
func (l *Limiter) Send(ctx context.Context, job Job) error {
	l.forgetLapsedOutage()
	a := &attempt{Limiter: l, Job: job, ctx: ctx}
	err := a.run()
	later, waits := errors.AsType[*Later](err)
	if waits && later.Cause != "" {
		l.breaker.expectReturn(later.Delay)
		later.Denied = later.Denied || l.Health().DeniesAll
	}
	return err
}

// run is the send loop.
func (a *attempt) run() error {
	leave, err := a.enter(a.ctx, a.Pack)
	if err != nil {
		return err
	}
	defer leave()

	// Find out whether there is anything to do. Nothing is written yet, so an attempt that only waits leaves no log.
	halted := a.Halt(false)
	a.draining = errors.Is(halted, ErrEnded)
	if halted != nil && !a.draining {
		return halted
	}
	if err := a.readUnit(); err != nil {
		return err
	}
	if len(a.open) == 0 && !a.unit.Unended(a.Output) && !a.unit.Damaged(a.Output) {
		return nil
	}
	a.scope = scopeOf(a.Document, a.unit.Round())
	probes, err := a.askBreaker()
	if err != nil {
		return err
	}

	// Begin a new epoch, which shuts out every older attempt.
	sendCtx, stopSending := outlive(a.ctx, sendGrace)
	defer stopSending()
	a.sendCtx = sendCtx
	logCtx, stopLogging := outlive(sendCtx, logGrace)
	defer stopLogging()
	a.log, err = a.Ledger.Begin(logCtx, a.unit.Listing, a.Output)
	if err != nil {
		return err
	}
	a.log.Stalled = a.Stalled

	// Start the messages. The next pack may begin as soon as the last one is started.
	a.halt(a.startAll(probes))
	leave()
	a.inFlight.Wait()
	a.sweepStranded()
	return a.result(a.log.End(!a.logIncomplete))
}

// outlive returns a context that ends a while after its parent, and a function that ends it at once.
func outlive(parent context.Context, by time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	unwatch := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() {
		unwatch()
		cancel()
	}
}

// loadUnit uses the caller's listing, but only once.
func (a *attempt) loadUnit() (*ledger.Unit, error) {
	listed := a.Listed
	a.Listed = nil
	if listed != nil {
		return a.Ledger.LoadMessages(a.ctx, a.Plan, listed.Only(a.Output))
	}
	listing, err := a.Ledger.List(a.ctx, a.First)
	if err != nil {
		return nil, err
	}
	return a.Ledger.LoadMessages(a.ctx, a.Plan, listing.Only(a.Output))
}

// readUnit reads the unit from the ledger, and lists its open messages.
func (a *attempt) readUnit() error {
	unit, err := a.loadUnit()
	if err != nil {
		return err
	}
	a.unit = unit
	if unit.Unmapped() && !a.draining && !a.Output.IsNotification() {
		return &Later{Reason: "waiting for a replay to be mapped"}
	}
	a.open = a.open[:0]
	for m := range a.Messages(unit) {
		d := unit.Delivery(a.Output, m.Address)
		if d.Outcome() == ledger.Pending && (!a.draining || d.Token != "") {
			a.open = append(a.open, m)
		}
	}
	return nil
}

// startAll starts the probes and then the other open messages. It returns why it stopped early, if it did.
func (a *attempt) startAll(probes []ledger.Address) error {
	if err := a.takeOver(); err != nil {
		return err
	}
	if err := a.sendProbes(probes); err != nil {
		return err
	}
	health := a.breaker.state(a.scope)
	if health.down && health.givenUp {
		return a.abandonOpen(health.cause)
	}
	for _, m := range a.open {
		if a.Ordered {
			a.inFlight.Wait()
			if a.maxTries > 0 {
				return nil // A message has stayed open, and no later one may pass it.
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

// takeOver learns what older attempts have done, and writes down what they could not.
func (a *attempt) takeOver() error {
	if err := a.catchUp(); err != nil {
		return err
	}
	doubts := a.unit.Review(a.Output)
	if doubts != nil {
		if err := a.log.Record(doubts...); err != nil {
			return err
		}
	}
	return a.recordForEarlier()
}

// catchUp reads the unit again. Between the first reading and the start of this epoch, an older attempt may have sent
// more messages, and a person may have paused or cancelled the document.
func (a *attempt) catchUp() error {
	if err := a.checkHalt(true); err != nil {
		return err
	}
	reopened, err := a.Ledger.LookAgain(a.ctx, a.Plan, a.First, a.log)
	if err != nil {
		return err
	}
	if a.log.Epoch == 1 && !reopened {
		return nil // No attempt and no replay came before this one.
	}
	// The attempt before this one may be alive, and only cut off from Temporal. It stops at its next write, so a short
	// wait avoids repeating what it has in flight.
	previous := a.log.Epoch - 1
	began := time.Now()
	for {
		if err := a.readUnit(); err != nil {
			return err
		}
		previousEnded := previous == 0 || a.unit.LastUnended(a.Output, a.log.Epoch) != previous
		if len(a.open) == 0 || previousEnded || time.Since(began) > handover {
			return nil
		}
		time.Sleep(handover / 20)
	}
}

// checkHalt returns the job's reason to stop, if it has one. A draining attempt already knows that, and goes on.
func (a *attempt) checkHalt(fresh bool) error {
	err := a.Halt(fresh)
	if a.draining {
		return nil
	}
	return err
}

// halt keeps further messages from being started. The first reason stands, unless it is only that the receiver is down.
func (a *attempt) halt(reason error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if reason != nil && (a.stop == nil || errors.Is(a.stop, errDown)) {
		a.stop = reason
	}
}

func (a *attempt) halted() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.stop
}
