package changes

import "example.com/tranche/internal/ledger"

// What a tracking row says. Anything else counts as an update.
const (
	rowUpdate = 0
	rowInsert = 1
	rowDelete = 2
)

// history is an object's open tracking rows.
//
// Only inserts and deletes say whether the object exists, and they are in order because they lock its own row. An
// update from another table can fall anywhere, such as after the delete that cascaded to it.
type history struct {
	id   string
	rows []int64
	// first and last are the outermost rows; firstOwn and lastOwn are the outermost that are no updates, if any.
	first, last, firstOwn, lastOwn int8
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

// stamp differs once an object has a further tracking row, even one with a lower id.
type stamp struct{ Count, Sum int64 }

func (s *stamp) add(row int64) {
	s.Count++
	s.Sum += row
}

func stampOf(rows []int64) (s stamp) {
	for _, row := range rows {
		s.add(row)
	}
	return s
}

// line is one transaction: a change, and a bit for each target that gets it.
type line struct {
	Change  ledger.Change
	Targets uint64
}

// gone reports whether the object has been deleted, given whether the root query returns it.
func (h *history) gone(returned bool) bool {
	return h.last == rowDelete || h.lastOwn == rowDelete && !returned
}

// collapse appends what the targets in a mask need of an object. That is one line, unless an earlier attempt
// brought the object to only some of them.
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
