package delivery

import "time"

// lateReturn is how late an attempt may come back and still count as waiting for the receiver.
const lateReturn = 30 * time.Second

// Health is what one process knows of a receiver.
type Health struct {
	// FailingSince is when the tries began to fail. It is zero if the receiver has answered since, or nothing waits for it.
	FailingSince time.Time
	// Down says that it is only probed, and DeniesAll that it denies every message that it can be sent.
	Down, DeniesAll bool
	// Away says that its folder is waited for, which uses up no attempts.
	Away bool
	// Cause is its last error. It may quote the receiver's reply.
	Cause string
	// LastAnswered is when the latest try began that it took, or refused for a reason of the message's own.
	LastAnswered time.Time
}

// Health returns what the limiter's tries have shown.
func (l *Limiter) Health() Health {
	b := &l.breaker
	b.mutex.Lock()
	defer b.mutex.Unlock()
	health := Health{Down: b.down(), DeniesAll: b.deniesAll(), Cause: b.cause, LastAnswered: b.lastAnswered}
	// One denied message holds up all of an ordered receiver's.
	health.DeniesAll = health.DeniesAll || b.ordered && b.deniedInRow > 0
	health.Away = b.away
	if l.awaited() {
		health.FailingSince = b.failingSince
	}
	return health
}

// expectReturn notes that an attempt has left messages open, and will be back for them.
func (b *breaker) expectReturn(after time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if until := time.Now().Add(after + lateReturn); until.After(b.awaitedUntil) {
		b.awaitedUntil = until
	}
}

// forgetLapsedOutage ends an outage that nothing has waited for, so that the next failure begins a new one.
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
