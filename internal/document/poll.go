package document

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// ErrTurnTaken tells a poll that another has acted since it began, so that what it read may be out of date.
var ErrTurnTaken = errors.New("another poll has overtaken this one")

// Turn is the latest poll of a flow's database that found something. Each turn can be taken once, which fences off
// a process that froze and lost the database's lock.
type Turn struct {
	Flow   string
	Number int64
	// Document is the newest that any poll has made, or nil.
	Document *Document
}

// Poll is what a poll adds to its submission.
type Poll struct {
	// After is the turn that was the latest before the poll read anything.
	After Turn
	Known Known
	// Found is called once the content has been read.
	Found func() (Found, error)
}

// Found describes a poll's transactions, in order.
type Found struct {
	Changes []ledger.Change
	// SkippedTargets has a bit for each target that must not get the transaction.
	SkippedTargets []uint64
	// Receipt is kept as the document's note "receipt".
	Receipt []byte
}

// Known says which trouble the flow's alert has just heard of, and need not hear of again.
type Known struct{ Invalid, Failed bool }

// Polled is what a manifest says of the poll that made the document.
type Polled struct {
	Turn int64
	// Before is the document of the poll before.
	Before string
	Known  Known
	Spares bool
}

func (p *Polled) knows(s *Standing) bool {
	return p != nil && s.Status() == ack.Partial && (s.Invalid == 0 || p.Known.Invalid) && (s.Failed == 0 || p.Known.Failed)
}

func (t Turn) name(number int64) string {
	return "polls/" + t.Flow + "/turns/" + strconv.FormatInt(number, 10)
}

// hintName has the number of a recent turn, and only shortens the search.
func (t Turn) hintName() string { return "polls/" + t.Flow + "/recent" }

// LatestTurn returns a flow's latest turn, given an earlier one or just the flow. It finishes a submission that a
// crash cut short.
func (e *Engine) LatestTurn(ctx context.Context, earlier Turn) (Turn, error) {
	t := earlier
	if t.Number == 0 {
		hint, err := e.Store.Read(ctx, t.hintName())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return earlier, err
		}
		t.Number, _ = strconv.ParseInt(string(hint), 10, 64)
	}
	for ; ; t.Number++ {
		if there, err := e.Store.Exists(ctx, t.name(t.Number+1)); err != nil {
			return earlier, err
		} else if !there {
			break
		}
	}
	if t.Number == earlier.Number {
		return earlier, nil
	}
	manifest, err := store.ReadJSON[Manifest](ctx, e.Store, t.name(t.Number))
	if err == nil && manifest.ID != "" {
		t.Document, err = e.registerPoll(ctx, manifest)
	}
	if err != nil {
		return earlier, err
	}
	return t, nil
}

// PassTurn takes the next turn without making a document.
func (e *Engine) PassTurn(ctx context.Context, after Turn) error {
	var manifest Manifest
	if after.Document != nil {
		manifest = after.Document.Manifest
	}
	return e.takeTurn(ctx, after, manifest)
}

func (e *Engine) takeTurn(ctx context.Context, after Turn, manifest Manifest) error {
	err := store.PutJSON(ctx, e.Store, after.name(after.Number+1), manifest)
	if errors.Is(err, fs.ErrExist) {
		return ErrTurnTaken
	} else if err != nil {
		return err
	}
	return e.Store.Replace(ctx, after.hintName(), strconv.AppendInt(nil, after.Number+1, 10))
}

// submitPoll submits a stored input by taking the next turn.
func (e *Engine) submitPoll(ctx context.Context, p *Poll, manifest Manifest, drop func() error) (*Document, error) {
	manifest.ID = stem(manifest.Name) + "-" + manifest.Identity[:12]
	manifest.Occurrence = 1
	manifest.Polled = &Polled{Turn: p.After.Number + 1, Known: p.Known}
	if p.After.Document != nil {
		manifest.Polled.Before = p.After.Document.ID
	}
	if err := e.storeFound(ctx, p, manifest); err != nil {
		return nil, errors.Join(err, drop())
	}
	ctx = context.WithoutCancel(ctx)
	if err := e.takeTurn(ctx, p.After, manifest); errors.Is(err, ErrTurnTaken) {
		return nil, errors.Join(err, drop())
	} else if err != nil {
		return nil, err
	}
	d, err := e.registerPoll(ctx, manifest)
	if err != nil {
		return nil, err
	}
	d.countSubmitted()
	return d, d.dropOlderNotes(ctx)
}

func (e *Engine) storeFound(ctx context.Context, p *Poll, manifest Manifest) error {
	found, err := p.Found()
	if err != nil {
		return err
	}
	changes := make([]byte, len(found.Changes))
	spared := make([]byte, 0, 8*len(found.SkippedTargets))
	for i, change := range found.Changes {
		changes[i], spared = byte(change), binary.LittleEndian.AppendUint64(spared, found.SkippedTargets[i])
		manifest.Polled.Spares = manifest.Polled.Spares || found.SkippedTargets[i] != 0
	}
	if manifest.Polled.Spares {
		err = store.Put(ctx, e.Store, manifest.Payloads+"/spared", spared)
	}
	// The identity's record submits nothing here, and only leads the clean-up from the payloads to their document.
	return errors.Join(err, store.PutJSON(ctx, e.Store, claimName(manifest.Identity, 1), manifest),
		store.Put(ctx, e.Store, changesName(manifest.Payloads), changes), store.Put(ctx, e.Store, manifest.NoteName("receipt"), found.Receipt))
}

// registerPoll supersedes the document before, and only then lets this one run.
func (e *Engine) registerPoll(ctx context.Context, manifest Manifest) (*Document, error) {
	if err := store.FirstWins(store.PutJSON(ctx, e.Store, manifestName(manifest.ID), manifest)); err != nil {
		return nil, err
	}
	d, err := e.Document(ctx, manifest.ID)
	if err == nil {
		err = d.supersede(ctx)
	}
	if err == nil {
		d, _, err = e.register(ctx, manifest)
	}
	return d, err
}

func (m Manifest) notesFolder() string { return "polls/" + m.Flow + "/notes" }

// NoteName is the store's name for a note on a poll's document. Notes outlast a purge, until the next such document.
func (m Manifest) NoteName(note string) string {
	return m.notesFolder() + "/" + strconv.FormatInt(m.Polled.Turn, 10) + "." + m.ID + "/" + note
}

func (d *Document) dropOlderNotes(ctx context.Context) error {
	folders, err := d.engine.Store.Children(ctx, d.notesFolder())
	for _, folder := range folders {
		number, _, _ := strings.Cut(folder, ".")
		if turn, _ := strconv.ParseInt(number, 10, 64); turn < d.Polled.Turn {
			err = errors.Join(err, d.engine.Store.Delete(ctx, d.notesFolder()+"/"+folder))
		}
	}
	return err
}

// Revision identifies the flow as it is written now.
func (f *Flow) Revision() Revision { return f.revision }

// sparing leaves out the pieces for targets that a transaction spares, so that it is skipped there.
type sparing struct {
	pipeline.Stage
	first   int64
	masks   []byte
	current uint64
}

func (s *sparing) Transaction(number int64, key []byte, line int64, parts int) error {
	s.current = binary.LittleEndian.Uint64(s.masks[8*(number-s.first):])
	return s.Stage.Transaction(number, key, line, parts)
}

func (s *sparing) Piece(target, section, part int, data []byte) error {
	if s.current&(1<<target) != 0 {
		return nil
	}
	return s.Stage.Piece(target, section, part, data)
}

// sparedOf returns what makes a stage obey Found.SkippedTargets.
func (d *Document) sparedOf(ctx context.Context, unit pipeline.Unit) (func(pipeline.Stage) pipeline.Stage, error) {
	if d.Polled == nil || !d.Polled.Spares {
		return func(stage pipeline.Stage) pipeline.Stage { return stage }, nil
	}
	object, err := d.engine.Store.Open(ctx, d.Payloads+"/spared")
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	masks, err := store.NewWindow(object).Bytes(8*(unit.First-1), 8*int(unit.Count))
	return func(stage pipeline.Stage) pipeline.Stage {
		return &sparing{Stage: stage, first: unit.First, masks: masks}
	}, err
}

// Outcomes is what became of one transaction, whatever has ended its document since. Each mask has a bit for each target.
type Outcomes struct {
	// Sent and Skipped are as the ledger has them. Reached are the targets that have the transaction, or may have.
	Sent, Skipped, Reached uint64
	// Invalid and Refused are troubles that waiting does not mend.
	Invalid, Refused bool
}

// Outcomes returns the fate of each of a number of transactions. One that was never mapped has the zero Outcomes.
func (d *Document) Outcomes(ctx context.Context, s *Standing, count int) ([]Outcomes, error) {
	fates := make([]Outcomes, count)
	fold := ledger.Fold{Whole: s.fold.Whole}
	for i := range fates {
		fates[i].Refused = s.Refused
	}
	return fates, d.eachUnit(ctx, s, func(ledger.Tally) bool { return true }, func(unit *ledger.Unit) error {
		for i, t := range unit.Transactions {
			fate := &fates[t.Number-1]
			for target := range s.Plan.Targets {
				outcome, delivery := fold.At(unit, i, target)
				switch bit := uint64(1) << target; {
				case outcome == ledger.Sent:
					fate.Sent = fate.Sent | bit
					fate.Reached = fate.Reached | bit
				case outcome == ledger.Skipped:
					fate.Skipped |= bit
				case outcome == ledger.Invalid:
					fate.Invalid = true
				case fold.Reached(unit, i, target) || outcome == ledger.Pending && !s.Ended():
					fate.Reached |= bit
				}
				fate.Refused = fate.Refused || delivery.Refused
			}
		}
		return nil
	})
}
