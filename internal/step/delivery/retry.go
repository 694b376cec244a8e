package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// A retry works like this. A try that fails in a way that may pass is recorded as ledger.Missed, and its message stays
// open. The attempt then ends with a *Later, the activity turns that into Temporal's next retry delay, and the next
// attempt finds the message still open in the ledger. The ledger also counts the tries, so the count survives a crash.
// When it reaches retry.attempts, the message is recorded as ledger.Abandoned, and only a replay opens it again.

// Later says that messages are still open, and when to try again.
type Later struct {
	// Delay is how long to wait. If it is zero, the caller chooses, from how long it has been waiting.
	Delay time.Duration
	// Reason says what is waited for. It holds no payload and no secret, so it may go into Temporal's history.
	Reason string
	// Cause is the receiver's last error, if there is one. It may quote the receiver's reply.
	Cause string
	// HeldBack says that the receiver is down and that other messages are probing it. The caller may come back sooner
	// once it answers.
	HeldBack bool
	// Denied says that the cause is a denial, which the ledger does not show.
	Denied bool
}

func (l *Later) Error() string { return l.Reason }

// result is what an attempt returns once nothing is in flight. logErr is the error of ending its log.
func (a *attempt) result(logErr error) error {
	stillOpen := len(a.open) - a.finished
	switch {
	case errors.Is(a.stop, ErrEnded):
		// The next attempt will be a draining one.
		return &Later{Delay: time.Millisecond, Reason: ErrEnded.Error()}
	case a.stop != nil && !errors.Is(a.stop, errDown):
		return a.stop
	case logErr != nil:
		return logErr
	case stillOpen == 0:
		return nil
	}
	health := a.breaker.state(a.scope)
	reason := fmt.Sprintf("%d of %d messages are still open after try %d of %d", stillOpen, len(a.open), a.maxTries, a.outlet.Retry.Attempts)
	if len(a.open) == 1 {
		reason = fmt.Sprintf("the message is still open after try %d of %d", a.maxTries, a.outlet.Retry.Attempts)
	}
	if health.away {
		reason = fmt.Sprintf("%d of %d messages wait for their folder", stillOpen, len(a.open))
	}
	return &Later{Delay: a.breaker.retryDelay(a.maxTries), Reason: reason, Cause: cmp.Or(a.cause, health.cause), Denied: a.denied}
}

const (
	// While a receiver is down, the attempts that do not probe it come back holdSpacing apart, so that a backlog of any
	// length costs little. This spacing adds at most maxHold to a delay. None of it has to do with a held document.
	holdSpacing = 20 * time.Millisecond
	maxHold     = time.Minute
	// In a long outage an attempt waits for a quarter of the outage so far, up to maxOutageHold.
	outageDivisor = 4
	maxOutageHold = 5 * time.Minute
)

// retryDelay returns how long an attempt should wait after it has left a message open that has had so many tries.
func (b *breaker) retryDelay(tries int) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return max(b.backoff(tries), time.Until(b.pausedUntil))
}

// holdBack returns how long an attempt should wait while the receiver is down and other attempts are probing it.
func (b *breaker) holdBack() time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	afterTheOthers := min(time.Until(b.lastHeldReturn)+holdSpacing, maxHold)
	delay := max(b.backoff(b.canaryTries), time.Second, afterTheOthers)
	b.lastHeldReturn = time.Now().Add(delay)
	if b.failingSince.IsZero() {
		return delay
	}
	return max(delay, outageHold(time.Since(b.failingSince)))
}

// backoff returns the flow's delay after a number of tries. Tries at a folder that is away are not counted, so there
// the delay grows with the length of the outage instead. In the end it grows past max_delay, because each attempt leaves
// a log in the store. The caller holds the mutex.
func (b *breaker) backoff(tries int) time.Duration {
	if !b.away || b.failingSince.IsZero() {
		return b.retry.Backoff(tries)
	}
	outage := time.Since(b.failingSince)
	return max(b.retry.Delay, min(outage, b.retry.MaxDelay), outageHold(outage))
}

func outageHold(outage time.Duration) time.Duration { return min(outage/outageDivisor, maxOutageHold) }
