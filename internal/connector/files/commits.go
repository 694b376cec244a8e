package files

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/singleflight"

	"example.com/tranche/internal/connector"
)

// withSentinel is an error that also matches a sentinel, without having the sentinel's text.
type withSentinel struct {
	error
	sentinel error
}

func (m withSentinel) Unwrap() []error { return []error{m.error, m.sentinel} }

// Unpublished marks an error as connector.ErrUnpublished.
func Unpublished(err error) error { return withSentinel{err, connector.ErrUnpublished} }

// RenameRefused marks an error as ErrRenameRefused.
func RenameRefused(err error) error { return withSentinel{err, ErrRenameRefused} }

// Doubt returns the failure of a file of which only its receiver can say whether it arrived.
func Doubt(name, why string) error {
	return &connector.Failure{Err: fmt.Errorf("%s: %s", name, why), InDoubt: true}
}

// verdict is a refusal that rests on a look at the files, so it proves that the message has not appeared.
type verdict string

func (v verdict) Error() string { return string(v) }

// Verdict returns the refusal of a file that was looked for, and has plainly not appeared.
func Verdict(name, why string) error { return connector.Refuse("%s: %w", name, verdict(why)) }

// NamesTaken is the refusal of a message that has no name left.
func NamesTaken(m *connector.Message) error {
	return Verdict(strings.Join(m.Names, " and "), "already there with other content; move it away and replay, or put {document} and {number} in the name")
}

// Commits joins calls with one token that overlap, as a server may not finish one before it starts the other.
type Commits struct{ group singleflight.Group }

// Do runs commit, or waits for the one that is running. First says that this caller prepared the token and has not
// tried it yet. A refusal stays one only if the file has plainly not appeared: a caller that is turned away, say for a
// changed password, does not know whether an earlier call has published.
func (c *Commits) Do(m *connector.Message, token string, commit func(first bool) (string, error)) (string, error) {
	first := m.Untried == token
	m.Untried = ""
	name, err, _ := c.group.Do(token, func() (any, error) { return commit(first) })
	_, looked := errors.AsType[verdict](err)
	if connector.IsRefused(err) && !looked && !errors.Is(err, connector.ErrUnpublished) {
		err = errors.New(err.Error()) // the same text, but no longer a refusal
	}
	return name.(string), err
}
