package source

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
	"example.com/tranche/internal/job/changes"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// The keys of a database's incidents.
const (
	locked  = "locked"
	unfit   = "unfit"
	stalled = "stalled"
)

// database is a source of business objects that have changed. A poll holds the lock while it sees the last document
// to its end, makes the next, and sees that to its end. All that a later poll needs is in the store, so any process
// can go on from any point.
type database struct {
	*changes.Database
	lock     *changes.Lock
	sequence changes.Sequence
	turn     changes.Entry
	// memory is what follows from the turn's document as it stood at basis.
	memory changes.Memory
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

func openDatabase(o Options) (Source, error) {
	db, err := changes.Open(o.Flow.Source.Changes, o.Flow.Source.Timeout)
	return &database{Database: db, sequence: changes.Sequence{Documents: o.Engine.Catalog, Intake: o.Engine.Intake, Flow: o.Flow.Name}}, err
}

// Poll implements Source.
func (db *database) Poll(ctx context.Context, p *Poll) error {
	err := db.poll(ctx, p)
	if db.lock != nil {
		err = db.lock.Explain(err)
		db.lock.Release()
		db.lock = nil
	}
	if marked, ok := errors.AsType[*changes.MarkedError](err); ok {
		raising := p.Raise(ctx, locked, "another program holds the lock", marked.Error()+"\n\nChanges wait, and nothing is lost.")
		if !p.Manual {
			return raising
		}
		return errors.Join(err, raising)
	}
	if errors.Is(err, changes.ErrBusy) || errors.Is(err, changes.ErrOvertaken) {
		return db.noteBusy(ctx, p)
	}
	return err
}

func (db *database) poll(ctx context.Context, p *Poll) error {
	if free, err := db.finish(ctx, p, false); !free || err != nil {
		return err
	}
	if made, err := db.take(ctx, p); !made || err != nil {
		return err
	}
	_, err := db.finish(ctx, p, true)
	return err
}

// noteBusy reports a lock that is held for long, and not for one of our documents.
func (db *database) noteBusy(ctx context.Context, p *Poll) error {
	if p.Manual && p.documents == 0 {
		return changes.ErrBusy
	}
	latest, err := p.Engine.LatestArrival(ctx, p.Flow.Name)
	if err != nil {
		return err
	}
	open, err := p.Engine.OpenIDsOf(ctx, p.Flow.Name)
	if db.busySince.IsZero() || len(open) > 0 || latest.After(db.busySince) {
		db.busySince = time.Now()
	}
	if err != nil || time.Since(db.busySince) < timeoutsToAlert*p.Flow.Source.Timeout {
		return err
	}
	settings := p.Flow.Source.Changes
	return p.Raise(ctx, locked, "another program holds the lock", fmt.Sprintf(
		"Another session has had the row of type %s in %s locked since %s.\n\nChanges wait, and nothing is lost.",
		settings.Type, settings.ControlTable, db.busySince.UTC().Format(time.RFC3339)))
}

// relock takes the lock, or takes it anew. An old transaction would keep PostgreSQL from cleaning up.
func (db *database) relock(ctx context.Context, p *Poll) (err error) {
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
func (db *database) finish(ctx context.Context, p *Poll, own bool) (free bool, err error) {
	for first := true; ; first = false {
		if !own || !first {
			if err := db.relock(ctx, p); err != nil {
				return false, err
			}
		}
		db.turn, err = db.sequence.Latest(ctx, db.turn)
		if err != nil || db.turn.Document == nil {
			return true, err
		}
		d := db.turn.Document
		a, err := inspect.Brief(ctx, d)
		if err == nil && a.Status == ack.Running {
			var stuck bool
			stuck, err = db.stuck(ctx, p, d)
			if stuck {
				return true, db.settle(p, d, db.seen)
			}
			if err == nil && first && !own {
				err = p.launch(ctx, d, false)
			}
			if err == nil {
				a, err = db.await(p, d)
			}
		}
		switch {
		case err == nil && a.Status == ack.Held && p.Manual && p.documents == 0:
			return false, fmt.Errorf("changes wait behind %s, which is held; release or cancel it", d.ID)
		case err != nil || a.Status == ack.Held:
			return false, err
		case a.Status != ack.Running:
			return true, db.settle(p, d, basis{document: d.ID, revision: a.Revision})
		}
	}
}

// await waits for a document, but only for a while.
func (db *database) await(p *Poll, d *document.Document) (*ack.Acknowledgement, error) {
	waiting, stop := context.WithTimeout(db.lock.Held, p.Flow.Source.Timeout/3)
	defer stop()
	a, err := p.Settle(waiting, d)
	if err != nil && waiting.Err() != nil {
		return inspect.Brief(db.lock.Held, d)
	}
	return a, err
}

// stuck reports whether a document has done nothing but retry for the source's timeout, so that newer changes should
// not wait for it. They do wait behind an ordered target, and behind other lanes, whose messages would not come again.
func (db *database) stuck(ctx context.Context, p *Poll, d *document.Document) (bool, error) {
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return false, err
	}
	if now := (basis{document: d.ID, pending: s.Pending + s.Unsent().Open}); now != db.seen || !s.BarrierOpen() || s.Paused {
		db.seen = now
		db.seenSince = time.Now()
	}
	retrying := false
	for lane, unsent := range s.Outputs {
		if unsent.Open > 0 && (unsent.Detail == "" || lane.Kind != ledger.Target || s.Plan.Ordered(lane)) {
			return false, nil
		}
		retrying = retrying || unsent.Open > 0
	}
	return retrying && !p.Manual && time.Since(db.seenSince) > p.Flow.Source.Timeout, nil
}

// settle clears a document's finished rows, unless that has been done, and recalls what is not finished.
func (db *database) settle(p *Poll, d *document.Document, b basis) error {
	if b == db.basis {
		return nil
	}
	ctx := db.lock.Held
	note := changes.NoteName(&d.Manifest, "memory."+strconv.Itoa(b.revision))
	data, err := p.Engine.Store.Read(ctx, note)
	var memory changes.Memory
	if err == nil {
		memory, err = changes.Decode[changes.Memory](data)
	} else if errors.Is(err, fs.ErrNotExist) {
		memory, err = db.clear(ctx, p, d)
		if err == nil && b.revision > 0 {
			data, err = changes.Encode(&memory)
			if err == nil {
				err = store.FirstWins(store.Put(ctx, p.Engine.Store, note, data))
			}
		}
	}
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

func (db *database) clear(ctx context.Context, p *Poll, d *document.Document) (memory changes.Memory, err error) {
	data, err := p.Engine.Store.Read(ctx, changes.NoteName(&d.Manifest, "receipt"))
	if err != nil {
		return memory, err
	}
	receipt, err := changes.Decode[changes.Receipt](data)
	if err != nil {
		return memory, err
	}
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return memory, err
	}
	result := changes.Result{Running: s.Phase() == ack.Running, Rounds: s.Rounds, Known: d.Polled.Known, RoundsBefore: receipt.Memory.Rounds}
	result.Outcomes, err = changes.OutcomesOf(ctx, s, len(receipt.Lines))
	if err != nil {
		return memory, err
	}
	if len(receipt.Memory.Attempts) > 0 {
		before, err := p.Engine.Document(ctx, d.Polled.Before)
		if err == nil {
			s, err = before.LoadStatus(ctx)
		}
		if err != nil {
			return memory, err
		}
		result.RoundsBefore = s.Rounds
	}
	return db.Settle(ctx, &receipt, result)
}

// take makes a document of what has changed, if anything has.
func (db *database) take(ctx context.Context, p *Poll) (made bool, err error) {
	take, err := db.Take(db.lock.Held, p.Flow.Revision, db.memory, p.Manual)
	if take == nil {
		return false, err
	}
	defer take.Close()
	made = !take.Empty()
	if made {
		err = db.submit(ctx, p, take)
	} else if len(take.Spent) > 0 {
		err = db.sequence.Pass(ctx, db.turn)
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
	// Having had the turn proves that no other poll is about to send what these rows began with.
	return made, errors.Join(err, db.Remove(db.lock.Held, take.Spent))
}

func (db *database) submit(ctx context.Context, p *Poll, take *changes.Take) error {
	d, err := db.sequence.Submit(db.lock.Held, changes.Submission{
		Submission: intake.Submission{Flow: p.Flow, Name: p.Flow.Name + ".jsonl", Content: take, Queue: p.Queue, Fanout: p.Fanout, HeadStart: true},
		After:      db.turn,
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
	return errors.Join(err, p.launch(ctx, d, true))
}

// launch starts or resumes a document, and reports it.
func (p *Poll) launch(ctx context.Context, d *document.Document, fresh bool) error {
	if err := p.Runner.Launch(ctx, d, fresh); err != nil {
		return err
	}
	p.documents++
	p.report(Taken{Document: d, Name: d.Name, Fresh: fresh})
	return nil
}
