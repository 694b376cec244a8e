package ledger

import "slices"

// Delivery is the state of one message. It is the first step of the fold: it begins as the zero value, which is an open
// message, and each of the message's records is applied to it in turn.
type Delivery struct {
	// Detail is the receipt of a sent message, or else its last error.
	Detail string
	// Token names a prepared file that may already have appeared.
	Token string
	// Tries counts the attempts that the message has used since it was last reopened.
	Tries int32
	// round is how many of the unit's reopenings have been applied.
	round int32
	sent  bool
	// failed means that the message is not tried again in this round.
	failed bool
	// Refused means that the receiver's last answer was a plain refusal. Unlike failed, it outlasts a reopening.
	Refused bool
	// FoundUnsent means that a person has found that the receiver does not have the message.
	FoundUnsent bool
	// uncertain means that some try had no clear answer. A later refusal does not undo that.
	uncertain bool
	// refusalEpoch is the epoch of the last refusal, and lastEpoch is that of the last record.
	refusalEpoch int32
	lastEpoch    int32
	// InDoubt means that only a person can find out whether the receiver has the message. Until then it counts as failed.
	InDoubt bool
}

// Outcome is Sent, Failed or Pending.
func (d Delivery) Outcome() Outcome {
	switch {
	case d.sent:
		return Sent
	case d.failed || d.InDoubt:
		return Failed
	default:
		return Pending
	}
}

// Uncertain reports whether the receiver may have a message that is not recorded as sent.
func (d Delivery) Uncertain() bool { return (d.uncertain || d.Token != "") && !d.sent }

// apply folds in one record. Records must come in order of epoch, so that the newest attempt's token is the one that stands.
func (d *Delivery) apply(output Output, epoch int, r Record, reopenings []Reopening) {
	if d.sent {
		return // Nothing undoes a delivery.
	}
	d.reopen(output, r.Number, reopenings, r.Round)
	d.lastEpoch = int32(epoch)
	switch r.Event {
	case Intended:
		d.Token = r.Detail
		d.Refused = false
		return
	case Delivered:
		d.sent = true
		d.Token = ""
		d.InDoubt = false
	case Doubted:
		d.doubt(r.Detail)
	case Cleared:
		*d = Delivery{round: d.round, lastEpoch: d.lastEpoch, uncertain: true, FoundUnsent: true}
	case Missed:
		d.Tries++
		d.uncertain = true
		d.Refused = false
	case Interrupted:
		d.uncertain = true
		d.Refused = false
	case Refused:
		d.failed = true
		d.Refused = true
		d.Token = ""
		d.refusalEpoch = int32(epoch)
	case Abandoned:
		d.failed = true
	}
	d.Detail = r.Detail
}

// reopen brings the message up to a round. Each reopening on the way that covers it makes it forget its failure and
// its tries.
func (d *Delivery) reopen(output Output, number int64, reopenings []Reopening, round int) {
	for ; int(d.round) < min(round, len(reopenings)); d.round++ {
		r := reopenings[d.round]
		if r.covers(number) && (r.Outputs == nil || slices.Contains(r.Outputs, output)) {
			d.failed = false
			d.Tries = 0
		}
	}
}

func (d *Delivery) doubt(why string) {
	d.InDoubt = true
	d.uncertain = true
	d.Refused = false
	d.Detail = why
}

// deliveries has the state of every message of one output of one unit that has a record.
type deliveries struct {
	// index maps a transaction's offset in the unit to its position in messages, plus one. Zero means that it has no
	// record. This takes less memory than a Delivery for each transaction, since a pack may have few messages.
	index    []int32
	messages []Delivery
	// parts has the messages that carry one part of a transaction.
	parts map[Address]*Delivery
	// unended lists the epochs whose logs have no end, oldest first. They may have had messages in flight that they
	// never recorded.
	unended []int
	// sending means that the newest attempt has not ended.
	sending bool
	// unreviewed lists the damaged logs whose doubts are not yet recorded, oldest first.
	unreviewed []damagedLog
}

// at returns a message's state for changing, and adds it if it is new. first is the unit's first transaction.
func (d *deliveries) at(first int64, address Address) *Delivery {
	if address.Part != 0 {
		if d.parts[address] == nil {
			d.parts[address] = &Delivery{}
		}
		return d.parts[address]
	}
	offset := int(address.Number - first)
	if offset >= len(d.index) {
		d.index = append(d.index, make([]int32, offset+1-len(d.index))...)
	}
	if d.index[offset] == 0 {
		d.messages = append(d.messages, Delivery{})
		d.index[offset] = int32(len(d.messages))
	}
	return &d.messages[d.index[offset]-1]
}

// get returns a message's state. d is nil for an output that has had no attempt.
func (d *deliveries) get(first int64, address Address) Delivery {
	if d == nil {
		return Delivery{}
	}
	if address.Part != 0 {
		part := d.parts[address]
		if part == nil {
			return Delivery{}
		}
		return *part
	}
	offset := int(address.Number - first)
	if offset >= len(d.index) || d.index[offset] == 0 {
		return Delivery{}
	}
	return d.messages[d.index[offset]-1]
}
