package delivery

import (
	"errors"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

const (
	// shortQuiet is the longest pause that is sat out inside an attempt.
	shortQuiet = 3 * time.Second
	maxDetail  = 400
)

// errDown stops an attempt whose receiver is down or has asked for a long pause.
var errDown = errors.New("the receiver is down")

// start waits for a slot and sends a message in the background. The slot is freed only when its record is durable.
func (a *attempt) start(m ledger.Message) error {
	message, err := a.Build(a.unit, m)
	if _, faulty := errors.AsType[*problem.Refusal](err); faulty {
		a.inFlight.Go(func() { a.conclude(m.Address, nil, time.Now(), "", &connector.Failure{Err: err, Refused: true}) })
		return nil
	}
	if err != nil {
		return err
	}
	if err := wait.Slot(a.ctx, a.slots); err != nil {
		return err
	}
	if err := a.clearToSend(); err != nil {
		<-a.slots
		return err
	}
	a.inFlight.Go(func() {
		defer func() { <-a.slots }()
		a.send(m.Address, message)
	})
	return nil
}

// clearToSend waits for the rate and any short pause, and then looks for every reason not to send.
func (a *attempt) clearToSend() error {
	if a.rate != nil {
		if err := a.rate.Wait(a.ctx); err != nil {
			return err
		}
	}
	for {
		health := a.breaker.health(a.scope)
		if health.quiet > shortQuiet || health.down && !a.probing {
			return errDown
		}
		if health.quiet == 0 || a.ctx.Err() != nil {
			break
		}
		time.Sleep(min(health.quiet, 100*time.Millisecond))
	}
	if err := a.Halt(false); err != nil && !a.draining {
		return err
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	return a.halted()
}

func (a *attempt) send(address ledger.Address, message *connector.Message) {
	fault := a.watchSource(message)
	began := time.Now()
	receipt, err := a.hand(address, message)
	if cause := fault.Load(); err != nil && cause != nil {
		err = ownError{*cause}
		if _, faulty := errors.AsType[*problem.Refusal](*cause); faulty {
			err = &connector.Failure{Err: *cause, Refused: true}
		}
	}
	if a.Tried != nil {
		a.Tried(time.Since(began), err)
	}
	a.conclude(address, message, began, receipt, err)
}

// hand gives a message to the sink. A panic there would end the process, and with it every other document.
func (a *attempt) hand(address ledger.Address, message *connector.Message) (receipt string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = ownError{problem.Panicked(cause)}
		}
	}()
	if sink, files := a.sink.(connector.Publisher); files {
		return a.publish(sink, address, message)
	}
	// An attempt that died may have had the message in flight without recording it.
	message.Repeat = a.unit.Delivery(a.Output, address).Uncertain() || a.unit.LastUnended(a.Output, a.log.Epoch) > 0
	return a.sink.(connector.Sender).Send(a.sendCtx, message)
}

// conclude records a try.
func (a *attempt) conclude(address ledger.Address, message *connector.Message, began time.Time, receipt string, err error) {
	record := ledger.Record{Address: address, Event: ledger.Delivered, Detail: receipt}
	failure, _ := errors.AsType[*connector.Failure](err)
	own, ours := errors.AsType[ownError](err)
	if err != nil {
		record.Detail = strings.ToValidUTF8(err.Error()[:min(len(err.Error()), maxDetail)], "")
	}
	t := a.tryAt(address, began)
	switch {
	case err == nil:
		a.breaker.answered(t)
	case ours:
		record.Event = ledger.Interrupted
		a.halt(own.error)
	case a.sendCtx.Err() != nil || store.IsFull(err):
		record.Event = ledger.Interrupted
		a.halt(err)
	case failure != nil && failure.InDoubt:
		record.Event = ledger.Doubted
	case errors.Is(err, connector.ErrAway):
		record.Event = ledger.Interrupted
		a.breaker.foundAway(t, record.Detail)
		a.leaveOpen(t, record.Detail, false)
	case failure != nil && failure.Denied:
		if !failure.Refused {
			a.breaker.lockOut(failure.RetryAfter)
		}
		if !a.breaker.denied(t, record.Detail) {
			a.leaveOpen(t, record.Detail, true)
			return
		}
		record.Event = ledger.Refused
		if !failure.Refused {
			// A refusal would withdraw the token of a file that may have appeared.
			record.Event = ledger.Abandoned
		}
	case failure != nil && failure.Refused:
		record.Event = ledger.Refused
		// A message that could not be built has not been near the receiver.
		if message != nil {
			a.breaker.answered(t)
		}
	default:
		record.Event = ledger.Missed
		var retryAfter time.Duration
		if failure != nil {
			retryAfter = failure.RetryAfter
		}
		a.breaker.missed(t, record.Detail, retryAfter)
	}
	records := []ledger.Record{record}
	if record.Event == ledger.Missed && t.number >= a.outlet.Retry.Attempts {
		records = append(records, ledger.Record{Address: address, Event: ledger.Abandoned, Detail: record.Detail})
	}
	logErr := a.record(records)
	if sink, files := a.sink.(connector.Publisher); files && message != nil && record.Event == ledger.Refused && logErr == nil {
		sink.Sweep(a.sendCtx, message, a.log.Epoch)
	}
	a.count(records[len(records)-1], t.number, logErr)
}

func (a *attempt) tryAt(address ledger.Address, began time.Time) try {
	id := messageID{a.Document, address}
	recorded := a.unit.Delivery(a.Output, address)
	number := int(recorded.Tries) + a.breaker.timesDenied(id) + 1
	return try{id: id, scope: a.scope, number: number, began: began, refusedBefore: recorded.Refused}
}

// leaveOpen keeps a message open after a try that the ledger does not count.
func (a *attempt) leaveOpen(t try, cause string, denied bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.mostTries = max(a.mostTries, t.number)
	a.cause = cause
	a.denied = a.denied || denied
}

func (a *attempt) count(last ledger.Record, tries int, logErr error) {
	if logErr != nil {
		a.halt(logErr)
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.unrecorded = a.unrecorded || !isDurable(logErr)
	switch last.Event {
	case ledger.Missed:
		a.mostTries = max(a.mostTries, tries)
		a.cause = last.Detail
	case ledger.Interrupted:
	default:
		a.settled++
		if a.probing {
			a.probed = append(a.probed, last.Address)
		}
	}
}
