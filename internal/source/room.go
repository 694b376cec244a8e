package source

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/process/wait"
)

const (
	// maxOpen is how many of a flow's documents may be at work at once. Further ones are left in the source.
	maxOpen = 32
	// maxBacklog is how many may be unfinished, counting those that only wait for a receiver that is down. An HTTP
	// intake has only this limit, because a sender cannot wait as a folder can.
	maxBacklog = 1000
	// full is the key of the incident of a flow that takes no more documents.
	full = "full"
)

// backlog knows which of a flow's documents only wait for a receiver that is down. They leave room for others, so that
// the flow's other targets are not starved.
type backlog struct {
	mutex sync.Mutex
	// failing has the titles of the receivers that are down, and waiting the ids of the documents that need nothing else.
	failing, waiting map[string]bool
}

// AwaitRoom waits until the flow can take another document: for an exclusive flow, until none is unfinished.
func (p *Poll) AwaitRoom(ctx context.Context) error {
	if p.Flow.Exclusive() {
		return p.awaitAllSettled(ctx)
	}
	began := time.Now()
	for {
		ids, err := p.Engine.OpenIDsOf(ctx, p.Flow.Name)
		if err != nil {
			return err
		}
		room, err := p.hasRoom(ctx, ids)
		if err != nil {
			return err
		}
		if room {
			return ctx.Err()
		}
		if time.Since(began) > alertAfter {
			if err := p.raiseFull(ctx, len(ids)); err != nil {
				return err
			}
		}
		if err := wait.For(ctx, 5*p.Engine.Pace(began)); err != nil {
			return err
		}
	}
}

func (p *Poll) awaitAllSettled(ctx context.Context) error {
	ids, err := p.Engine.OpenIDsOf(ctx, p.Flow.Name)
	if err != nil {
		return err
	}
	for _, id := range ids {
		d, err := p.Engine.Document(ctx, id)
		if err != nil {
			return err
		}
		if err := p.Runner.Launch(ctx, d, false); err != nil {
			return err
		}
		if _, err := p.Settle(ctx, d); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// hasRoom reports whether the flow can take another document, given the ids of its unfinished ones.
func (p *Poll) hasRoom(ctx context.Context, open []string) (bool, error) {
	if len(open) < maxOpen {
		return true, nil
	}
	b := p.backlog
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.noteFailing(p.Engine.Flows.Receivers(), p.Flow.Name)
	atWork := 0
	waiting := 0
	for _, id := range open {
		if atWork == maxOpen {
			break
		}
		if b.waiting[id] {
			waiting++
			continue
		}
		d, err := p.Engine.Document(ctx, id)
		if err != nil {
			return false, err
		}
		if d.Queue != p.Queue {
			continue // Another queue may have nobody to serve it.
		}
		b.waiting[id], err = b.onlyWaits(ctx, d)
		if err != nil {
			return false, err
		}
		if b.waiting[id] {
			waiting++
		} else {
			delete(b.waiting, id)
			atWork++
		}
	}
	return atWork < maxOpen && atWork+waiting < maxBacklog, nil
}

// noteFailing forgets which documents wait whenever a receiver goes down or comes back.
func (b *backlog) noteFailing(receivers []flows.Receiver, flow string) {
	failing := map[string]bool{}
	for _, receiver := range receivers {
		if receiver.Flow.Name == flow && !receiver.FailingSince.IsZero() {
			failing[receiver.Title] = true
		}
	}
	if b.waiting == nil || !maps.Equal(failing, b.failing) {
		b.failing = failing
		b.waiting = map[string]bool{}
	}
}

// onlyWaits reports whether all that a document has left to do is to send to receivers that are down.
func (b *backlog) onlyWaits(ctx context.Context, d *document.Document) (bool, error) {
	if len(b.failing) == 0 {
		return false, nil
	}
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return false, err
	}
	for output, unsent := range s.Outputs {
		if unsent.Open > 0 && !b.failing[s.Plan.Title(output)] {
			return false, nil
		}
	}
	// A document that is refused or held may still be waiting to send its acknowledgement or alert.
	return s.BarrierOpen() && !s.Paused || s.Ended() || s.Held(), nil
}

// raiseFull raises the incident of a flow that takes no more documents. It sends the alert at once, because the poll
// does not end while it waits for room.
func (in *Incidents) raiseFull(ctx context.Context, open int) error {
	err := in.Raise(ctx, full, "no more documents are taken", fmt.Sprintf(
		"%d documents are unfinished, so the next ones stay with their sender. `starter list` shows them, and `starter status` "+
			"what each waits for.\n\nIntake goes on as they finish, and nothing is lost.", open))
	in.Deliver(ctx)
	return err
}
