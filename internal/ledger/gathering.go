package ledger

import (
	"sync"
	"time"
)

const (
	// leastPatience is how long a write may wait on a quick disk. There a sync costs little time, but about as much CPU as
	// a message does.
	leastPatience = time.Millisecond
	// restAfterMiss is the number of writes that do not wait, after one has waited in vain.
	restAfterMiss = 6
)

// gathering lets all of an attempt's senders share one write. Left alone they fall into two groups, of which one waits
// while the other's records are written, so that each message costs the time of two writes. If a group is back with its
// next records sooner than a write takes, it is quicker to wait for it.
//
// Waiting only delays a write. No caller goes on before its records are durable.
type gathering struct {
	// rest counts down the writes that do not wait. Only the goroutine that makes the writes uses it.
	rest int
	// over is closed when the attempt has ended, so that nobody is to come.
	over chan struct{}

	mutex sync.Mutex
	// missing is the number of callers that the next write waits for, and back is closed when they have come.
	missing int
	back    chan struct{}
}

// arrive counts a caller whose records are pending.
func (g *gathering) arrive() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.missing == 0 {
		return
	}
	g.missing--
	if g.missing == 0 {
		close(g.back)
	}
}

// release lets the callers of a write go on. It then waits until as many have come back, for about as long as the
// write took.
func (g *gathering) release(group *groupWrite, took time.Duration) {
	if g.rest > 0 {
		g.rest--
		close(group.done)
		return
	}
	back := g.expect(group.callers)
	close(group.done)
	select {
	case <-back:
	case <-g.over:
	case <-time.After(max(took, leastPatience)):
		g.rest = restAfterMiss
	}
}

func (g *gathering) expect(callers int) <-chan struct{} {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.missing = callers
	g.back = make(chan struct{})
	return g.back
}
