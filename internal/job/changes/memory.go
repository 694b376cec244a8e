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

// alertInterval is how long further alerts about the same kind of trouble are held back.
const alertInterval = 15 * time.Minute

// Memory is what one poll passes on to the next, beyond the tracking table: the objects that were tried and are not
// finished. It is stored with gob, so the names of its fields, and of theirs, must stay.
type Memory struct {
	Attempts map[string]attempt // by the object's id
	// Flow is the hash of the flow's revision that tried them.
	Flow string
	// Targets names the target that each bit of a mask stands for.
	Targets []string
	// Rounds is the number of rounds in the document's ledger when this was made. A replay adds a round.
	Rounds int
	// ToldInvalid and ToldFailed are when an alert last reported invalid and failed objects.
	ToldInvalid, ToldFailed time.Time
}

// attempt is what has become of an object so far. Each mask has a bit for each target.
type attempt struct {
	// Stamp identifies the tracking rows that were tried.
	Stamp fingerprint
	// Done has the targets that need nothing more for those rows.
	Done uint64
	// Holds are the targets that are known to have the object, and Reached those that may have it.
	Holds, Reached uint64
	// Tries counts the failures since the object last changed.
	Tries int
	// Due is when the object is tried again if it does not change.
	Due time.Time
	// running means that its document is still retrying it. It is not stored, since the next document ends those
	// retries.
	running bool
}

// Known says which kinds of trouble an alert has reported lately.
func (m *Memory) Known() document.Known {
	return document.Known{Invalid: time.Since(m.ToldInvalid) < alertInterval, Failed: time.Since(m.ToldFailed) < alertInterval}
}

// forRevision returns a copy of the memory for a revision of the flow, whose targets may differ. What an older revision
// could not send is due at once.
func (m Memory) forRevision(revision document.Revision) Memory {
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
			was := slices.Index(old.Targets, name)
			if was >= 0 {
				moved |= mask >> was & 1 << i
			}
		}
		return moved
	}
	for id, a := range old.Attempts {
		// A target with a new name may be the same receiver.
		m.Attempts[id] = attempt{Stamp: a.Stamp, Done: move(a.Done), Holds: move(a.Holds), Reached: move(a.Reached) | m.allTargets()&^move(old.allTargets())}
	}
	return m
}

// allTargets returns the mask that has every target.
func (m *Memory) allTargets() uint64 { return 1<<len(m.Targets) - 1 }

// retryDelay returns how long an unchanged object waits after a number of failures. After the first it is tried again
// at once, unless it was invalid, since the same data would only be invalid again.
func retryDelay(tries int, outcome Outcomes) time.Duration {
	if outcome.Invalid {
		tries++
	}
	switch {
	case tries == 1:
		return 0
	case outcome.Invalid || outcome.Refused:
		return min(15*time.Second<<(2*min(tries-2, 4)), time.Hour)
	default:
		return min(2*time.Second<<min(tries-2, 5), time.Minute)
	}
}

// Receipt says which tracking rows a document stands for. It is stored with gob, like Memory.
type Receipt struct {
	// Database identifies the tracking table that the rows came from.
	Database string
	// Memory is as it was when the document was made.
	Memory  Memory
	Objects []receiptObject
	// Rows and Lines are those of all objects, in order.
	Rows  []int64
	Lines []line
}

// receiptObject is an object in a document, with the number of its tracking rows and lines.
type receiptObject struct {
	ID          string
	Rows, Lines int
}

// Result is what has become of a poll's document.
type Result struct {
	Outcomes []Outcomes // by line
	// Running means that it is still trying what is not sent.
	Running bool
	// Rounds is the number of rounds in its ledger. RoundsBefore is the present number for the document before it.
	Rounds, RoundsBefore int
	// Known is the trouble that had already been reported when the document was made.
	Known document.Known
}

// Settle removes the tracking rows of the objects that are finished, and returns what must be remembered of the others.
func (db *Database) Settle(ctx context.Context, r *Receipt, result Result) (Memory, error) {
	m := r.Memory
	now := time.Now()
	m.Attempts = map[string]attempt{}
	m.Rounds = result.Rounds
	maps.Copy(m.Attempts, r.Memory.Attempts)
	// Somebody may have replayed the previous document after we read its ledger and before we superseded it. Any
	// remembered object may then have reached any target.
	replayed := result.RoundsBefore != r.Memory.Rounds
	for id, a := range m.Attempts {
		if replayed {
			a.Reached = m.allTargets()
			m.Attempts[id] = a
		}
	}
	finished := make([]int64, 0, len(r.Rows))
	rows := r.Rows
	lines := r.Lines
	outcomes := result.Outcomes
	for _, object := range r.Objects {
		a, remembered := m.Attempts[object.ID]
		trouble := a.record(lines[:object.Lines], outcomes, m.allTargets())
		// The object is not finished if the flow now polls another database, where these row ids mean nothing. Nor is a
		// delete finished after such a replay, because it may have skipped a target that the replay reached.
		if db.identity != r.Database || replayed && remembered && lines[0].Change == ledger.Delete {
			a.Done = 0
		}
		if a.Done == m.allTargets() {
			finished = append(finished, rows[:object.Rows]...)
			delete(m.Attempts, object.ID)
		} else {
			a.Stamp = fingerprintOf(rows[:object.Rows])
			a.Tries++
			a.running = result.Running
			a.Due = now.Add(retryDelay(a.Tries, trouble))
			m.Attempts[object.ID] = a
			if trouble.Invalid && !result.Known.Invalid {
				m.ToldInvalid = now
			} else if !trouble.Invalid && !result.Known.Failed && !result.Running {
				m.ToldFailed = now
			}
		}
		rows = rows[object.Rows:]
		lines = lines[object.Lines:]
		outcomes = outcomes[object.Lines:]
	}
	if len(m.Attempts) == 0 {
		m.ToldInvalid = time.Time{}
		m.ToldFailed = time.Time{}
	}
	return m, db.Remove(ctx, finished)
}

// record updates the attempt with the outcomes of the object's lines, and returns whether any was invalid or refused.
func (a *attempt) record(lines []line, outcomes []Outcomes, allTargets uint64) (trouble Outcomes) {
	a.Done = allTargets
	for i, l := range lines {
		outcome := outcomes[i]
		a.Done &^= l.Targets &^ (outcome.Sent | outcome.Skipped)
		if l.Change == ledger.Delete {
			a.Holds = a.Holds &^ outcome.Reached
			a.Reached = a.Reached &^ outcome.Sent
		} else {
			a.Holds = a.Holds | outcome.Sent
			a.Reached = a.Reached | outcome.Reached
		}
		trouble.Invalid = trouble.Invalid || outcome.Invalid
		trouble.Refused = trouble.Refused || outcome.Refused
	}
	return trouble
}

// recordVersion is the first byte of a stored receipt or memory.
const recordVersion = 1

// Encode returns a receipt or a memory as it is stored.
func Encode[T Receipt | Memory](note *T) ([]byte, error) {
	out := bytes.NewBuffer([]byte{recordVersion})
	if err := gob.NewEncoder(out).Encode(note); err != nil {
		return nil, fmt.Errorf("encoding a poll's note: %w", err)
	}
	return out.Bytes(), nil
}

// Decode reads what Encode wrote.
func Decode[T Receipt | Memory](data []byte) (note T, err error) {
	if len(data) == 0 || data[0] != recordVersion {
		return note, fmt.Errorf("a poll's note in the store is not of version %d; use the version of Tranche that wrote it", recordVersion)
	}
	if err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&note); err != nil {
		return note, fmt.Errorf("decoding a poll's note in the store: %w", err)
	}
	return note, nil
}
