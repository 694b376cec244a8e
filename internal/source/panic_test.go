//go:build unix

package source

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
)

// trippingInbox has one file, and panics in one of its methods.
type trippingInbox struct {
	connector.Inbox
	tripsIn string
}

func (in trippingInbox) trip(method string) {
	if in.tripsIn == method {
		panic("tripped")
	}
}

func (in trippingInbox) List(context.Context) ([]connector.File, error) {
	in.trip("List")
	return []connector.File{{Name: "a.xml"}}, nil
}

func (trippingInbox) PassedOver() []connector.File { return nil }

func (in trippingInbox) Open(context.Context, connector.File) (io.ReadCloser, error) {
	in.trip("Open")
	return io.NopCloser(strings.NewReader("<a><t>1</t></a>")), nil
}

func (in trippingInbox) Archive(context.Context, connector.File) error {
	in.trip("Archive")
	return nil
}

func TestAPanicInAnInboxIsLikeItsError(t *testing.T) {
	poller, _, _ := pollerOf(t, nil)
	poll := func(tripsIn string) error {
		poller.source = &inbox{Inbox: trippingInbox{tripsIn: tripsIn}}
		_, err := poller.poll(t.Context(), false, func(Taken) {})
		return err
	}
	require.EqualError(t, poll("List"), "the program panicked: tripped")
	require.EqualError(t, poll("Open"), "a.xml: the program panicked: tripped")
	require.NoError(t, poll("Archive"))
	require.Len(t, poller.source.(*inbox).stuck, 1)
}

// trippingQueue hands out a message whose Settler is missing.
type trippingQueue struct{ *oneMessage }

func (q trippingQueue) Next(ctx context.Context) (*connector.Delivery, error) {
	message, err := q.oneMessage.Next(ctx)
	if message != nil {
		message.Settler = nil
	}
	return message, err
}

func TestAPanicInASettlerFailsThePoll(t *testing.T) {
	for _, body := range []string{"<a><t>1</t></a>", "<a><t>1</a>"} {
		poller, _, _ := pollerOf(t, trippingQueue{&oneMessage{body: body, taking: func() {}}})
		_, err := poller.poll(t.Context(), true, func(Taken) {})
		require.ErrorContains(t, err, "the program panicked")
	}
}
