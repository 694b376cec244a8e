package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// ErrOvertaken tells an attempt that a newer one has begun at its output, so that it must send no more.
var ErrOvertaken = errors.New("a newer attempt has taken over")

// Attempt is the log of one attempt at one output of one unit. It is safe for concurrent use.
//
// Two attempts can run at once, because Temporal starts another when it loses touch with a worker that may still be
// alive. Epochs keep them from sending the same messages, without a lock or a clock:
//
//   - A new attempt first creates the log with the next epoch, and only then reads the older logs.
//   - After each write but its last, an attempt looks whether the log with the next epoch exists. If so, it stops.
//
// So either the new attempt reads a record, or the old one sees the new log after writing that record, and sends
// nothing further. Only the messages that are in flight at that moment can be sent twice.
type Attempt struct {
	// Epoch numbers the attempts at one output of one unit, from 1.
	Epoch int
	// Stalled, if set, is told why a write is being tried again.
	Stalled func(error)

	ctx   context.Context
	store store.Store
	log   store.Log
	// nextLog is the name of the log that a newer attempt would create.
	nextLog string
	round   int
	// ended says that the log has its last record.
	ended bool

	mutex sync.Mutex
	// pending collects the records for the next write, while writing says that a goroutine is making writes.
	pending *groupWrite
	writing bool

	gathering gathering
}

// groupWrite is records that become durable together, with one sync.
type groupWrite struct {
	frame   []byte
	callers int
	// done is closed once err is set.
	done chan struct{}
	err  error
}

// Begin starts the attempt that follows those in the listing. It can write until ctx ends. The caller must read the
// unit again before it sends, to see what older attempts have recorded since the listing.
func (l *Ledger) Begin(ctx context.Context, listing Listing, output Output) (*Attempt, error) {
	kind := output.logKind()
	epoch := max(listing.last(kind), 0) + 1
	log, err := l.store.CreateLog(ctx, l.name(listing.First, kind, epoch))
	if errors.Is(err, fs.ErrExist) {
		return nil, ErrOvertaken
	}
	if err != nil {
		return nil, fmt.Errorf("beginning a log in the ledger: %w", err)
	}
	return &Attempt{
		Epoch:     epoch,
		ctx:       ctx,
		store:     l.store,
		log:       log,
		nextLog:   l.name(listing.First, kind, epoch+1),
		round:     listing.Round(),
		gathering: gathering{over: make(chan struct{})},
	}, nil
}

// Record returns once the records are durable. They are durable too if it returns ErrOvertaken. Calls that come while a
// write is under way share the next one.
func (a *Attempt) Record(records ...Record) error {
	a.mutex.Lock()
	if a.pending == nil {
		a.pending = &groupWrite{frame: beginLogFrame(a.round, time.Now().UnixMilli()), done: make(chan struct{})}
	}
	group := a.pending
	group.callers++
	for _, r := range records {
		group.frame = appendRecord(group.frame, r)
	}
	a.gathering.arrive()
	if !a.writing {
		a.writing = true
		go a.writePending()
	}
	a.mutex.Unlock()
	<-group.done
	return group.err
}

// writePending writes one group after another, until none is pending.
func (a *Attempt) writePending() {
	for {
		a.mutex.Lock()
		group := a.pending
		a.pending = nil
		a.writing = group != nil
		a.mutex.Unlock()
		if group == nil {
			return
		}
		began := time.Now()
		frame := endFrame(group.frame)
		group.err = a.persist(func() error { return a.log.Append(a.ctx, frame) })
		if group.err == nil {
			group.err = a.checkNotOvertaken()
		}
		a.gathering.release(group, time.Since(began))
	}
}

// persist tries an append for as long as the attempt may write, because a delivery that is not recorded would be repeated.
func (a *Attempt) persist(write func() error) error {
	for {
		err := write()
		if err == nil {
			return nil
		}
		if a.Stalled != nil {
			a.Stalled(err)
		}
		if wait.For(a.ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}

func (a *Attempt) checkNotOvertaken() error {
	overtaken, err := a.store.Exists(a.ctx, a.nextLog)
	if err != nil {
		return err
	}
	if overtaken {
		return ErrOvertaken
	}
	return nil
}

// manyTargets is the number of targets above which a listing of a unit costs more than asking for two of its files.
const manyTargets = 16

// LookAgain is for an attempt that has just begun at a unit. It reports whether the unit has left its first round, and
// returns ErrOvertaken if there is a newer attempt already.
func (l *Ledger) LookAgain(ctx context.Context, plan *Plan, first int64, a *Attempt) (reopened bool, err error) {
	if len(plan.Targets) > manyTargets {
		if err := a.checkNotOvertaken(); err != nil {
			return false, err
		}
		return l.store.Exists(ctx, l.name(first, reopenKind, 1))
	}
	listing, err := l.List(ctx, first)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(listing.entries, func(entry store.Entry) bool { return entry.Name == a.nextLog }) {
		return false, ErrOvertaken
	}
	return listing.Round() > 0, nil
}

// RecordLast writes records together with the word that the log shows every try, in one write. No other call may be
// under way, and only End may follow. It does not look for a newer attempt, so its caller must send nothing further.
func (a *Attempt) RecordLast(records ...Record) error {
	var frames []byte
	// The end has a frame of its own, so that damage to the records is followed by an intact frame, and so is noticed.
	for _, group := range [][]Record{records, {{Event: ended}}} {
		if len(group) == 0 {
			continue
		}
		frame := beginLogFrame(a.round, time.Now().UnixMilli())
		for _, r := range group {
			frame = appendRecord(frame, r)
		}
		frames = append(frames, endFrame(frame)...)
	}
	err := a.persist(func() error { return store.AppendLast(a.ctx, a.log, frames) })
	a.ended = err == nil
	return err
}

// End closes the log, once no other call is under way. If complete is set, it first records that the log shows every
// try. Without that record, readers assume that the attempt died with messages in flight.
func (a *Attempt) End(complete bool) error {
	close(a.gathering.over)
	var err error
	if complete && !a.ended {
		err = a.RecordLast()
	}
	return errors.Join(err, a.log.Close())
}
