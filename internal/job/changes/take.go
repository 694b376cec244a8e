package changes

import (
	"context"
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
	// firstBatch is the number of objects in the first batch. Later batches are sized to take about batchBytes, which
	// PostgreSQL by default still sorts in memory.
	firstBatch = 100
	batchBytes = 1 << 20
	// builtBytes is how much of a batch is made into lines at a time.
	builtBytes = 256 << 10
	// maxUnfit is the most objects that Take.Unfit names.
	maxUnfit = 10
)

var tooLarge = fmt.Sprintf("it is larger than the limit of %d MiB; select fewer columns", flatfile.MaxRow>>20)

// Take is what one poll has found. Reading it gives the changed objects as JSON Lines. They are built from one
// snapshot, a batch at a time, as they are read.
type Take struct {
	// Spent has the tracking rows that need nothing sent, such as those of an object that was inserted and deleted
	// again.
	Spent []int64
	// Unfit says why some objects cannot be written. Their tracking rows stay, so later polls try them again.
	Unfit []string
	// Waiting counts the objects that the root query did not return.
	Waiting int

	ctx      context.Context
	db       *Database
	snapshot *snapshot
	began    time.Time
	eager    bool
	receipt  Receipt

	scanner scanner
	// queue has the objects that the scanner has found and no batch has had yet.
	queue []*history
	// postponed has the objects of a batch that proved too large. They go before the queue.
	postponed []*history
	// Objects that keep failing may fill only half of the poll's limit, so that they cannot crowd out new changes.
	// retries counts them. The rest are deferred, and get any room that is left at the end.
	retries  int
	deferred []*history

	root      *level
	asked     idList
	batch     []*history
	batchSize int
	// written counts the objects of the batch that have been dealt with, and writtenBytes the bytes of their lines.
	written, writtenBytes int
	// built holds the latest lines, and unread is the part of it that Read has not returned yet.
	built, unread []byte
}

// Take reads the tracking table and the first objects. The caller must hold the lock. With eager it also takes the
// objects whose retry delay has not passed. It returns nil if the last take was empty and nothing has changed since.
func (db *Database) Take(ctx context.Context, revision document.Revision, memory Memory, eager bool) (*Take, error) {
	if !eager {
		unchanged, err := db.unchanged(ctx)
		if err != nil {
			return nil, err
		}
		if unchanged {
			return nil, nil
		}
	}
	db.idlePause = idlePause{}
	t := &Take{
		ctx: ctx, db: db, began: time.Now(), eager: eager, receipt: Receipt{Database: db.identity, Memory: memory.forRevision(revision)},
		scanner: scanner{window: max(db.settings.Limit, minWindow), more: true},
		root:    newLevel(&db.settings.Query, db.dialect), batchSize: firstBatch,
	}
	var err error
	t.snapshot, err = db.openSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.fill(); err != nil {
		t.Close()
		return nil, err
	}
	if t.Empty() && len(t.Spent) == 0 && t.scanner.whole.Count > 0 {
		db.idlePause = idlePause{until: time.Now().Add(idleFactor * time.Since(t.began)), whole: t.scanner.whole}
	}
	return t, nil
}

// Empty reports whether there is nothing to make a document of.
func (t *Take) Empty() bool { return len(t.receipt.Objects) == 0 }

// Close ends the snapshot.
func (t *Take) Close() { t.snapshot.close() }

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
func (t *Take) Found() (found Found, err error) {
	found.Changes = make([]ledger.Change, len(t.receipt.Lines))
	found.SkippedTargets = make([]uint64, len(t.receipt.Lines))
	for i, l := range t.receipt.Lines {
		found.Changes[i] = l.Change
		found.SkippedTargets[i] = t.receipt.Memory.allTargets() &^ l.Targets
	}
	found.Receipt, err = Encode(&t.receipt)
	return found, err
}

// fill builds objects until there is something to read, or nothing is left.
func (t *Take) fill() error {
	for len(t.unread) == 0 {
		if t.written == len(t.batch) {
			if err := t.nextBatch(); err != nil {
				// The batch was fetched only in part, so a further Read must not write it.
				t.batch = nil
				return err
			}
		}
		if len(t.batch) == 0 {
			t.Close()
			return nil
		}
		t.built = t.built[:0]
		for t.written < len(t.batch) && len(t.built) < builtBytes {
			t.write(t.batch[t.written], t.root.firstOf[t.written])
			t.written++
		}
		t.unread = t.built
		t.writtenBytes += len(t.built)
	}
	return nil
}

// nextBatch chooses and fetches the next batch, whose size goes by that of the last one's objects. The batch is empty
// if no object is left.
func (t *Take) nextBatch() error {
	if len(t.batch) > 0 {
		each := 1 + max(t.root.size(), t.writtenBytes)/len(t.batch)
		t.batchSize = min(1+batchBytes/each, 10*t.batchSize, t.db.dialect.maxIDs)
	}
	t.written = 0
	t.writtenBytes = 0
	for {
		if err := t.choose(); err != nil {
			return err
		}
		if len(t.batch) == 0 {
			return nil
		}
		err := t.root.fetch(t.ctx, t.snapshot, &t.asked)
		if !errors.Is(err, errBatchTooLarge) {
			return err
		}
		t.shrink()
	}
}

// shrink postpones a batch that is too large for memory, to be fetched in smaller ones. A single object that is too
// large is unfit.
func (t *Take) shrink() {
	t.batchSize = max(len(t.batch)/10, 1)
	if len(t.batch) == 1 {
		t.setAside(t.batch[0], tooLarge)
	} else {
		t.postponed = slices.Concat(t.batch, t.postponed)
	}
}

func (t *Take) setAside(h *history, reason string) {
	if len(t.Unfit) < maxUnfit {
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
		case len(t.postponed) > 0:
			h = t.postponed[0]
			t.postponed = t.postponed[1:]
		case len(t.queue) > 0:
			h = t.queue[0]
			t.queue = t.queue[1:]
			if !t.admit(h) {
				continue
			}
		case t.scanner.more:
			t.queue, err = t.scanner.pass(t.ctx, t.snapshot, t.db, t.receipt.Memory.Attempts)
			if err != nil {
				return fmt.Errorf("%s cannot be read (if it is not installed, starter ddl prints the SQL): %w", t.db.names.Tracking, err)
			}
			t.Spent = append(t.Spent, t.scanner.orphans...)
			t.scanner.orphans = nil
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

// admit reports whether an object goes into this poll now. One that has failed before may have to wait, or be deferred.
func (t *Take) admit(h *history) bool {
	a, tried := t.receipt.Memory.Attempts[h.id]
	switch {
	case !tried || a.Stamp != fingerprintOf(h.rows):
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
func (t *Take) write(h *history, index int32) {
	r := &t.receipt
	gone := h.gone(index != none)
	if len(r.Objects) == t.db.settings.Limit {
		return
	}
	if index == none && !gone {
		t.Waiting++
		return
	}
	earlier, tried := r.Memory.Attempts[h.id]
	if tried && earlier.Stamp != fingerprintOf(h.rows) {
		earlier.Done = 0
		earlier.Tries = 0
	}
	lines := h.collapse(r.Lines, gone, r.Memory.allTargets()&^earlier.Done, earlier)
	if len(lines) == len(r.Lines) {
		if !tried {
			t.Spent = append(t.Spent, h.rows...)
			return
		}
		// No target needs anything, but a replay could still send the earlier attempt. A line for no target makes a
		// document, which supersedes that attempt.
		lines = append(lines, line{Change: ledger.Update})
		if gone {
			lines[len(lines)-1].Change = ledger.Delete
		}
	}
	start := len(t.built)
	reason := t.appendObject(h, gone, index)
	if reason != "" {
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
	r.Objects = append(r.Objects, receiptObject{h.id, len(h.rows), count})
	r.Rows = append(r.Rows, h.rows...)
	r.Lines = lines
}

// appendObject appends an object's line, and returns why it is unfit, if it is.
func (t *Take) appendObject(h *history, gone bool, index int32) (reason string) {
	start := len(t.built)
	if gone {
		t.built = t.root.appendKey(t.built, h.id)
	} else {
		row := t.root.rows[index]
		if row.next != none {
			return "the query gives several rows for it; move what repeats into a query under children"
		}
		t.built = t.root.appendRow(t.built, row, start+flatfile.MaxRow)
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
