package plugin

import (
	"fmt"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

// Connector is a way to reach another system. S is the struct of its settings.
//
// To take messages it has NewSender or NewPublisher, and to be a source it has NewInbox or NewQueue. These functions
// check the settings when a run or a worker begins. They use no network and create nothing;
// an error of theirs is shown with the flow's file and line.
// What they return is used by many goroutines, and connects when it is first needed and again after a break. It never
// retries, since Tranche does. Its errors and receipts are stored, so they must hold no secret.
type Connector[S any] struct {
	// Key names the connector in a flow, in the place where dir or http would stand.
	Key string
	// Description is a sentence for the JSON Schema.
	Description string

	// NewSender is for a receiver that tells repeats apart by the message's ID.
	NewSender func(settings *S, options SinkOptions) (Sender, error)
	// NewPublisher is for a place of files, each of which must appear exactly once. It needs Place.
	NewPublisher func(settings *S, options SinkOptions) (Publisher, error)
	// Place identifies where a publisher's files go, and must change when that does. It must hold no password.
	Place func(settings *S) string

	// NewInbox is for a source of files.
	NewInbox func(settings *S, options SourceOptions) (Inbox, error)
	// NewQueue is for a source of messages.
	NewQueue func(settings *S, options SourceOptions) (Queue, error)
}

// SinkOptions are the keys that stand beside every connector that takes messages.
type SinkOptions struct {
	// Timeout is how long the other side may make no progress.
	Timeout time.Duration
	// Concurrency is the most messages that will be in flight.
	Concurrency int
}

// SourceOptions are the keys that stand beside every connector that is a source.
type SourceOptions struct {
	// Timeout is how long the other side may make no progress.
	Timeout time.Duration
	// Match is a pattern for the names of files, as path.Match takes it.
	Match string
	// Settle is how long a file must stay unchanged before it counts as complete.
	Settle time.Duration
	// Archive and Refused are where stored and refused documents move to. They are empty unless the flow names them.
	Archive, Refused string
}

// These are the contracts for taking messages.
type (
	// Sender has Send(ctx, *Message) (receipt string, err error), which tries once, and Close() error. Send returns no
	// error only if the receiver has the whole message.
	Sender = connector.Sender
	// Publisher has Prepare, which writes a file where no consumer sees it, Commit, which makes it appear at most once,
	// Sweep, which removes what is left, and Close. The token from Prepare is what Commit gets again after a crash, so it
	// must not be empty. An empty one holds the document, and nothing is committed.
	Publisher = connector.Publisher
	// Message is one try at a delivery. Every try has the same ID, Names and Body. Its fields are:
	//
	//	ID           the idempotency key
	//	Body         the content, and ContentType its media type
	//	Names        file names, in order of preference. Another document may ask for the first SharedNames of them too
	//	Subject      a line for people, and Topic words between dots for subscribers
	//	Repeat       whether an earlier try had no clear answer, so that the receiver may have the message
	//	Variables    Flow, Document, Name, Key, Change, Number, Batch, Part, Parts and Time
	//
	// A setting of type Template is filled in with template.Expand(&m.Variables, escape), where escape is a
	// func(textBefore, value string) string that makes a value safe for its place.
	Message = connector.Message
	// Body is a message's content, which may be larger than memory. WriteTo and Pipe stream it, as often as needed.
	Body = connector.Body
	// Failure is the type of the errors that Refuse, Deny, InDoubt and RetryAfter return. After any other error,
	// Tranche tries again.
	Failure = connector.Failure
)

// These are the contracts for sources.
type (
	// Inbox lists files, opens them, and moves each away once it is stored or refused.
	Inbox = connector.Inbox
	// File is a file of an Inbox, as it was when it was listed.
	File = connector.File
	// Queue hands out messages with Next.
	Queue = connector.Queue
	// Delivery is a message of a Queue. It stays the broker's until its Settler is called.
	Delivery = connector.Delivery
	// Settler acknowledges, releases or refuses a Delivery.
	Settler = connector.Settler
)

var (
	// ErrUnpublished marks an error of a Publisher's Commit after which the file has plainly not appeared.
	ErrUnpublished = connector.ErrUnpublished
	// ErrChanged means that a File is no longer the one that was listed.
	ErrChanged = connector.ErrChanged
	// ErrReturned means that the broker has taken a Delivery back, and will hand it out again.
	ErrReturned = connector.ErrReturned
)

// Refuse returns the error for a message that the receiver plainly did not take, and never will. It is not tried again.
func Refuse(format string, args ...any) error { return connector.Refuse(format, args...) }

// Deny is Refuse for a cause that may hit every message, such as a wrong password. A receiver that denies all counts as down.
func Deny(format string, args ...any) error { return connector.Deny(format, args...) }

// InDoubt returns the error for a message that the receiver may have, and that a repeat could double. A person decides.
func InDoubt(format string, args ...any) error {
	return &Failure{Err: fmt.Errorf(format, args...), InDoubt: true}
}

// RetryAfter returns the error for a message that the receiver wants again after a pause.
func RetryAfter(pause time.Duration, format string, args ...any) error {
	return &Failure{Err: fmt.Errorf(format, args...), RetryAfter: pause}
}

// RegisterConnector lets flows name a connector. Call it in init.
func RegisterConnector[S any](c Connector[S]) {
	d := connector.Definition[S]{Key: c.Key, Description: c.Description, Place: c.Place}
	if c.NewSender != nil || c.NewPublisher != nil {
		d.NewSink = c.newSink
	}
	if c.NewInbox != nil || c.NewQueue != nil {
		d.NewSource = c.newSource
	}
	if mistake := c.mistake(); mistake != "" {
		panic(fmt.Sprintf("plugin: the connector %q %s", c.Key, mistake))
	}
	connector.Register(d)
}

func (c Connector[S]) mistake() string {
	switch {
	case c.NewSender == nil && c.NewPublisher == nil && c.NewInbox == nil && c.NewQueue == nil:
		return "needs NewSender, NewPublisher, NewInbox or NewQueue"
	case c.NewSender != nil && c.NewPublisher != nil:
		return "has both NewSender and NewPublisher"
	case c.NewInbox != nil && c.NewQueue != nil:
		return "has both NewInbox and NewQueue"
	case (c.NewPublisher == nil) != (c.Place == nil):
		return "needs both NewPublisher and Place, or neither"
	}
	return ""
}

func (c Connector[S]) newSink(settings *S, o *flow.Outlet) (connector.Sink, error) {
	options := SinkOptions{Timeout: o.Timeout, Concurrency: o.Concurrency}
	if c.NewSender != nil {
		return c.NewSender(settings, options)
	}
	return c.NewPublisher(settings, options)
}

func (c Connector[S]) newSource(settings *S, s *flow.Source) (connector.Source, error) {
	options := SourceOptions{Timeout: s.Timeout, Match: s.Match, Settle: s.Settle, Archive: s.Archive, Refused: s.Refused}
	if c.NewInbox != nil {
		return c.NewInbox(settings, options)
	}
	return c.NewQueue(settings, options)
}
