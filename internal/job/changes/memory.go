package changes

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// knownFor is how long further alerts about the same kind of trouble are held back.
const knownFor = 15 * time.Minute

// Memory is what polls know beyond the tracking table: the objects that were tried and are not finished.
type Memory struct {
	Attempts map[string]attempt // by the object's id
	// Flow is the revision of the flow that tried them, and Targets the names that the bits of their masks stand for.
	Flow    string
	Targets []string
	// Rounds is that of the document's ledger when this was made. A replay changes it.
	Rounds int
	// ToldInvalid and ToldFailed are when the flow's alert last heard of such objects.
	ToldInvalid, ToldFailed time.Time
}

// attempt is what has become of an object so far. Each mask has a bit for each target.
type attempt struct {
	// Stamp is of the tracking rows that were tried, and Done are the targets that need nothing more for those.
	Stamp stamp
	Done  uint64
	// Holds are the targets that are known to have the object, and Reached those that may have it.
	Holds, Reached uint64
	// Tries counts the failures since the object last changed, and Due is when it comes again unchanged.
	Tries int
	Due   time.Time
	// running means that its document is still trying. It is not stored, since the next document ends that.
	running bool
}

// Known says which trouble the flow's alert has lately heard of.
func (m *Memory) Known() document.Known {
	return document.Known{Invalid: time.Since(m.ToldInvalid) < knownFor, Failed: time.Since(m.ToldFailed) < knownFor}
}

// under returns a copy for a revision of the flow. What an older revision could not send is due at once.
func (m Memory) under(revision document.Revision) Memory {
	old := m
	m.Flow = revision.Hash
	m.Targets = nil
	m.Attempts = map[string]attempt{}
	for _, target := range revision.Plan.Targets {
		m.Targets = append(m.Targets, target.Name)
	}
	if m.Flow == old.Flow {
		maps.Copy(m.Attempts, old.Attempts)
		return m
	}
	move := func(mask uint64) (moved uint64) {
		for i, name := range m.Targets {
			if was := slices.Index(old.Targets, name); was >= 0 {
				moved |= mask >> was & 1 << i
			}
		}
		return moved
	}
	for id, a := range old.Attempts {
		// A target with a new name may be the same receiver.
		m.Attempts[id] = attempt{Stamp: a.Stamp, Done: move(a.Done), Holds: move(a.Holds), Reached: move(a.Reached) | m.all()&^move(old.all())}
	}
	return m
}

func (m *Memory) all() uint64 { return 1<<len(m.Targets) - 1 }

// rest is how long an unchanged object is left alone after a number of failures. The first costs it no time, unless
// the same data would only be invalid again.
func rest(tries int, fate document.Outcomes) time.Duration {
	if fate.Invalid {
		tries++
	}
	switch {
	case tries == 1:
		return 0
	case fate.Invalid || fate.Refused:
		return min(15*time.Second<<(2*min(tries-2, 4)), time.Hour)
	default:
		return min(2*time.Second<<min(tries-2, 5), time.Minute)
	}
}

// Receipt says which tracking rows a document stands for.
type Receipt struct {
	Database string
	// Memory is as it was when the document was made.
	Memory  Memory
	Objects []taken
	// Rows and Lines are those of all objects, in order.
	Rows  []int64
	Lines []line
}

// taken is an object in a document, with the number of its tracking rows and lines.
type taken struct {
	ID          string
	Rows, Lines int
}

// Result is how a document has gone.
type Result struct {
	Outcomes []document.Outcomes // by line
	// Running means that it is still trying what is not sent.
	Running bool
	// Rounds is that of its ledger, and RoundsBefore that of the document before it, as it is now.
	Rounds, RoundsBefore int
	// Known is the document's.
	Known document.Known
}

// Settle removes the tracking rows of the objects that are finished, and returns what must be remembered of the others.
func (db *Database) Settle(ctx context.Context, r *Receipt, result Result) (Memory, error) {
	m := r.Memory
	now := time.Now()
	m.Attempts = map[string]attempt{}
	m.Rounds = result.Rounds
	maps.Copy(m.Attempts, r.Memory.Attempts)
	// A replay of the document before, between our reading its ledger and superseding it, may have sent anything.
	replayed := result.RoundsBefore != r.Memory.Rounds
	for id, a := range m.Attempts {
		if replayed {
			a.Reached = m.all()
			m.Attempts[id] = a
		}
	}
	finished := make([]int64, 0, len(r.Rows))
	rows := r.Rows
	lines := r.Lines
	fates := result.Outcomes
	for _, object := range r.Objects {
		a, remembered := m.Attempts[object.ID]
		trouble := a.record(lines[:object.Lines], fates, m.all())
		// The rows' ids mean nothing in another database, and a delete may have spared a target that the replay reached.
		if db.identity != r.Database || replayed && remembered && lines[0].Change == ledger.Delete {
			a.Done = 0
		}
		if a.Done == m.all() {
			finished = append(finished, rows[:object.Rows]...)
			delete(m.Attempts, object.ID)
		} else {
			a.Stamp = stampOf(rows[:object.Rows])
			a.Tries++
			a.running = result.Running
			a.Due = now.Add(rest(a.Tries, trouble))
			m.Attempts[object.ID] = a
			if trouble.Invalid && !result.Known.Invalid {
				m.ToldInvalid = now
			} else if !trouble.Invalid && !result.Known.Failed && !result.Running {
				m.ToldFailed = now
			}
		}
		rows = rows[object.Rows:]
		lines = lines[object.Lines:]
		fates = fates[object.Lines:]
	}
	if len(m.Attempts) == 0 {
		m.ToldInvalid = time.Time{}
		m.ToldFailed = time.Time{}
	}
	return m, db.Remove(ctx, finished)
}

// record takes in the fates of an object's lines, and returns its trouble.
func (a *attempt) record(lines []line, fates []document.Outcomes, all uint64) (trouble document.Outcomes) {
	a.Done = all
	for i, l := range lines {
		fate := fates[i]
		a.Done &^= l.Targets &^ (fate.Sent | fate.Skipped)
		if l.Change == ledger.Delete {
			a.Holds = a.Holds &^ fate.Reached
			a.Reached = a.Reached &^ fate.Sent
		} else {
			a.Holds = a.Holds | fate.Sent
			a.Reached = a.Reached | fate.Reached
		}
		trouble.Invalid = trouble.Invalid || fate.Invalid
		trouble.Refused = trouble.Refused || fate.Refused
	}
	return trouble
}

// noteVersion is the first byte of a stored receipt or memory.
const noteVersion = 1

// Encode returns a receipt or a memory as it is stored.
func Encode[T Receipt | Memory](note *T) ([]byte, error) {
	out := bytes.NewBuffer([]byte{noteVersion})
	err := gob.NewEncoder(out).Encode(note)
	return out.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode[T Receipt | Memory](data []byte) (note T, err error) {
	if len(data) == 0 || data[0] != noteVersion {
		return note, fmt.Errorf("a poll's note in the store is not of version %d; use the version of Tranche that wrote it", noteVersion)
	}
	err = gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&note)
	return note, err
}
