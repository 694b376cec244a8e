package ledger

import (
	"errors"
	"time"
)

// Event is something that happened to a message.
type Event uint8

// The events.
const (
	// Intended means that a file is prepared under the token in the detail, and is about to appear.
	Intended Event = iota + 1
	// Delivered wins over everything else that is recorded of the message.
	Delivered
	// Missed is a try that failed in a way that is worth another. The receiver may have the message all the same.
	Missed
	// Interrupted is a try that Tranche itself broke off. It does not use up an attempt.
	Interrupted
	// Refused means that the receiver plainly did not take the message.
	Refused
	// Abandoned means that attempts ran out, the message's own or those of a target that is down.
	Abandoned
	// ended closes an attempt's log: nothing was in flight that it does not show.
	ended
	// Doubted means that nothing can tell whether the receiver has the message. It waits for a person, and no replay
	// sends it.
	Doubted
	// Cleared means that a person has found that the receiver does not have a doubted message, which is open again.
	Cleared
	// reviewed says that the doubts which come of a damaged log are recorded. The detail names that log as it then was.
	reviewed
)

// ofMessage is false for the events that are about a log.
func (e Event) ofMessage() bool { return e != ended && e != reviewed }

func (e Event) String() string {
	return [...]string{"", "prepared", "sent", "not sent", "interrupted", "refused", "given up", "ended", "in doubt", "found not sent", "reviewed"}[e]
}

// Address names a message within an output: a transaction and its part, a batch, or a revision of the acknowledgement.
type Address struct {
	Number int64
	// Part is 0 for a whole.
	Part int
}

// Record is one event of one message.
type Record struct {
	Address
	Event Event
	// Detail is the receipt, the token or the error.
	Detail string
	// Time and Round are filled in when the record is written.
	Time  time.Time
	Round int
}

func appendRecord(to []byte, r Record) []byte {
	return appendText(appendNumber(appendNumber(appendNumber(to, r.Number), int64(r.Part)), int64(r.Event)), r.Detail)
}

// readLog visits the records of a log's intact frames. A torn last frame was never reported durable, so it is no loss.
// Damage before the end could hide a delivery, and is reported as a gap.
func readLog(data []byte, visit func(Record)) (gap bool, err error) {
	var r Record
	for len(data) > 0 {
		body, rest, err := cutFrame(data)
		if errors.Is(err, errDamaged) {
			data = nextFrame(data[1:])
			gap = gap || data != nil
			continue
		}
		if err != nil {
			return gap, err
		}
		c := cursor{data: body}
		r.Round = int(c.number())
		r.Time = time.UnixMilli(c.number())
		for c.more() {
			r.Number, r.Part, r.Event = c.number(), int(c.number()), Event(c.number())
			if detail := c.text(); string(detail) != r.Detail {
				r.Detail = string(detail)
			}
			visit(r)
		}
		if c.damaged {
			return gap, errDamaged
		}
		data = rest
	}
	return gap, nil
}
