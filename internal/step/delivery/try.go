package delivery

import (
	"errors"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/wait"
)

// shortPause is the longest pause asked for by a receiver that an attempt sits out. For a longer one it ends.
const shortPause = 3 * time.Second

// errDown stops an attempt whose receiver is down or has asked for a long pause.
var errDown = errors.New("the receiver is down")

// messageID tells a message from all others that go through one limiter.
type messageID struct {
	document string
	ledger.Address
}

// try describes one try at a message, for the verdict and the breaker.
type try struct {
	id    messageID
	scope string
	// number counts the message's tries from 1.
	number int
	began  time.Time
	// refusedBefore says that this is the replay of a message that was refused for good.
	refusedBefore bool
	// unbuilt says that the message could not be built, so it has not been near the receiver.
	unbuilt bool
	// endless says that the message never runs out of attempts, and that no denial of it is final.
	endless bool
}

// start builds a message, waits for a slot and sends the message in the background. The slot is freed only when the
// result is durable, which bounds how many messages a crash can repeat.
func (a *attempt) start(m ledger.Message) error {
	message, err := a.Build(a.unit, m)
	if isFaultOfMessage(err) {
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

// isFaultOfMessage reports whether an error in building a message comes from its content, so that no retry can help.
func isFaultOfMessage(err error) bool {
	_, refusal := errors.AsType[*problem.Refusal](err)
	return refusal
}

// clearToSend waits for the rate and for any short pause. Then it checks every reason not to send, as late as it can.
func (a *attempt) clearToSend() error {
	if a.rate != nil {
		if err := a.rate.Wait(a.ctx); err != nil {
			return err
		}
	}
	for {
		health := a.breaker.state(a.scope)
		if health.pause > shortPause || health.down && !a.probing {
			return errDown
		}
		if health.pause == 0 || a.ctx.Err() != nil {
			break
		}
		time.Sleep(min(health.pause, 100*time.Millisecond))
	}
	if err := a.checkHalt(false); err != nil {
		return err
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	return a.halted()
}

// send makes one try at a message, and records the result.
func (a *attempt) send(address ledger.Address, message *connector.Message) {
	bodyFault := a.watchBody(message)
	began := time.Now()
	receipt, err := a.hand(address, message)
	fault := bodyFault.Load()
	if err != nil && fault != nil {
		// The sink failed only because Tranche could not produce the body, so the receiver is not to blame.
		err = ownError{*fault}
		if isFaultOfMessage(*fault) {
			err = &connector.Failure{Err: *fault, Refused: true}
		}
	}
	if a.Tried != nil {
		a.Tried(time.Since(began), err)
	}
	a.conclude(address, message, began, receipt, err)
}

// hand transfers a message, given what the ledger knows of its earlier tries.
func (a *attempt) hand(address ledger.Address, message *connector.Message) (receipt string, err error) {
	recorded := a.unit.Delivery(a.Output, address)
	message.Restored = a.Restored && !recorded.FoundUnsent
	t := transfer{sink: a.sink, journal: a, address: address, message: message, epoch: a.log.Epoch}
	t.token, err = a.tokenOf(recorded, message)
	if err != nil {
		return "", err
	}
	// An attempt that died may have had the message in flight without recording it.
	t.unclearEpoch = a.unit.LastUnended(a.Output, a.log.Epoch)
	if recorded.Uncertain() {
		t.unclearEpoch = a.log.Epoch - 1
	}
	t.repeat = recorded.Uncertain() || t.unclearEpoch > 0
	return t.run(a.sendCtx)
}

// conclude judges a try, writes the verdict to the ledger and counts it. The message is nil if it could not be built.
func (a *attempt) conclude(address ledger.Address, message *connector.Message, began time.Time, receipt string, err error) {
	id := messageID{a.Document, address}
	recorded := a.unit.Delivery(a.Output, address)
	t := try{
		id:            id,
		scope:         a.scope,
		number:        int(recorded.Tries) + a.breaker.timesDenied(id) + 1,
		began:         began,
		refusedBefore: recorded.Refused,
		unbuilt:       message == nil,
	}
	v := a.breaker.judge(a.sendCtx, t, receipt, err)
	if v.stop != nil {
		a.halt(v.stop)
	}
	logErr := a.record(address, v)
	if logErr != nil {
		a.halt(logErr)
	}
	publisher, files := a.sink.(connector.Publisher)
	if files && message != nil && v.event == ledger.Refused && logErr == nil {
		a.sweep(publisher, message)
	}
	a.count(t, v, logErr)
}

// sweep removes what was prepared for a message. A panic in the publisher stops the attempt, as it does in a transfer.
func (a *attempt) sweep(publisher connector.Publisher, message *connector.Message) {
	err := problem.Guard(func() error {
		publisher.Sweep(a.sendCtx, message, a.log.Epoch)
		return nil
	})
	if err != nil {
		a.halt(err)
	}
}

// record writes a verdict to the attempt's log, and returns once it is durable.
func (a *attempt) record(address ledger.Address, v verdict) error {
	record := ledger.Record{Address: address, Event: v.event, Detail: v.detail}
	switch {
	case v.denied:
		return nil
	case v.event == ledger.Delivered || v.event == ledger.Doubted:
		return a.recordOrKeep(record)
	case v.outOfAttempts:
		return a.log.Record(record, ledger.Record{Address: address, Event: ledger.Abandoned, Detail: v.detail})
	default:
		return a.log.Record(record)
	}
}

// count adds a try to what the attempt will report.
func (a *attempt) count(t try, v verdict, logErr error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !isDurable(logErr) {
		a.logIncomplete = true
	}
	switch {
	case v.stop != nil:
		// The message stays open, and the attempt returns the reason for which it stopped.
	case v.retry:
		a.maxTries = max(a.maxTries, t.number)
		a.cause = v.detail
		a.denied = a.denied || v.denied
	default:
		a.finished++
		if a.probing {
			a.finishedProbes = append(a.finishedProbes, t.id.Address)
		}
	}
}
