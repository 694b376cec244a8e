package activities

import (
	"context"
	"sync"
	"time"

	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/source"
)

const (
	watchEvery = time.Second
	// lastCheckTimeout bounds the check that a process makes as it stops.
	lastCheckTimeout = time.Second
)

// Watch alerts about work that stands still, and wakes the backlog of a receiver that has come back. It runs in the
// background until each caller has called its stop.
func (g *Guard) Watch(waker Waker) (stop func()) {
	w := &g.watchers
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.count == 0 {
		w.stop = g.startWatching(waker)
	}
	w.count++
	return sync.OnceFunc(func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.count--
		if w.count == 0 {
			w.stop()
		}
	})
}

type watchers struct {
	mutex sync.Mutex
	count int
	stop  func()
}

func (g *Guard) startWatching(waker Waker) (stop func()) {
	watch := &source.Watch{Engine: g.Engine}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for wait.For(ctx, watchEvery) == nil {
			if err := watch.Look(ctx, g.setbacks.stalls()); err != nil && ctx.Err() == nil {
				g.Engine.ReportStall(err)
			}
		}
	})
	running.Go(func() { g.wakeBacklogs(ctx, waker) })
	return func() {
		cancel()
		running.Wait()
		// A command ends as soon as its document does, and must not leave the incident that held it up unresolved.
		last, cancel := context.WithTimeout(context.Background(), lastCheckTimeout)
		defer cancel()
		_ = watch.Look(last, g.setbacks.stalls()) // The next process looks again.
	}
}

func (g *Guard) wakeBacklogs(ctx context.Context, waker Waker) {
	// Each revision of a flow has receivers of its own.
	type receiverID struct {
		flow  *flows.Flow
		title string
	}
	wasDown := map[receiverID]bool{}
	for wait.For(ctx, watchEvery) == nil {
		down := map[receiverID]bool{}
		for _, receiver := range g.Engine.Flows.Receivers() {
			id := receiverID{receiver.Flow, receiver.Title}
			down[id] = receiver.Down
			if !wasDown[id] || receiver.Down {
				continue
			}
			if err := waker.wakeBacklog(ctx, id.flow.Name); err != nil && ctx.Err() == nil {
				g.Engine.Logger.Warn("a backlog goes on within five minutes, and not at once", "flow", id.flow.Name, "error", err)
			}
		}
		wasDown = down
	}
}
