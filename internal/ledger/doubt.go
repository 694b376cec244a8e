package ledger

import (
	"fmt"
	"slices"

	"example.com/tranche/internal/store"
)

// A log that has lost records may have lost deliveries. So every message of its output is in doubt, unless it is known
// to be sent, or has a record in that log or a later one: an attempt tries a message once, and never one that is sent.

// damagedLog is a log that may have lost records.
type damagedLog struct {
	*store.Damage
	epoch int
	// records counts those that are left.
	records int
}

// state changes if the log loses more.
func (l damagedLog) state() string { return fmt.Sprintf("%d %d", l.epoch, l.records) }

// WithGap returns a log that has lost records in a form that shows so by itself: an intact frame after a stray byte.
func WithGap(log []byte) []byte {
	empty := endFrame(appendNumber(appendNumber(beginFrame(nil), 0), 0))
	return slices.Concat(log, []byte{0xff}, empty)
}

// mayHide returns the damaged log that may have held a message's delivery, or nil.
func (d *deliveries) mayHide(delivery Delivery) *damagedLog {
	if d == nil || len(d.unreviewed) == 0 || delivery.sent {
		return nil
	}
	newest := &d.unreviewed[len(d.unreviewed)-1]
	if int(delivery.lastIn) >= newest.epoch {
		return nil
	}
	return newest
}

// Damaged reports whether an output has a damaged log that awaits Review.
func (u *Unit) Damaged(output Output) bool {
	return u.outputs[output] != nil && len(u.outputs[output].unreviewed) > 0
}

// Review returns the records that write down which messages an output's damaged logs put in doubt. Once they are recorded,
// every process sees the doubts, and the messages that a later replay adds are free of them.
func (u *Unit) Review(output Output) []Record {
	if !u.Damaged(output) {
		return nil
	}
	var records []Record
	for m := range u.Messages(output) {
		if d := u.Delivery(output, m.Address); d.InDoubt {
			records = append(records, Record{Address: m.Address, Event: Doubted, Detail: d.Detail})
		}
	}
	for _, log := range u.outputs[output].unreviewed {
		records = append(records, Record{Event: reviewed, Detail: log.state()})
	}
	return records
}
