package changes

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/format/flat/flatfile"
	"example.com/tranche/internal/ledger"
)

const (
	// firstBatch objects show how many make about batchBytes.
	firstBatch = 100
	batchBytes = 4 << 20
	// builtBytes is how much of a batch is made into lines at a time.
	builtBytes = 256 << 10
	// mostUnfit is how many unfit objects are named.
	mostUnfit = 10
)

var tooLarge = fmt.Sprintf("it is larger than the limit of %d MiB; select fewer columns", flatfile.MaxRow>>20)

// Take is one poll's objects as JSON Lines, built from one snapshot while they are read.
type Take struct {
	// Spent are the tracking rows that call for nothing, such as those of an object that came and went.
	Spent []int64
	// Unfit says why some objects cannot be written. They wait.
	Unfit []string
	// Waiting counts the objects that the root query did not return.
	Waiting int

	ctx     context.Context
	db      *Database
	tx      *sql.Tx
	began   time.Time
	eager   bool
	receipt Receipt

	scanner scanner
	queue   []*history
	putBack []*history
	// Objects that keep failing get half of the limit, and the deferred ones what is left at the end.
	retries  int
	deferred []*history

	root      *level
	asked     idList
	batch     []*history
	batchSize int
	// written counts the batch's objects that have had their turn, and writtenBytes what they came to.
	written, writtenBytes int
	built, unread         []byte
}

// Take reads the tracking table and the first objects, under the lock. An eager take also has the objects that would
// rest after a failure. It returns nil if nothing has changed since a take that was empty.
func (db *Database) Take(ctx context.Context, revision document.Revision, memory Memory, eager bool) (*Take, error) {
	if !eager {
		if unchanged, err := db.unchanged(ctx); unchanged || err != nil {
			return nil, err
		}
	}
	db.lull = lull{}
	t := &Take{
		ctx: ctx, db: db, began: time.Now(), eager: eager, receipt: Receipt{Database: db.identity, Memory: memory.under(revision)},
		scanner: scanner{window: max(db.settings.Limit, leastWindow), more: true},
		root:    newLevel(&db.settings.Query, db.dialect), batchSize: firstBatch,
	}
	var err error
	t.tx, err = db.begin(ctx, db.dialect.snapshot, db.dialect.beginSnapshot)
	if err != nil {
		return nil, err
	}
	if err := t.fill(); err != nil {
		t.Close()
		return nil, err
	}
	if t.Empty() && len(t.Spent) == 0 && t.scanner.whole.Count > 0 {
		db.lull = lull{until: time.Now().Add(lullFactor * time.Since(t.began)), whole: t.scanner.whole}
	}
	return t, nil
}

// Empty reports whether there is nothing to make a document of.
func (t *Take) Empty() bool { return len(t.receipt.Objects) == 0 }

// Close ends the snapshot.
func (t *Take) Close() { _ = t.tx.Rollback() }

// Read implements io.Reader.
func (t *Take) Read(p []byte) (int, error) {
	if err := t.fill(); err != nil {
		return 0, err
	}
	if len(t.unread) == 0 {
		return 0, io.EOF
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// Found describes what has been read.
func (t *Take) Found() (found document.Found, err error) {
	for _, l := range t.receipt.Lines {
		found.Changes, found.SkippedTargets = append(found.Changes, l.Change), append(found.SkippedTargets, t.receipt.Memory.all()&^l.Targets)
	}
	found.Receipt, err = Encode(&t.receipt)
	return found, err
}

// fill builds objects until there is something to read, or nothing is left.
func (t *Take) fill() error {
	for len(t.unread) == 0 {
		if t.written == len(t.batch) {
			if err := t.nextBatch(); err != nil {
				t.batch = nil // it lacks rows, so a further read must not write it
				return err
			}
		}
		if len(t.batch) == 0 {
			t.Close()
			return nil
		}
		for t.built = t.built[:0]; t.written < len(t.batch) && len(t.built) < builtBytes; t.written++ {
			t.write(t.batch[t.written], t.root.firstOf[t.written])
		}
		t.unread = t.built
		t.writtenBytes += len(t.built)
	}
	return nil
}

// nextBatch fetches as many objects as the last batch suggests, or none if none is left.
func (t *Take) nextBatch() error {
	if len(t.batch) > 0 {
		each := 1 + max(t.root.size(), t.writtenBytes)/len(t.batch)
		t.batchSize = min(1+batchBytes/each, 10*t.batchSize, t.db.dialect.mostIDs)
	}
	for t.written, t.writtenBytes = 0, 0; ; t.shrink() {
		if err := t.choose(); err != nil || len(t.batch) == 0 {
			return err
		}
		if err := t.root.fetch(t.ctx, t.tx, &t.asked); !errors.Is(err, errOverfull) {
			return err
		}
	}
}

// shrink puts back a batch that is too large for memory, unless it is one object.
func (t *Take) shrink() {
	t.batchSize = max(len(t.batch)/10, 1)
	if len(t.batch) == 1 {
		t.setAside(t.batch[0], tooLarge)
	} else {
		t.putBack = slices.Concat(t.batch, t.putBack)
	}
}

func (t *Take) setAside(h *history, reason string) {
	if len(t.Unfit) < mostUnfit {
		t.Unfit = append(t.Unfit, fmt.Sprintf("%q: %s", h.id, reason))
	}
}

// choose picks the next batch.
func (t *Take) choose() (err error) {
	limit := t.db.settings.Limit
	t.batch = t.batch[:0]
	t.asked.reset()
	for len(t.batch) < t.batchSize && len(t.receipt.Objects) < limit {
		var h *history
		switch {
		case len(t.putBack) > 0:
			h = t.putBack[0]
			t.putBack = t.putBack[1:]
		case len(t.queue) > 0:
			h = t.queue[0]
			t.queue = t.queue[1:]
			if !t.admit(h) {
				continue
			}
		case t.scanner.more:
			t.queue, err = t.scanner.pass(t.ctx, t.tx, t.db, t.receipt.Memory.Attempts)
			if err != nil {
				return fmt.Errorf("%s cannot be read (if it is not installed, starter ddl prints the SQL): %w", t.db.names.Tracking, err)
			}
			t.Spent = append(t.Spent, t.scanner.unowned...)
			t.scanner.unowned = nil
			continue
		case len(t.deferred) > 0:
			h = t.deferred[0]
			t.deferred = t.deferred[1:]
		default:
			return nil
		}
		t.batch = append(t.batch, h)
		t.asked.add(h.id)
	}
	return nil
}

// admit decides whether it is an object's turn.
func (t *Take) admit(h *history) bool {
	a, tried := t.receipt.Memory.Attempts[h.id]
	switch {
	case !tried || a.Stamp != stampOf(h.rows):
		return true
	case a.running || !t.eager && t.began.Before(a.Due):
		return false
	case a.Tries < 2:
		return true
	}
	t.retries++
	if t.retries > t.db.settings.Limit/2 {
		t.deferred = append(t.deferred, h)
		return false
	}
	return true
}

// write adds an object's lines to the document, given its row of the root query or none.
func (t *Take) write(h *history, place int32) {
	r := &t.receipt
	gone := h.gone(place != none)
	if len(r.Objects) == t.db.settings.Limit {
		return
	}
	if place == none && !gone {
		t.Waiting++
		return
	}
	earlier, tried := r.Memory.Attempts[h.id]
	if tried && earlier.Stamp != stampOf(h.rows) {
		earlier.Done = 0
		earlier.Tries = 0
	}
	lines := h.collapse(r.Lines, gone, r.Memory.all()&^earlier.Done, earlier)
	if len(lines) == len(r.Lines) {
		if !tried {
			t.Spent = append(t.Spent, h.rows...)
			return
		}
		// A replay could still send the earlier attempt, so it takes a document to supersede that.
		lines = append(lines, line{Change: ledger.Update})
		if gone {
			lines[len(lines)-1].Change = ledger.Delete
		}
	}
	start := len(t.built)
	if reason := t.appendObject(h, gone, place); reason != "" {
		t.built = t.built[:start]
		t.setAside(h, reason)
		return
	}
	count := len(lines) - len(r.Lines)
	if count == 2 {
		t.built = append(t.built, t.built[start:]...)
	}
	if tried {
		r.Memory.Attempts[h.id] = earlier
	}
	r.Objects = append(r.Objects, taken{h.id, len(h.rows), count})
	r.Rows = append(r.Rows, h.rows...)
	r.Lines = lines
}

// appendObject appends an object's line, and returns why it is unfit, if it is.
func (t *Take) appendObject(h *history, gone bool, place int32) (reason string) {
	start := len(t.built)
	if gone {
		t.built = t.root.appendKey(t.built, h.id)
	} else if t.built = t.root.appendRow(t.built, t.root.rows[place], start+flatfile.MaxRow); t.root.rows[place].next != none {
		return "the query gives several rows for it; move what repeats into a query under children"
	}
	t.built = append(t.built, '\n')
	if len(t.built)-start > flatfile.MaxRow {
		return tooLarge
	}
	if !utf8.Valid(t.built[start:]) {
		return "it has text that is not valid in the database's character set"
	}
	return ""
}
