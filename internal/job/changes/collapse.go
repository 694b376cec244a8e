package changes

import "example.com/tranche/internal/ledger"

// What a tracking row says. Anything else counts as an update.
const (
	rowUpdate = 0
	rowInsert = 1
	rowDelete = 2
)

// history is the unprocessed tracking rows of one object.
//
// Only inserts and deletes say whether the object exists. Their order can be trusted, because each locks the object's
// own row. An update that comes from another table can fall anywhere, even after the delete that caused it.
type history struct {
	id   string
	rows []int64
	// first and last are the changes of the first and the last row.
	first, last int8
	// firstOwn and lastOwn are the first and the last insert or delete. They are rowUpdate if there is none.
	firstOwn, lastOwn int8
}

func (h *history) add(row int64, change int8) {
	if len(h.rows) == 0 {
		h.first = change
	}
	h.rows = append(h.rows, row)
	h.last = change
	if change == rowUpdate {
		return
	}
	h.lastOwn = change
	if h.firstOwn == rowUpdate {
		h.firstOwn = change
	}
}

// fingerprint identifies a set of tracking rows. It changes when a row is added, even one with a lower id, as happens
// when transactions commit out of order.
type fingerprint struct{ Count, Sum int64 }

func (s *fingerprint) add(row int64) {
	s.Count++
	s.Sum += row
}

func fingerprintOf(rows []int64) (s fingerprint) {
	for _, row := range rows {
		s.add(row)
	}
	return s
}

// line is one transaction of a poll's document: a change, and a mask with a bit for each target that gets it.
type line struct {
	Change  ledger.Change
	Targets uint64
}

// gone reports whether the object has been deleted, given whether the root query returns it.
func (h *history) gone(returned bool) bool {
	return h.last == rowDelete || h.lastOwn == rowDelete && !returned
}

// collapse appends the lines that bring the targets in a mask up to date with the object. That is usually one line. If
// an earlier attempt inserted the object at only some targets, it is an insert for the others and an update for those.
func (h *history) collapse(lines []line, gone bool, targets uint64, earlier attempt) []line {
	add := func(change ledger.Change, targets uint64) {
		if targets != 0 {
			lines = append(lines, line{change, targets})
		}
	}
	switch {
	case gone && h.first == rowInsert:
		add(ledger.Delete, targets&earlier.Reached)
	case gone:
		add(ledger.Delete, targets)
	case h.firstOwn == rowInsert:
		add(ledger.Insert, targets&^earlier.Holds)
		add(ledger.Update, targets&earlier.Holds)
	default:
		add(ledger.Update, targets)
	}
	return lines
}
