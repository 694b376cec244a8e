package activities

import (
	"time"

	"go.temporal.io/sdk/temporal"
)

// The search attributes of every workflow.
var (
	FlowAttribute     = temporal.NewSearchAttributeKeyKeyword("Flow")
	DocumentAttribute = temporal.NewSearchAttributeKeyKeyword("Document")
	KeyAttribute      = temporal.NewSearchAttributeKeyKeyword("BusinessKey")
	OutcomeAttribute  = temporal.NewSearchAttributeKeyKeyword("Outcome")
)

// Ref names a document in the store.
type Ref struct {
	Document, Flow string
	// Embedded selects the short timeouts that suit a server on the same machine.
	Embedded bool `json:",omitempty"`
	// SmallInput says that the steps of the whole document take a moment, and so are tried as local activities.
	SmallInput bool `json:",omitempty"`
}

// ref lets the guard find the document in any step's input.
func (r Ref) ref() Ref { return r }

// Attributes are the search attributes that a workflow of the document starts with.
func (r Ref) Attributes(key string) temporal.SearchAttributes {
	values := []temporal.SearchAttributeUpdate{FlowAttribute.ValueSet(r.Flow), DocumentAttribute.ValueSet(r.Document)}
	if key != "" {
		values = append(values, KeyAttribute.ValueSet(key))
	}
	return temporal.NewSearchAttributes(values...)
}

// TaskTimeout is how soon a workflow task that a dead worker took is given to another.
func (r Ref) TaskTimeout() time.Duration {
	if r.Embedded {
		return 2 * time.Second
	}
	return 10 * time.Second
}

// HeartbeatTimeout is how soon an activity of a dead worker is tried again. It is one heartbeat longer than the stall of
// Temporal that a step outlasts: 3 s on the embedded server, and 15 s on a cluster.
func (r Ref) HeartbeatTimeout() time.Duration {
	if r.Embedded {
		return 3500 * time.Millisecond
	}
	return 20 * time.Second
}
