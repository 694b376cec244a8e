package ledger

import (
	"fmt"
	"slices"

	"example.com/tranche/internal/store"
)

// A log that has lost records may have lost deliveries, so the messages of its output are in doubt. There are two
// exceptions. One is a message that is known to be sent. The other is a message that has a record in that log or in a
// later one: an attempt tries a message only once, and never tries one that is sent, so no delivery can be missing.

// damagedLog is a log that may have lost records.
type damagedLog struct {
	*store.Damage
	epoch int
	// records counts the records that can still be read.
	records int
}

// state identifies the log together with its damage. It changes if the log loses more records.
func (l damagedLog) state() string { return fmt.Sprintf("%d %d", l.epoch, l.records) }

// WithGap returns a copy of a damaged log that shows by itself that records are missing, for when it is copied to
// another store. It adds a stray byte and then an intact frame, which readLog takes for a gap.
func WithGap(log []byte) []byte {
	empty := endFrame(beginLogFrame(0, 0))
	return slices.Concat(log, []byte{0xff}, empty)
}

// mayHide returns the damaged log that may have held a message's delivery, or nil.
func (d *deliveries) mayHide(delivery Delivery) *damagedLog {
	if d == nil || len(d.unreviewed) == 0 || delivery.sent {
		return nil
	}
	newest := &d.unreviewed[len(d.unreviewed)-1]
	if int(delivery.lastEpoch) >= newest.epoch {
		return nil
	}
	return newest
}

// Damaged reports whether an output has a damaged log that awaits Review.
func (u *Unit) Damaged(output Output) bool {
	return u.outputs[output] != nil && len(u.outputs[output].unreviewed) > 0
}

// Review returns the records that say which messages are in doubt because of an output's damaged logs. Once they are
// written, every process sees the same doubts, and the messages that a later replay adds are free of them.
func (u *Unit) Review(output Output) []Record {
	if !u.Damaged(output) {
		return nil
	}
	var records []Record
	for m := range u.Messages(output) {
		d := u.Delivery(output, m.Address)
		if d.InDoubt {
			records = append(records, Record{Address: m.Address, Event: Doubted, Detail: d.Detail})
		}
	}
	for _, log := range u.outputs[output].unreviewed {
		records = append(records, Record{Event: reviewed, Detail: log.state()})
	}
	return records
}
