package ledger

import "slices"

// Outcome is where a message or a transaction stands.
type Outcome uint8

// The outcomes, weakest first: a whole has the strongest outcome among its parts.
const (
	Skipped Outcome = iota
	Sent
	Failed
	Pending
	Invalid
)

func (o Outcome) String() string {
	return [...]string{"skipped", "sent", "failed", "pending", "invalid"}[o]
}

// Delivery is the fold of one message's records.
type Delivery struct {
	// Detail is the receipt of a sent message, or else its last error.
	Detail string
	// Token names a prepared file that may already have appeared.
	Token string
	// Tries counts the attempts used since the message was last reopened.
	Tries int32
	round int32
	sent  bool
	// failed, unlike Refused, is forgotten when the message is reopened.
	failed  bool
	Refused bool
	// uncertain means that some try had no clear answer, which a later refusal does not undo.
	uncertain bool
	// refusedIn is the epoch of the last refusal.
	refusedIn int32
	// lastIn is the epoch of the last record.
	lastIn int32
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

// reopen forgets failures from before a reopening that covers the message.
func (d *Delivery) reopen(output Output, number int64, reopenings []Reopening, round int) {
	for ; int(d.round) < min(round, len(reopenings)); d.round++ {
		if r := reopenings[d.round]; r.covers(number) && (r.Outputs == nil || slices.Contains(r.Outputs, output)) {
			d.failed = false
			d.Tries = 0
		}
	}
}

// apply takes records in order of epoch, so the newest attempt's token is the one that stands.
func (d *Delivery) apply(output Output, epoch int, r Record, reopenings []Reopening) {
	if d.sent {
		return
	}
	d.reopen(output, r.Number, reopenings, r.Round)
	d.lastIn = int32(epoch)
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
		*d = Delivery{round: d.round, lastIn: d.lastIn, uncertain: true}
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
		d.refusedIn = int32(epoch)
	case Abandoned:
		d.failed = true
	}
	d.Detail = r.Detail
}

func (d *Delivery) doubt(why string) {
	d.InDoubt = true
	d.uncertain = true
	d.Refused = false
	d.Detail = why
}

// deliveries is the fold of one output of one unit.
type deliveries struct {
	// places has, by number from the unit's first, a place in wholes from 1. A pack may have few messages, far apart.
	places []int32
	wholes []Delivery
	parts  map[Address]*Delivery
	// unended lists the epochs that may have had messages in flight that they never recorded.
	unended []int
	// sending means that the newest attempt has not ended.
	sending bool
	// unreviewed lists the damaged logs whose doubts are not yet recorded, oldest first.
	unreviewed []damagedLog
}

func (d *deliveries) at(first int64, address Address) *Delivery {
	if address.Part != 0 {
		if d.parts[address] == nil {
			d.parts[address] = &Delivery{}
		}
		return d.parts[address]
	}
	index := int(address.Number - first)
	if missing := index + 1 - len(d.places); missing > 0 {
		d.places = append(d.places, make([]int32, missing)...)
	}
	if d.places[index] == 0 {
		d.wholes = append(d.wholes, Delivery{})
		d.places[index] = int32(len(d.wholes))
	}
	return &d.wholes[d.places[index]-1]
}

func (d *deliveries) get(first int64, address Address) Delivery {
	if d == nil {
		return Delivery{}
	}
	if address.Part != 0 {
		if part := d.parts[address]; part != nil {
			return *part
		}
	} else if index := int(address.Number - first); index < len(d.places) && d.places[index] != 0 {
		return d.wholes[d.places[index]-1]
	}
	return Delivery{}
}

// Uncertain reports whether the receiver may have a message that is not recorded as sent.
func (d Delivery) Uncertain() bool { return (d.uncertain || d.Token != "") && !d.sent }
