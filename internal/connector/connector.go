// Package connector is what Tranche asks of another system: a Sink takes messages and a Source yields documents.
// No connector retries, and no error or receipt holds a secret.
//
// Each protocol is one sub-package, whose settings.go declares its keys and gives a [Definition] to [Register]. The
// rest of Tranche never names one. It calls [NewSink] and [NewSource], and asks [TraitsOf] and [TraitsOfSource] where
// connectors differ. The sub-packages files and wire are what several connectors share, and contract has the tests
// that all of them pass.
package connector

import (
	"context"
	"io"
	"slices"
	"time"

	"example.com/tranche/internal/flow"
)

// Message is one try at a delivery. Every try has the same id, names and bytes.
type Message struct {
	// ID is the idempotency key: letters, digits and dashes.
	ID string
	// Names are relative slash paths, already escaped, in order of preference. A sink of files takes the first that is
	// free, or that is one of OwnNames and already holds the same content. No other message has the last.
	Names []string
	// SharedNames counts the names, from the first, that another document may ask for too. A file under one of them may
	// be that document's, even if it has the same content.
	SharedNames int
	// Restored says that the message comes from a backup, so it may have been delivered without any record of that.
	Restored bool
	// Subject is a line for people, such as an email's.
	Subject string
	// Topic is words between dots that subscribers can filter by, such as a default routing key.
	Topic       string
	ContentType string
	// Variables fill the templates of the connector's settings.
	Variables flow.Variables
	Body      Body
	// Repeat says that an earlier try had no clear answer, so the receiver may have the message or still be at work on it.
	Repeat bool
	// Resent says that a person has asked for one more delivery of a message that was sent. The ID is then a new one, and
	// takes the place of any idempotency key that the flow sets, which the receiver has seen.
	Resent bool
	// Site, if set, is the only folder that a Locator may write the message to. It is never made anew.
	Site *Site
	// Untried is for a publisher's own use. Prepare puts its token here and Commit clears it, so a Commit that finds
	// its token here knows that no earlier call can have published the file.
	Untried string
}

// OwnNames are the names that no other document asks for. The content under one of them proves the delivery.
func (m *Message) OwnNames() []string { return m.Names[m.SharedNames:] }

// Owns reports whether a name is one of OwnNames.
func (m *Message) Owns(name string) bool { return slices.Contains(m.OwnNames(), name) }

// Body is a message's content: Bytes if it is small, otherwise Stream.
type Body struct {
	Bytes []byte
	// Stream writes the whole content. It can be called again, and writes the same bytes.
	Stream func(io.Writer) error
}

// WriteTo writes the whole content.
func (b Body) WriteTo(w io.Writer) (int64, error) {
	if b.Stream == nil {
		n, err := w.Write(b.Bytes)
		return int64(n), err
	}
	counter := counter{to: w}
	err := b.Stream(&counter)
	return counter.size, err
}

// Size is the content's length. For a stream that costs a pass over it.
func (b Body) Size() (int64, error) { return b.WriteTo(io.Discard) }

type counter struct {
	to   io.Writer
	size int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.size += int64(n)
	return n, err
}

// Sink takes messages. It is a Sender or a Publisher, is safe for concurrent use, connects when first needed and
// again after a break, and gives up on a call when the other side makes no progress for the outlet's timeout.
type Sink interface {
	Close() error
}

// Sender is a sink whose receiver tells repeats apart by the message's ID.
type Sender interface {
	Sink
	// Send tries once. The receipt is a few words on the reply, such as "200 OK".
	Send(ctx context.Context, m *Message) (receipt string, err error)
}

// Publisher is a sink of files, which appear whole and once even if a consumer takes each the instant it appears.
// The caller records the token durably between Prepare and Commit, and after a crash commits the recorded token.
type Publisher interface {
	Sink
	// Prepare writes the content durably where no consumer sees it. Epoch numbers the caller's attempts from 1, and
	// two of them never share a token. An empty token is an error, and nothing is committed.
	Prepare(ctx context.Context, m *Message, epoch int) (token string, err error)
	// Commit makes the prepared content appear, durably and without overwriting. Of any number of calls with one
	// token, at most one does so, and the others succeed too. The receipt is the name. Content that someone else may
	// have removed is in doubt, or a refusal if it plainly never appeared.
	Commit(ctx context.Context, m *Message, token string) (receipt string, err error)
	// Sweep removes what any epoch up to this one prepared for a message that is now recorded as sent or refused.
	Sweep(ctx context.Context, m *Message, epoch int)
}

// Failure is an error with advice for the caller. Any other error is worth trying again.
type Failure struct {
	Err error
	// Refused means that the receiver plainly did not take this message, and will not if asked again.
	Refused bool
	// Denied, together with Refused, says that the cause may be the account or the address, and not this message, as
	// with HTTP 401, 403 and 404. A receiver that denies every message counts as down. Denied without Refused says that
	// the account is locked out for RetryAfter, so the receiver counts as down at once.
	Denied bool
	// InDoubt means that the receiver may or may not have the message, that asking again cannot tell, and that sending
	// it again could double it. A person must decide.
	InDoubt bool
	// RetryAfter is the pause that the receiver asked for.
	RetryAfter time.Duration
}

func (f *Failure) Error() string {
	if f.Err == nil {
		return "the connector failed, and gave no cause"
	}
	return f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }
