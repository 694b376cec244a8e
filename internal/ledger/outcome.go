package ledger

// Outcome is what has become of a message or a transaction.
type Outcome uint8

// The outcomes, weakest first. A transaction has the strongest outcome among its messages: one that is sent to one
// target and has failed at another counts as failed.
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

// Counts are transactions by outcome.
type Counts struct {
	Invalid int64 `json:"invalid" xml:"invalid,attr"`
	Sent    int64 `json:"sent" xml:"sent,attr"`
	Skipped int64 `json:"skipped" xml:"skipped,attr"`
	Failed  int64 `json:"failed" xml:"failed,attr"`
	Pending int64 `json:"pending" xml:"pending,attr"`
}

// Of returns the count of one outcome, for reading or changing.
func (c *Counts) Of(o Outcome) *int64 {
	switch o {
	case Skipped:
		return &c.Skipped
	case Sent:
		return &c.Sent
	case Failed:
		return &c.Failed
	case Pending:
		return &c.Pending
	default:
		return &c.Invalid
	}
}

// Add adds other counts to these.
func (c *Counts) Add(other Counts) {
	for o := Skipped; o <= Invalid; o++ {
		*c.Of(o) += *other.Of(o)
	}
}

// Total is the number of transactions counted.
func (c Counts) Total() int64 { return c.Invalid + c.Sent + c.Skipped + c.Failed + c.Pending }

// Ending is why a document will send no more.
type Ending uint8

// The endings.
const (
	NotEnded Ending = iota
	// Cancelled makes every open message count as failed.
	Cancelled
	// Superseded means that a newer document replaces this one. Every open or failed message counts as skipped.
	Superseded
)

// Apply returns what the ending makes of an outcome.
func (e Ending) Apply(o Outcome) Outcome {
	switch {
	case e == Superseded && (o == Pending || o == Failed):
		return Skipped
	case e == Cancelled && o == Pending:
		return Failed
	default:
		return o
	}
}
