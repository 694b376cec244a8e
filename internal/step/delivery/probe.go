package delivery

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/tranche/internal/ledger"
)

// While a receiver is down, only a few messages are sent to it, as probes. Up to three of them are canaries: they go
// through their attempts as usual, and stand in for all the others. One more message, picked at random, is tried after
// each retry delay, in case the canaries themselves are at fault. When the last canary has used up its attempts, the
// breaker gives up on that canary's document, whose open messages then fail untried.

const (
	// There are several canaries, because a single one could be a bad message.
	maxCanaries = 3
	// givenUpLife is how long the breaker remembers that it has given up on a document.
	givenUpLife = 24 * time.Hour
)

// probeState is the part of a breaker that picks the probes.
type probeState struct {
	// canaries has the time at which each canary loses its place. That happens if its document has stopped sending.
	canaries map[messageID]time.Time
	// retiredCanaries counts the canaries that have used up their attempts.
	retiredCanaries int
	// canaryTries is the highest number of tries among the canaries. It sets the delay for all that wait.
	canaryTries int
	// nextRandomProbe is when a message that is no canary may be tried again.
	nextRandomProbe time.Time
	// givenUp has the time at which the breaker gave up on each scope.
	givenUp map[string]time.Time
}

// askBreaker decides whether the attempt may send, and returns a *Later if it may not. While the receiver is down it
// also returns the messages to probe with.
func (a *attempt) askBreaker() (probes []ledger.Address, err error) {
	health := a.breaker.state(a.scope)
	switch {
	case len(a.open) == 0:
		return nil, nil
	case health.pause > shortPause:
		return nil, &Later{Delay: health.pause, Reason: "the receiver asked for a pause", Cause: health.cause}
	case !health.down:
		return nil, nil
	}
	candidates := a.open
	if a.Ordered {
		candidates = a.open[:1]
	}
	probes = a.breaker.pickCanaries(a, candidates)
	random := candidates[rand.N(len(candidates))].Address
	if !slices.Contains(probes, random) && a.breaker.allowRandomProbe() {
		probes = append(probes, random)
	}
	if probes == nil && !health.givenUp {
		reason := "the receiver is down; another message is probing it"
		return nil, &Later{Delay: a.breaker.holdBack(), Reason: reason, Cause: health.cause, HeldBack: true}
	}
	return probes, nil
}

// sendProbes tries the probes and waits for their results, which decide whether the other messages follow.
func (a *attempt) sendProbes(probes []ledger.Address) error {
	a.probing = true
	for _, m := range a.open {
		if !slices.Contains(probes, m.Address) {
			continue
		}
		if err := a.start(m); err != nil {
			return err
		}
	}
	a.inFlight.Wait()
	a.probing = false
	return nil
}

// abandonOpen records every message that is still open as failed, without trying it.
func (a *attempt) abandonOpen(cause string) error {
	var records []ledger.Record
	for _, m := range a.open {
		if !slices.Contains(a.finishedProbes, m.Address) {
			records = append(records, ledger.Record{Address: m.Address, Event: ledger.Abandoned, Detail: "the receiver stayed down: " + cause})
		}
	}
	a.finished = len(a.open)
	return a.log.Record(records...)
}

// pickCanaries returns those of an attempt's open messages that are canaries already, and fills any free places with
// the first, the middle and the last one.
func (b *breaker) pickCanaries(a *attempt, open []ledger.Message) (picked []ledger.Address) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, givenUp := b.givenUp[a.scope]
	if givenUp {
		return nil
	}
	now := time.Now()
	pick := func(m ledger.Message) {
		id := messageID{a.Document, m.Address}
		tries := int(a.unit.Delivery(a.Output, m.Address).Tries) + b.denials[id].tries + 1
		b.canaries[id] = now.Add(b.timeout + 2*b.backoff(tries) + 5*time.Second)
		b.canaryTries = max(b.canaryTries, tries)
		picked = append(picked, m.Address)
	}
	for _, m := range open {
		_, isCanary := b.canaries[messageID{a.Document, m.Address}]
		if isCanary {
			pick(m)
		}
	}
	maps.DeleteFunc(b.canaries, func(_ messageID, until time.Time) bool { return now.After(until) })
	if len(b.canaries) == 0 {
		b.canaries = map[messageID]time.Time{}
		b.retiredCanaries = 0
		b.canaryTries = 0
	}
	for _, m := range []ledger.Message{open[0], open[len(open)/2], open[len(open)-1]} {
		if len(b.canaries)+b.retiredCanaries < maxCanaries && !slices.Contains(picked, m.Address) {
			pick(m)
		}
	}
	return picked
}

// allowRandomProbe reports true once in each retry delay.
func (b *breaker) allowRandomProbe() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	if now.Before(b.nextRandomProbe) {
		return false
	}
	b.nextRandomProbe = now.Add(max(b.backoff(b.canaryTries), 250*time.Millisecond))
	return true
}

// retireCanary notes that a message has used up its attempts. If it was the last canary, the breaker gives up on its
// scope. The caller holds the mutex.
func (b *breaker) retireCanary(t try) {
	_, isCanary := b.canaries[t.id]
	if !isCanary {
		return
	}
	delete(b.canaries, t.id)
	b.retiredCanaries++
	if len(b.canaries) > 0 {
		return
	}
	if b.givenUp == nil {
		b.givenUp = map[string]time.Time{}
	}
	maps.DeleteFunc(b.givenUp, func(_ string, at time.Time) bool { return time.Since(at) > givenUpLife })
	b.givenUp[t.scope] = time.Now()
}

// endProbing forgets the canaries, because the receiver has answered. The caller holds the mutex.
func (b *breaker) endProbing() {
	b.canaries = nil
	b.canaryTries = 0
	b.givenUp = nil
}
