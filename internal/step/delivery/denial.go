package delivery

import (
	"maps"
	"time"
)

// A denial, such as HTTP 401, 403 or 404, may be about one message or about all. So a denied message stays open until
// that is known. Nothing is recorded meanwhile: the receiver plainly lacks the message, and a corrected flow may still
// change it.
const (
	// deniedTries is how often a message is tried when there are too few others to tell. It takes 15 s by default.
	deniedTries = 5
	// mostDenials bounds the denied messages that are kept in mind, and denialLife is for how long.
	mostDenials = 100_000
	denialLife  = 2 * maxRetryAfter
	// orderedDenials is few, as an ordered receiver gets the next message only once the one before is out of attempts.
	orderedDenials = 3
	// mostLeeway bounds how much longer a run of denials may be at a receiver that is known to deny single messages.
	mostLeeway = 1000
)

type denial struct {
	tries int
	// began is when the last try began.
	began time.Time
}

// try is one try at a message.
type try struct {
	id    messageID
	scope string
	// number counts from 1.
	number int
	began  time.Time
	// refusedBefore says that this is the replay of a message whose refusal was final.
	refusedBefore bool
}

// deniesAll reports whether so many different messages were denied in a row that the receiver counts as down.
func (b *breaker) deniesAll() bool {
	if b.lockedOut {
		return true
	}
	if b.ordered {
		return b.deniedInRow >= orderedDenials
	}
	return b.deniedInRow >= b.threshold+b.leeway
}

// lockOut notes a denial that is no refusal, such as that of a login. It is about the sender, and so about all messages.
func (b *breaker) lockOut(retryAfter time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lockedOut = true
	b.keepQuiet(retryAfter)
}

// timesDenied counts the tries at a message that the ledger does not show.
func (b *breaker) timesDenied(id messageID) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.denials[id].tries
}

// denied notes a denial, and reports whether it is final.
func (b *breaker) denied(t try, cause string) (final bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.forgetOldDenials()
	earlier, again := b.denials[t.id]
	if !again && !t.refusedBefore {
		b.deniedInRow++
	}
	switch {
	case b.down(), b.ordered && !t.refusedBefore:
		// Only a later message could show that an ordered receiver takes others, and none may pass this one.
		final = t.number >= b.retry.Attempts
	case again && !b.lastAnswered.Before(earlier.began):
		// The receiver has answered others since, so this one is at fault.
		b.leeway = min(b.leeway+2, mostLeeway)
		final = true
	default:
		final = t.refusedBefore || t.number >= min(deniedTries, b.retry.Attempts) || len(b.denials) >= mostDenials
	}
	b.failed(t, cause)
	if final {
		delete(b.denials, t.id)
	} else {
		b.denials[t.id] = denial{tries: earlier.tries + 1, began: t.began}
	}
	return final
}

// forgetOldDenials drops the messages that were cancelled, given up or sent by another process.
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
