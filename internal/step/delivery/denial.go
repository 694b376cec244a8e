package delivery

import (
	"maps"
	"time"
)

// A denial, such as HTTP 401, 403 or 404, may be about one message, or about all of them, as when a token has expired.
// So a denied message stays open until it is known which. If the receiver takes other messages meanwhile, this one is
// at fault and fails. If it denies many different messages in a row, it counts as down.
//
// The ledger records nothing until then. The receiver plainly does not have the message, so a corrected flow may still
// change it, which a recorded miss would forbid.

const (
	// deniedTries is how often a denied message is tried when there are too few other messages to compare it with. With
	// the default delays that takes 15 seconds.
	deniedTries = 5
	// The breaker remembers at most maxDenials denied messages, each for denialLife after its last try.
	maxDenials = 100_000
	denialLife = 2 * maxRetryAfter
	// orderedDenials is how many denied messages in a row make an ordered receiver count as down. It is small, because
	// such a receiver gets the next message only when the one before has used up its attempts.
	orderedDenials = 3
	// maxLeeway caps denialState.leeway.
	maxLeeway = 1000
)

// denialState is the part of a breaker that keeps track of denials.
type denialState struct {
	// denials has the denied messages that are still open, and denialsSwept is when old ones were last dropped.
	denials      map[messageID]denial
	denialsSwept time.Time
	// deniedInRow counts the different messages that were denied since the last answer.
	deniedInRow int
	// lockedOut says that the receiver has turned down the login, and so all messages.
	lockedOut bool
	// leeway is how many more denials in a row it takes to count as down. It grows while the receiver is seen to deny
	// single messages, and shrinks with each answer.
	leeway int
}

// denial is what is known of one denied message.
type denial struct {
	tries int
	// began is when the last try began.
	began time.Time
}

// deniesAll reports whether the denials show that the receiver is down. The caller holds the mutex.
func (b *breaker) deniesAll() bool {
	if b.lockedOut {
		return true
	}
	if b.ordered {
		return b.deniedInRow >= orderedDenials
	}
	return b.deniedInRow >= b.threshold+b.leeway
}

// lockOut notes a denial of the sender itself, such as a login that was turned down.
func (b *breaker) lockOut(retryAfter time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lockedOut = true
	b.pauseFor(retryAfter)
}

// timesDenied counts the tries at a message that the ledger does not show.
func (b *breaker) timesDenied(id messageID) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.denials[id].tries
}

// denied notes a denial, and reports whether it is final, so that the message fails.
func (b *breaker) denied(t try, cause string) (final bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.forgetOldDenials()
	earlier, deniedBefore := b.denials[t.id]
	if !deniedBefore && !t.refusedBefore {
		b.deniedInRow++
	}
	switch {
	case t.endless:
		final = false
	case b.down():
		final = t.number >= b.retry.Attempts
	case b.ordered && !t.refusedBefore:
		// Only a later message could show that an ordered receiver takes others, and none may pass this one.
		final = t.number >= b.retry.Attempts
	case deniedBefore && !b.lastAnswered.Before(earlier.began):
		// The receiver has answered other messages since it last denied this one, so this one is at fault.
		b.leeway = min(b.leeway+2, maxLeeway)
		final = true
	default:
		final = t.refusedBefore || t.number >= min(deniedTries, b.retry.Attempts) || len(b.denials) >= maxDenials
	}
	b.failed(t, cause)
	if final {
		delete(b.denials, t.id)
	} else {
		b.denials[t.id] = denial{tries: earlier.tries + 1, began: t.began}
	}
	return final
}

// endDenials ends a run of denials, because the receiver has answered a message. The caller holds the mutex.
func (b *breaker) endDenials(answered messageID) {
	b.lockedOut = false
	b.deniedInRow = 0
	b.leeway = max(b.leeway-1, 0)
	delete(b.denials, answered)
}

// forgetOldDenials drops the messages that have not been tried for long. They were cancelled, given up, or sent by
// another process. The caller holds the mutex.
func (b *breaker) forgetOldDenials() {
	if b.denials == nil {
		b.denials = map[messageID]denial{}
	}
	if time.Since(b.denialsSwept) < time.Minute {
		return
	}
	b.denialsSwept = time.Now()
	life := denialLife + b.retry.MaxDelay
	maps.DeleteFunc(b.denials, func(_ messageID, d denial) bool { return time.Since(d.began) > life })
}
