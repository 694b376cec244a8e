package ledger

import "strconv"

// Kinds of output.
const (
	Target      = "target"
	Archive     = "archive"
	Rejects     = "rejects"
	Notify      = "notify"
	Acknowledge = "acknowledge"
	Alert       = "alert"
)

// Output is a way out of the flow. All outputs are delivered and recorded alike, but only targets decide outcomes.
type Output struct {
	Kind string
	// Target is the target's place in the plan, for a target or its archive.
	Target int `json:",omitempty"`
}

func (l Output) String() string {
	if l.Kind == Target || l.Kind == Archive {
		return l.Kind + "-" + strconv.Itoa(l.Target)
	}
	return l.Kind
}

const logPrefix = "send."

func (l Output) logKind() string { return logPrefix + l.String() }

// IsNotification reports whether an output carries word about the document as a whole.
func (l Output) IsNotification() bool { return l.Kind == Acknowledge || l.Kind == Alert }
