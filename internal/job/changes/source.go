package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/source"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// The keys of a database's incidents.
const (
	locked  = "locked"
	unfit   = "unfit"
	stalled = "stalled"
)

// poller is a source of business objects that have changed. A poll holds the lock while it sees the last document
// to its end, makes the next, and sees that to its end. All that a later poll needs is in the store, so any process
// can go on from any point.
type poller struct {
	*Database
	lock     *Lock
	sequence Sequence
	latest   Entry
	// memory is what follows from the latest document as it stood at basis.
	memory Memory
	basis  basis
	// seen is how that document stood while it was running, and since when.
	seen      basis
	seenSince time.Time
	// busySince is when a session took the lock that has done nothing with it in our store.
	busySince time.Time
}

// basis is a state of a document: a revision of its acknowledgement, or how much it has left while it runs.
type basis struct {
	document string
	revision int
	pending  int64
}

func init() { source.Register(applies, openSource) }

func openSource(o source.Options) (source.Source, error) {
	db, err := Open(Of(o.Flow.Flow), o.Flow.Source.Timeout)
	if err != nil {
		return nil, err
	}
	return &poller{Database: db, sequence: Sequence{Documents: o.Engine.Catalog, Intake: o.Engine.Intake, Flow: o.Flow.Name}}, nil
}

// Poll implements source.Source.
func (db *poller) Poll(ctx context.Context, p *source.Poll) error {
	err := db.poll(ctx, p)
	if db.lock != nil {
		err = db.lock.Explain(err)
		db.lock.Release()
		db.lock = nil
	}
	if marked, ok := errors.AsType[*MarkedError](err); ok {
		raising := p.Raise(ctx, locked, "another program holds the lock", marked.Error()+"\n\nChanges wait, and nothing is lost.")
		if !p.Manual {
			return raising
		}
		return errors.Join(err, raising)
	}
	if errors.Is(err, ErrBusy) || errors.Is(err, ErrOvertaken) {
		return db.noteBusy(ctx, p)
	}
	return err
}

func (db *poller) poll(ctx context.Context, p *source.Poll) error {
	free, err := db.finish(ctx, p, false)
	if err != nil {
		return err
	}
	if !free {
		return nil
	}
	made, err := db.take(ctx, p)
	if err != nil {
		return err
	}
	if !made {
		return nil
	}
	_, err = db.finish(ctx, p, true)
	return err
}

// noteBusy reports a lock that is held for long, and not for one of our documents.
func (db *poller) noteBusy(ctx context.Context, p *source.Poll) error {
	if p.Manual && p.Documents() == 0 {
		return ErrBusy
	}
	latest, err := p.Engine.LatestArrival(ctx, p.Flow.Name)
	if err != nil {
		return err
	}
	open, err := p.Engine.OpenIDsOf(ctx, p.Flow.Name)
	if db.busySince.IsZero() || len(open) > 0 || latest.After(db.busySince) {
		db.busySince = time.Now()
	}
	if err != nil || time.Since(db.busySince) < source.TimeoutsToAlert*p.Flow.Source.Timeout {
		return err
	}
	settings := Of(p.Flow.Flow)
	return p.Raise(ctx, locked, "another program holds the lock", fmt.Sprintf(
		"Another session has had the row of type %s in %s locked since %s.\n\nChanges wait, and nothing is lost.",
		settings.Type, settings.ControlTable, db.busySince.UTC().Format(time.RFC3339)))
}

// relock takes the lock, or takes it anew. An old transaction would keep PostgreSQL from cleaning up.
func (db *poller) relock(ctx context.Context, p *source.Poll) (err error) {
	if db.lock != nil {
		db.lock.Release()
	}
	db.lock, err = db.Lock(ctx)
	if err != nil {
		return err
	}
	db.busySince = time.Time{}
	return p.Resolve(ctx, locked)
}

// finish sees the latest document to its end under the lock, and clears its tracking rows. It reports whether the
// next may be made. Own says that this poll has just made and started it.
func (db *poller) finish(ctx context.Context, p *source.Poll, own bool) (free bool, err error) {
	for first := true; ; first = false {
		if !own || !first {
			if err := db.relock(ctx, p); err != nil {
				return false, err
			}
		}
		db.latest, err = db.sequence.Latest(ctx, db.latest)
		if err != nil {
			return false, err
		}
		d := db.latest.Document
		if d == nil {
			return true, nil
		}
		a, stuck, err := db.follow(ctx, p, d, first && !own)
		switch {
		case err != nil:
			return false, err
		case stuck:
			return true, db.settle(p, d, db.seen)
		case a.Status == ack.Held && p.Manual && p.Documents() == 0:
			return false, fmt.Errorf("changes wait behind %s, which is held; release or cancel it", d.ID)
		case a.Status == ack.Held:
			return false, nil
		case a.Status != ack.Running:
			return true, db.settle(p, d, basis{document: d.ID, revision: a.Revision})
		}
	}
}

// follow returns a document's acknowledgement, after waiting a while if it is running and not stuck. With resume, it
// first sees to it that a running document has a worker.
func (db *poller) follow(ctx context.Context, p *source.Poll, d *document.Document, resume bool) (a *ack.Acknowledgement, stuck bool, err error) {
	a, err = inspect.Brief(ctx, d)
	if err != nil || a.Status != ack.Running {
		return a, false, err
	}
	stuck, err = db.stuck(ctx, p, d)
	if err != nil || stuck {
		return a, stuck, err
	}
	if resume {
		if err := p.Launch(ctx, d, false); err != nil {
			return nil, false, err
		}
	}
	a, err = db.await(p, d)
	return a, false, err
}

// await waits for a document, but only for a while.
func (db *poller) await(p *source.Poll, d *document.Document) (*ack.Acknowledgement, error) {
	waiting, stop := context.WithTimeout(db.lock.Held, p.Flow.Source.Timeout/3)
	defer stop()
	a, err := p.Settle(waiting, d)
	if err != nil && waiting.Err() != nil {
		return inspect.Brief(db.lock.Held, d)
	}
	return a, err
}

// stuck reports whether a document has done nothing but retry for the source's timeout, so that newer changes should
// not wait for it. They do wait behind an ordered target, and behind other outputs, whose messages would not come again.
func (db *poller) stuck(ctx context.Context, p *source.Poll, d *document.Document) (bool, error) {
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return false, err
	}
	now := basis{document: d.ID, pending: s.Pending + s.Unsent().Open}
	if now != db.seen || !s.BarrierOpen() || s.Paused {
		db.seen = now
		db.seenSince = time.Now()
	}
	retrying := false
	for output, unsent := range s.Outputs {
		if unsent.Open > 0 && (unsent.Retrying == "" || output.Kind != ledger.Target || s.Plan.Ordered(output)) {
			return false, nil
		}
		retrying = retrying || unsent.Open > 0
	}
	return retrying && !p.Manual && time.Since(db.seenSince) > p.Flow.Source.Timeout, nil
}

// settle clears a document's finished rows, unless that has been done, and recalls what is not finished.
func (db *poller) settle(p *source.Poll, d *document.Document, b basis) error {
	if b == db.basis {
		return nil
	}
	ctx := db.lock.Held
	memory, err := db.recall(ctx, p, d, b.revision)
	if err != nil {
		return err
	}
	db.memory = memory
	db.basis = b
	if len(memory.Attempts) == 0 {
		return p.Resolve(ctx, stalled)
	}
	return nil
}

// recall returns the memory that follows from one revision of a document. The first poll to ask clears the finished
// rows, and leaves the memory as a note. Revision 0 stands for a document that is still running, and gets no note.
func (db *poller) recall(ctx context.Context, p *source.Poll, d *document.Document, revision int) (Memory, error) {
	note := NoteName(&d.Manifest, "memory."+strconv.Itoa(revision))
	data, err := d.Store().Read(ctx, note)
	if err == nil {
		return Decode[Memory](data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return Memory{}, fmt.Errorf("reading what is left of %s: %w", d.ID, err)
	}
	memory, err := db.clear(ctx, p, d)
	if err != nil || revision == 0 {
		return memory, err
	}
	data, err = Encode(&memory)
	if err != nil {
		return Memory{}, err
	}
	return memory, store.FirstWins(store.Put(ctx, d.Store(), note, data))
}

func (db *poller) clear(ctx context.Context, p *source.Poll, d *document.Document) (memory Memory, err error) {
	data, err := d.Store().Read(ctx, NoteName(&d.Manifest, "receipt"))
	if err != nil {
		return memory, err
	}
	receipt, err := Decode[Receipt](data)
	if err != nil {
		return memory, err
	}
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return memory, err
	}
	result := Result{Running: s.Phase() == ack.Running, Rounds: s.Rounds, Known: d.Polled.Known, RoundsBefore: receipt.Memory.Rounds}
	result.Outcomes, err = OutcomesOf(ctx, s, len(receipt.Lines))
	if err != nil {
		return memory, err
	}
	if len(receipt.Memory.Attempts) > 0 {
		before, err := p.Engine.StatusOf(ctx, d.Polled.Before)
		if err != nil {
			return memory, err
		}
		result.RoundsBefore = before.Rounds
	}
	return db.Settle(ctx, &receipt, result)
}

// take makes a document of what has changed, if anything has.
func (db *poller) take(ctx context.Context, p *source.Poll) (made bool, err error) {
	take, err := db.Take(db.lock.Held, p.Flow.Revision, db.memory, p.Manual)
	if take == nil {
		return false, err
	}
	defer take.Close()
	made = !take.Empty()
	if made {
		err = db.submit(ctx, p, take)
	} else if len(take.Spent) > 0 {
		err = db.sequence.Pass(ctx, db.latest)
	}
	if err != nil {
		return false, err
	}
	if take.Waiting > 0 && p.Manual {
		p.Engine.Logger.Warn(fmt.Sprintf("%d changed objects wait until the flow's query returns them", take.Waiting), "flow", p.Flow.Name)
	}
	if len(take.Unfit) > 0 {
		err = p.Raise(ctx, unfit, "some objects cannot be built", strings.Join(take.Unfit, "\n")+"\n\nThey wait, and nothing is lost.")
	} else {
		err = p.Resolve(ctx, unfit)
	}
	// Having taken a number proves that no other poll is about to send what these rows began with.
	return made, errors.Join(err, db.Remove(db.lock.Held, take.Spent))
}

func (db *poller) submit(ctx context.Context, p *source.Poll, take *Take) error {
	d, err := db.sequence.Submit(db.lock.Held, Submission{
		Submission: intake.Submission{Flow: p.Flow, Name: p.Flow.Name + ".jsonl", Content: take, Queue: p.Queue, Fanout: p.Fanout, HeadStart: true},
		After:      db.latest,
		Known:      db.memory.Known(),
		Found:      take.Found,
	})
	if err != nil {
		return err
	}
	p.Engine.Logger.Info("a document is stored", "flow", d.Flow, "document", d.ID, "bytes", d.Size)
	if db.basis.pending > 0 {
		err = p.Raise(ctx, stalled, "some objects are not getting through", "Newer changes have overtaken "+db.basis.document+
			", which did nothing but retry. Its objects come again, and nothing is lost.\n\nThe worker's log has the cause.")
	}
	return errors.Join(err, p.Launch(ctx, d, true))
}
