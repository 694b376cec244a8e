package delivery

import (
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/flow"
)

const (
	// A message's first try that fails counts as this many failures. It says more about the receiver than one more
	// failure of the same few messages does.
	firstTryWeight = 8
	// maxRetryAfter caps the pause that a receiver may ask for.
	maxRetryAfter = time.Hour
)

// breaker notices that a receiver is down, so that a large document does not use up the attempts of all its messages
// on it. The receiver counts as down once threshold first tries in a row have had no clear answer, or once it denies
// everything (denial.go). From then on only a few messages probe it (probe.go). Any answer other than a denial ends the
// outage.
//
// A breaker lives in one process's memory, and nothing in the ledger depends on it. After a restart it learns afresh.
type breaker struct {
	retry     flow.Retry
	timeout   time.Duration
	threshold int
	ordered   bool

	// mutex guards all the fields below.
	mutex sync.Mutex
	// failures is the weighted number of tries that have failed since the last answer, and cause is the last one's error.
	failures int
	cause    string
	// away says that the last try did not find the receiver's folder.
	away bool
	// pausedUntil is the end of the pause that the receiver asked for.
	pausedUntil time.Time
	// failingSince is when the outage began, or zero.
	failingSince time.Time
	// lastAnswered is when the latest try that was answered began.
	lastAnswered time.Time
	// awaitedUntil is the time by which every attempt that left messages open should have come back.
	awaitedUntil time.Time
	// lastHeldReturn is when the last of the attempts that are held back will return.
	lastHeldReturn time.Time

	probeState
	denialState
}

// breakerState is what the breaker says at one moment, to the attempts of one scope.
type breakerState struct {
	down bool
	// givenUp says that the canaries have used up their attempts, so the scope's open messages fail untried.
	givenUp bool
	away    bool
	// pause is what is left of a pause that the receiver asked for.
	pause time.Duration
	cause string
}

func scopeOf(document string, round int) string { return fmt.Sprintf("%s/%d", document, round) }

func (b *breaker) state(scope string) breakerState {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, givenUp := b.givenUp[scope]
	return breakerState{down: b.down(), givenUp: givenUp, away: b.away, pause: max(time.Until(b.pausedUntil), 0), cause: b.cause}
}

// down reports whether the receiver counts as down. The caller holds the mutex.
func (b *breaker) down() bool { return b.failures >= b.threshold*firstTryWeight || b.deniesAll() }

// answered notes a delivery or a refusal. Either way the receiver is there, so any outage is over.
func (b *breaker) answered(t try) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.failures = 0
	b.away = false
	b.failingSince = time.Time{}
	b.lastHeldReturn = time.Time{}
	if t.began.After(b.lastAnswered) {
		b.lastAnswered = t.began
	}
	b.endProbing()
	b.endDenials(t.id)
}

// missed notes a try that had no clear answer.
func (b *breaker) missed(t try, cause string, retryAfter time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if t.number == 1 {
		b.failures += firstTryWeight
	} else {
		b.failures++
	}
	b.pauseFor(retryAfter)
	b.failed(t, cause)
}

// foundAway notes a try that did not find the receiver's folder. That is waited for, so no canary runs out of attempts.
func (b *breaker) foundAway(t try, cause string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.failures += firstTryWeight
	b.away = true
	b.lockedOut = false
	b.noteOutage(t, cause)
}

// failed does what a miss and a denial have in common. The caller holds the mutex.
func (b *breaker) failed(t try, cause string) {
	b.away = false
	b.noteOutage(t, cause)
	if t.number >= b.retry.Attempts {
		b.retireCanary(t)
	}
}

// noteOutage begins an outage, or keeps it going. The caller holds the mutex.
func (b *breaker) noteOutage(t try, cause string) {
	b.cause = cause
	if b.failingSince.IsZero() {
		b.failingSince = t.began
	}
	now := time.Now()
	if now.After(b.awaitedUntil) {
		b.awaitedUntil = now.Add(lateReturn)
	}
}

// pauseFor lets nothing be sent during a pause that the receiver asked for. The caller holds the mutex.
func (b *breaker) pauseFor(pause time.Duration) {
	until := time.Now().Add(min(pause, maxRetryAfter))
	if until.After(b.pausedUntil) {
		b.pausedUntil = until
	}
}
