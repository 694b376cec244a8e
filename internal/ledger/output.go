package ledger

import "strconv"

// The kinds of output. Each is named after the key of the flow that sets it up.
const (
	// Target takes the valid transactions.
	Target = "target"
	// Archive takes a copy of each message that its target has taken.
	Archive = "archive"
	// Rejects takes the invalid transactions.
	Rejects = "rejects"
	// Notify takes an event for each valid transaction and part.
	Notify = "notify"
	// Acknowledge takes each revision of the document's acknowledgement.
	Acknowledge = "acknowledge"
	// Alert takes a message when the document does not end well.
	Alert = "alert"
)

// Output is a way out of the flow. All outputs are sent to and recorded alike, but only targets decide outcomes.
type Output struct {
	Kind string
	// Target is the index of the target in the plan, for a target or its archive.
	Target int `json:",omitempty"`
}

// String is the output's part of the names of its logs.
func (o Output) String() string {
	if o.Kind == Target || o.Kind == Archive {
		return o.Kind + "-" + strconv.Itoa(o.Target)
	}
	return o.Kind
}

// IsNotification reports whether the output's messages are about the document as a whole. They are acknowledgements
// and alerts. The events of Notify are about single transactions, and do not count.
func (o Output) IsNotification() bool { return o.Kind == Acknowledge || o.Kind == Alert }
