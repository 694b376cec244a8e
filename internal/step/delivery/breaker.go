package delivery

import (
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

const (
	// A first try that fails says more about the receiver than one more failure of the same few messages.
	firstTryWeight = 8
	maxRetryAfter  = time.Hour
	// One canary alone could be a bad message.
	mostCanaries = 3
	// lookSpacing spreads the attempts that are held back, so that a backlog of any length costs little while it waits.
	lookSpacing = 20 * time.Millisecond
	longestHold = time.Minute
	// The attempts that are held back wait for a share of the outage so far, up to longestOutageHold.
	outageShare       = 4
	longestOutageHold = 5 * time.Minute
)

// breaker notices that a receiver is plainly down. From then on a few messages, the canaries, go through their
// attempts as usual, and one other is let through per pause. Any answer but a denial ends it.
// When the last canary's attempts run out, its document gives up on the rest.
type breaker struct {
	retry     flow.Retry
	timeout   time.Duration
	threshold int
	ordered   bool

	mutex       sync.Mutex
	streak      int
	cause       string
	notBefore   time.Time
	canaries    map[messageID]time.Time // until another may take its place, in case its document has stopped
	spent       int                     // canaries whose attempts have run out
	canaryTries int
	nextProbe   time.Time
	lastLook    time.Time            // of the attempts that are held back
	exhausted   map[string]time.Time // by scope

	failingSince time.Time
	lastAnswered time.Time // when that try began
	awaitedUntil time.Time // after which no attempt is expected back
	away         bool      // the last try did not find the receiver's folder

	denials      map[messageID]denial // of the messages that are still open
	denialsSwept time.Time
	deniedInRow  int
	lockedOut    bool
	leeway       int // further denials in a row that do not yet mean that the receiver is down
}

type health struct {
	down, exhausted, away bool
	// quiet is what is left of a pause that the receiver asked for.
	quiet time.Duration
	cause string
}

func (b *breaker) down() bool { return b.streak >= b.threshold*firstTryWeight || b.deniesAll() }

func (b *breaker) health(scope string) health {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, exhausted := b.exhausted[scope]
	return health{down: b.down(), exhausted: exhausted, away: b.away, quiet: max(time.Until(b.notBefore), 0), cause: b.cause}
}

// pause returns the delay after a number of tries. The tries at a folder that is away are not counted, so there it grows
// with the time instead, and in the end past max_delay, since each try leaves a log. The caller holds the mutex.
func (b *breaker) pause(tries int) time.Duration {
	if !b.away || b.failingSince.IsZero() {
		return b.retry.Backoff(tries)
	}
	outage := time.Since(b.failingSince)
	return max(b.retry.Delay, min(outage, b.retry.MaxDelay), min(outage/outageShare, longestOutageHold))
}

// retryDelay returns how long an attempt that has left messages open should wait.
func (b *breaker) retryDelay(tries int) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return max(b.pause(tries), time.Until(b.notBefore))
}

// holdBack returns how long an attempt that may not probe should wait.
func (b *breaker) holdBack() time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	pause := max(b.pause(b.canaryTries), time.Second, min(time.Until(b.lastLook)+lookSpacing, longestHold))
	b.lastLook = time.Now().Add(pause)
	if b.failingSince.IsZero() {
		return pause
	}
	return max(pause, min(time.Since(b.failingSince)/outageShare, longestOutageHold))
}

type messageID struct {
	document string
	ledger.Address
}

// pickCanaries returns those of an attempt's open messages that are canaries, or now become so.
func (b *breaker) pickCanaries(a *attempt, open []ledger.Message) (picked []ledger.Address) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, exhausted := b.exhausted[a.scope]; exhausted {
		return nil
	}
	now := time.Now()
	pick := func(m ledger.Message) {
		id := messageID{a.Document, m.Address}
		tries := int(a.unit.Delivery(a.Output, m.Address).Tries) + b.denials[id].tries + 1
		b.canaries[id] = now.Add(b.timeout + 2*b.pause(tries) + 5*time.Second)
		b.canaryTries = max(b.canaryTries, tries)
		picked = append(picked, m.Address)
	}
	for _, m := range open {
		if _, known := b.canaries[messageID{a.Document, m.Address}]; known {
			pick(m)
		}
	}
	maps.DeleteFunc(b.canaries, func(_ messageID, until time.Time) bool { return now.After(until) })
	if len(b.canaries) == 0 {
		b.canaries = map[messageID]time.Time{}
		b.spent = 0
		b.canaryTries = 0
	}
	for _, m := range []ledger.Message{open[0], open[len(open)/2], open[len(open)-1]} {
		if len(b.canaries)+b.spent < mostCanaries && !slices.Contains(picked, m.Address) {
			pick(m)
		}
	}
	return picked
}

func (b *breaker) takeProbe() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	if now.Before(b.nextProbe) {
		return false
	}
	b.nextProbe = now.Add(max(b.pause(b.canaryTries), 250*time.Millisecond))
	return true
}

// answered notes a delivery or a refusal: either way the receiver is there.
func (b *breaker) answered(t try) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.streak = 0
	b.canaries = nil
	b.canaryTries = 0
	b.exhausted = nil
	b.lastLook = time.Time{}
	b.failingSince = time.Time{}
	b.away = false
	b.lockedOut = false
	b.deniedInRow = 0
	b.leeway = max(b.leeway-1, 0)
	delete(b.denials, t.id)
	if t.began.After(b.lastAnswered) {
		b.lastAnswered = t.began
	}
}

// missed notes a try that had no clear answer.
func (b *breaker) missed(t try, cause string, retryAfter time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.streak++
	if t.number == 1 {
		b.streak += firstTryWeight - 1
	}
	b.keepQuiet(retryAfter)
	b.failed(t, cause)
}

// keepQuiet lets nothing be sent for a pause that the receiver asked for. The caller holds the mutex.
func (b *breaker) keepQuiet(pause time.Duration) {
	until := time.Now().Add(min(pause, maxRetryAfter))
	if until.After(b.notBefore) {
		b.notBefore = until
	}
}

// foundAway notes a try that did not find the receiver's folder. That is waited for, so no canary runs out of attempts.
func (b *breaker) foundAway(t try, cause string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.streak += firstTryWeight
	b.away = true
	b.lockedOut = false
	b.noteOutage(t, cause)
}

// noteOutage begins an outage, or keeps it going. The caller holds the mutex.
func (b *breaker) noteOutage(t try, cause string) {
	now := time.Now()
	b.cause = cause
	if b.failingSince.IsZero() {
		b.failingSince = t.began
	}
	if now.After(b.awaitedUntil) {
		b.awaitedUntil = now.Add(lateReturn)
	}
}

// failed does what a miss and a denial have in common. The caller holds the mutex.
func (b *breaker) failed(t try, cause string) {
	now := time.Now()
	b.away = false
	b.noteOutage(t, cause)
	if _, canary := b.canaries[t.id]; !canary || t.number < b.retry.Attempts {
		return
	}
	delete(b.canaries, t.id)
	b.spent++
	if len(b.canaries) > 0 {
		return
	}
	if b.exhausted == nil {
		b.exhausted = map[string]time.Time{}
	}
	maps.DeleteFunc(b.exhausted, func(_ string, at time.Time) bool { return now.Sub(at) > 24*time.Hour })
	b.exhausted[t.scope] = now
}
