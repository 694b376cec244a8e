package ledger

import (
	"errors"
	"time"
)

// Event is something that happened to a message.
type Event uint8

// The events. Their numbers are stored, so a new one goes at the end.
const (
	// Intended means that a file is prepared under the token in the detail, and is about to appear.
	Intended Event = iota + 1
	// Delivered means that the receiver has the message. It wins over everything else that is recorded of it.
	Delivered
	// Missed is a try that failed in a way that is worth another. The receiver may have the message all the same.
	Missed
	// Interrupted is a try that Tranche itself broke off, or whose folder was away. It does not use up an attempt.
	Interrupted
	// Refused means that the receiver plainly did not take the message.
	Refused
	// Abandoned means that the attempts ran out: the message's own, or those of the messages that probed a receiver
	// that is down.
	Abandoned
	// ended is the last record of an attempt's log. It says that the log shows every try that the attempt made.
	ended
	// Doubted means that nothing can tell whether the receiver has the message. It waits for a person, and no replay
	// sends it.
	Doubted
	// Cleared means that a person has found that the receiver does not have a doubted message, which is open again.
	Cleared
	// reviewed says that the doubts which a damaged log causes are recorded. The detail is the state of that log.
	reviewed
)

// Stopped is the detail of a message that is Abandoned because a person has cancelled or terminated its workflow.
const Stopped = "a person stopped its workflow"

// ofMessage reports whether the event is about a message, and not about a log.
func (e Event) ofMessage() bool { return e != ended && e != reviewed }

func (e Event) String() string {
	return [...]string{"", "prepared", "sent", "not confirmed", "interrupted", "refused", "given up", "ended", "in doubt", "found not sent", "reviewed"}[e]
}

// Address names a message within an output: a transaction and its part, a batch, or a revision of the acknowledgement.
type Address struct {
	Number int64
	// Part is 0 for a message that is not about a single part.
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

// beginLogFrame begins a frame of a log. Its body is the round and the time, and then any number of records.
func beginLogFrame(round int, unixMilli int64) []byte {
	frame := beginFrame(make([]byte, 0, 256))
	frame = appendNumber(frame, int64(round))
	return appendNumber(frame, unixMilli)
}

func appendRecord(to []byte, r Record) []byte {
	to = appendNumber(to, r.Number)
	to = appendNumber(to, int64(r.Part))
	to = appendNumber(to, int64(r.Event))
	return appendText(to, r.Detail)
}

// readLog visits the records of a log's intact frames. A torn last frame is no loss, because its write never returned.
// Damage that is followed by an intact frame could hide a delivery, and is reported as a gap.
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
			r.Number = c.number()
			r.Part = int(c.number())
			r.Event = Event(c.number())
			// Most records have the same detail as the one before, and then share its string.
			detail := c.text()
			if string(detail) != r.Detail {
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
