package document

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// mostMends stops a document whose disk spoils an object as fast as it is made again.
const mostMends = 3

var errBeyondMending = errors.New("it cannot be made again")

// mends is what this process has made again of one document.
type mends struct {
	mutex  sync.Mutex
	byName map[string][]time.Time
}

// mend makes a damaged object again, unless that has been done since the failed step began.
func (d *Document) mend(ctx context.Context, damage *store.Damage, began time.Time) error {
	d.mends.mutex.Lock()
	defer d.mends.mutex.Unlock()
	return d.mendLocked(ctx, damage, began)
}

// mendOf reports whether a document's damaged object has been made again.
func (e *Engine) mendOf(ctx context.Context, id string, damage *store.Damage, began time.Time) bool {
	d, err := e.Document(ctx, id)
	return err == nil && d.mend(ctx, damage, began) == nil
}

func (d *Document) mendLocked(ctx context.Context, damage *store.Damage, began time.Time) error {
	earlier := d.mends.byName[damage.Name]
	if len(earlier) > 0 && earlier[len(earlier)-1].After(began) {
		return nil
	}
	if len(earlier) == mostMends {
		delete(d.mends.byName, damage.Name)
		return fmt.Errorf("%w, although it was made again %d times", damage, mostMends)
	}
	if d.mends.byName == nil {
		d.mends.byName = map[string][]time.Time{}
	}
	d.mends.byName[damage.Name] = append(earlier, time.Now())
	err := d.remake(ctx, damage.Name)
	// What it is made from may be damaged too.
	for other := store.DamageIn(err); other != nil && other.Name != damage.Name; other = store.DamageIn(err) {
		if err = d.mendLocked(ctx, other, time.Now()); err != nil {
			break
		}
		err = d.remake(ctx, damage.Name)
	}
	if err != nil {
		d.mends.byName[damage.Name] = earlier
		if errors.Is(err, errBeyondMending) {
			return damage
		}
		return err
	}
	d.mends.byName[damage.Name] = append(earlier, time.Now())
	d.engine.Logger.Warn("a damaged object in the store was made again", "document", d.ID, "damage", damage)
	return nil
}

// remake writes an object anew from what it once came of.
func (d *Document) remake(ctx context.Context, name string) error {
	if payload, found := strings.CutPrefix(name, d.Payloads+"/"); found {
		return d.remakePayload(ctx, name, payload)
	}
	if name == flowName(d.Revision) {
		return d.engine.restoreFlow(ctx, d.Revision)
	}
	own, found := strings.CutPrefix(name, d.name(""))
	if !found {
		return errBeyondMending
	}
	switch folder, rest, _ := strings.Cut(own, "/"); folder {
	case "marks":
		return d.remakeMark(ctx, rest)
	case "letters":
		_, rest, _ = strings.Cut(rest, ".")
		revision, _, _ := strings.Cut(rest, ".")
		return d.remakeMark(ctx, markAck+"."+revision)
	case "keys":
		return d.remakeKeys(ctx, name)
	case "ledger":
		return d.remakeRecord(ctx, name)
	default:
		return errBeyondMending
	}
}

func (d *Document) remakePayload(ctx context.Context, name, payload string) error {
	switch {
	case strings.HasPrefix(payload, "staged/"):
		return d.remakeDraft(ctx, name)
	case strings.HasPrefix(payload, "index-"):
		return d.remakeIndex(ctx, name)
	case payload == "repeats":
		f, err := d.CurrentFlow(ctx)
		if err != nil {
			return err
		}
		if err := d.engine.Store.Delete(ctx, name); err != nil {
			return err
		}
		return d.findRepeats(ctx, f)
	default:
		// Somebody may put the input back, and an open reader would go on seeing the damaged one.
		d.forgetReaders()
		return errBeyondMending
	}
}

func (d *Document) remakeIndex(ctx context.Context, name string) error {
	control, err := d.Control(ctx)
	if err != nil {
		return err
	}
	for number := control.Flow; number > 0; number-- {
		f, err := d.flowAt(ctx, number)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(name, indexFolder(d.Payloads, f.revision)+"/") {
			continue
		}
		if err := table.Discard(ctx, d.engine.Store, name); err != nil {
			return err
		}
		if !control.Split {
			return nil // Split goes on from the checkpoint before, and meets whatever is wrong with the input.
		}
		return d.index(ctx, f, nil)
	}
	return table.Discard(ctx, d.engine.Store, name)
}

// remakeMark gives a mark a record that will do. Its name is what steps obey.
func (d *Document) remakeMark(ctx context.Context, mark string) error {
	s := d.engine.Store
	name := d.mark(mark)
	switch kind, detail, _ := strings.Cut(mark, "."); kind {
	case markSummary:
		f, err := d.flowAt(ctx, 1)
		if err != nil {
			return err
		}
		summary, err := d.readSummary(ctx, f, nil)
		if err != nil {
			return err
		}
		return store.ReplaceJSON(ctx, s, name, summary)
	case markCleared:
		return store.ReplaceJSON(ctx, s, name, true)
	case markCompared:
		result, err := d.readResult(ctx)
		if err != nil {
			return store.MustExist(changesName(d.Payloads), err)
		}
		return store.ReplaceJSON(ctx, s, name, result)
	case markAck:
		// A blank revision agrees with no state of the ledger, so the settler issues a further one.
		var blank issued
		blank.Revision, _ = strconv.Atoi(detail)
		return errors.Join(d.markOpen(ctx), store.ReplaceJSON(ctx, s, name, blank))
	case markHold, markRefused:
		return store.ReplaceJSON(ctx, s, name, "the record of the reason was damaged; the worker's log or the alert has it")
	case markCancel, markSuperseded:
		return store.ReplaceJSON(ctx, s, name, ending{At: time.Now(), By: "a newer document"})
	default:
		return errBeyondMending
	}
}

func (d *Document) remakeKeys(ctx context.Context, name string) error {
	if path.Base(name) != "1" {
		return errBeyondMending
	}
	f, err := d.flowAt(ctx, 1)
	if err != nil {
		return err
	}
	// The old list stays unless there is an input to make a new one of.
	if _, err := d.reader(ctx, 1); err != nil {
		return err
	}
	if err := d.engine.Store.Delete(ctx, name); err != nil {
		return err
	}
	return d.listInputKeys(ctx, f)
}

func (d *Document) remakeRecord(ctx context.Context, name string) error {
	record := ledger.RecordNamed(name)
	switch {
	case record.HoldsProblems():
		return d.restage(ctx, name, record.First, allSlices)
	case record.IsFirstStaged():
		return d.republish(ctx, record.First)
	case record.IsDispensable():
		return store.ReplaceJSON(ctx, d.engine.Store, name, struct{}{})
	default:
		return errBeyondMending
	}
}
