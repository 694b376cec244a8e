package delivery

import "time"

// lateReturn is how late an attempt may come back and still count as having waited for the receiver.
const lateReturn = 30 * time.Second

// Health is what one process knows of a receiver. Status and the alerts are made from it.
type Health struct {
	// FailingSince is when the tries began to fail. It is zero if the receiver has answered since, or if no message is
	// waiting for it any more.
	FailingSince time.Time
	// Down says that the receiver is only probed.
	Down bool
	// DeniesAll says that it denies every message that it can be sent.
	DeniesAll bool
	// Away says that its folder is waited for, which uses up no attempts.
	Away bool
	// Cause is its last error. It may quote the receiver's reply.
	Cause string
	// LastAnswered is when the latest try began that the receiver took, or refused for a reason of the message's own.
	LastAnswered time.Time
}

// Health returns what the limiter's tries have shown.
func (l *Limiter) Health() Health {
	b := &l.breaker
	b.mutex.Lock()
	defer b.mutex.Unlock()
	health := Health{Down: b.down(), DeniesAll: b.deniesAll(), Away: b.away, Cause: b.cause, LastAnswered: b.lastAnswered}
	if b.ordered && b.deniedInRow > 0 {
		// One denied message holds up all the others of an ordered receiver.
		health.DeniesAll = true
	}
	if l.awaited() {
		health.FailingSince = b.failingSince
	}
	return health
}

// AwaitOutage returns a *Later if a document's first attempt would only be held back, as others are at present. The wait
// ends with theirs, so it does not outlast an outage that nobody probes any more.
func (l *Limiter) AwaitOutage(document string) error {
	b := &l.breaker
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, givenUp := b.givenUp[scopeOf(document, 0)]
	held := time.Until(b.lastHeldReturn)
	if !b.down() || givenUp || held <= 0 {
		return nil
	}
	return &Later{Delay: max(held, time.Second), Reason: "the receiver is down; other messages are probing it", Cause: b.cause, HeldBack: true}
}

// expectReturn notes that an attempt has left messages open, and will be back for them after a delay.
func (b *breaker) expectReturn(delay time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	until := time.Now().Add(delay + lateReturn)
	if until.After(b.awaitedUntil) {
		b.awaitedUntil = until
	}
}

// forgetLapsedOutage ends an outage that no attempt has waited for, so that the next failure begins a new one.
func (l *Limiter) forgetLapsedOutage() {
	b := &l.breaker
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.failingSince.IsZero() && !l.awaited() {
		b.failingSince = time.Time{}
	}
}

// awaited reports whether an attempt is at work or expected back. The caller holds the breaker's mutex.
func (l *Limiter) awaited() bool { return l.InUse() || time.Now().Before(l.breaker.awaitedUntil) }
