// Package amqp is the connector for AMQP 0-9-1 brokers. A message counts as sent once the broker has routed it and
// confirmed it, and one that was taken stays the broker's until the caller says otherwise.
package amqp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/wire"
)

// maxName is the protocol's limit on names, routing keys and ids.
const maxName = 255

// broker is what a Sender and a Queue share: one connection, which is made again after a break.
type broker struct {
	url, address string
	tls          *tls.Config
	timeout      time.Duration
	sessions     wire.Shared[*session]
}

func newBroker(s *Settings, timeout time.Duration) (*broker, error) {
	uri, err := amqp.ParseURI(s.URL)
	if err != nil {
		// The library's error quotes the URL, with its password.
		return nil, errors.New("amqp.url must be amqp://user:password@host:port/vhost or amqps://..., with special characters percent-encoded")
	}
	if s.TLS != nil && uri.Scheme != "amqps" {
		return nil, errors.New("amqp.tls needs a url that begins with amqps://")
	}
	if max(len(s.Queue), len(s.Exchange)) > maxName {
		return nil, fmt.Errorf("amqp.queue and exchange can have at most %d bytes", maxName)
	}
	b := &broker{url: s.URL, address: net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)), timeout: timeout}
	b.sessions.Connect = b.connect
	b.tls, err = s.TLS.Config()
	if err != nil {
		return nil, err
	}
	return b, nil
}

// session is one connection to the broker.
type session struct {
	line    *wire.Line
	conn    *amqp.Connection
	timeout time.Duration

	mutex   sync.Mutex
	idle    []*channel
	blocked string // why the broker takes no messages, if it has said so

	taking sync.Mutex
	taker  *amqp.Channel // holds the messages that a Queue has taken
}

func (b *broker) connect() (*session, error) {
	line, err := wire.DialLine(context.Background(), b.address, b.timeout)
	if err != nil {
		return nil, err
	}
	s := &session{line: line, timeout: b.timeout}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("Tranche")
	err = line.During(context.Background(), func() (err error) {
		s.conn, err = amqp.DialConfig(b.url, amqp.Config{
			TLSClientConfig: b.tls.Clone(), Properties: properties, Locale: "en_US",
			Dial: func(_, _ string) (net.Conn, error) { return line, nil },
		})
		return err
	})
	if err != nil {
		// The library reports a connection that breaks during the login as a wrong password or vhost, so these are
		// not taken for refusals.
		_ = line.Close()
		return nil, err
	}
	go s.noteBlocking(s.conn.NotifyBlocked(make(chan amqp.Blocking, 1)))
	return s, nil
}

func (s *session) noteBlocking(notices <-chan amqp.Blocking) {
	for notice := range notices {
		s.mutex.Lock()
		s.blocked = notice.Reason
		s.mutex.Unlock()
	}
}

func (s *session) Closed() bool { return s.line.Closed() || s.conn.IsClosed() }

func (s *session) Close() error {
	defer func() { _ = s.line.Close() }()
	return s.conn.CloseDeadline(time.Now().Add(time.Second))
}

// channel serves one message at a time, so that a return or an error of the channel is that message's alone.
type channel struct {
	*amqp.Channel
	returns chan amqp.Return
	errors  chan *amqp.Error
}

func (s *session) takeChannel() (*channel, error) {
	s.mutex.Lock()
	last := len(s.idle) - 1
	if last >= 0 {
		c := s.idle[last]
		s.idle = s.idle[:last]
		s.mutex.Unlock()
		return c, nil
	}
	s.mutex.Unlock()
	opened, err := s.conn.Channel()
	if err != nil {
		return nil, err
	}
	c := &channel{
		Channel: opened,
		returns: opened.NotifyReturn(make(chan amqp.Return, 1)),
		errors:  opened.NotifyClose(make(chan *amqp.Error, 1)),
	}
	if err := opened.Confirm(false); err != nil {
		return nil, err
	}
	return c, nil
}

// withChannel lends a channel. One on which anything went wrong is not used again.
func (s *session) withChannel(use func(*channel) error) error {
	c, err := s.takeChannel()
	if err != nil {
		return err
	}
	if err := use(c); err != nil {
		go func() { _ = c.Close() }()
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, c)
	return nil
}

// publish returns once the broker has routed the message and confirmed it.
func (s *session) publish(ctx context.Context, exchange, key string, message amqp.Publishing) error {
	message.DeliveryMode = amqp.Persistent
	return s.withChannel(func(c *channel) error {
		confirmation, err := c.PublishWithDeferredConfirm(exchange, key, true, false, message)
		if err != nil {
			return err
		}
		select {
		case <-confirmation.Done():
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.timeout):
			return wire.Stalled(s.timeout)
		}
		if !confirmation.Acked() {
			return c.whyUnconfirmed()
		}
		select {
		case _, returned := <-c.returns: // a return comes before its confirmation
			if returned && exchange == "" {
				return connector.Deny("there is no queue %q; create it and replay", key)
			}
			if returned {
				return connector.Deny("exchange %q has no queue bound for the routing key %q; bind one and replay", exchange, key)
			}
		default:
		}
		return nil
	})
}

func (c *channel) whyUnconfirmed() error {
	if !c.IsClosed() {
		return errors.New("the broker did not take the message; the queue may be full")
	}
	reason := <-c.errors
	switch {
	case reason == nil:
		return amqp.ErrClosed
	case reason.Server && (reason.Code == amqp.NotFound || reason.Code == amqp.AccessRefused):
		return connector.Deny("%s", reason.Reason)
	case reason.Server && reason.Code == amqp.PreconditionFailed:
		return connector.Refuse("%s", reason.Reason)
	}
	return reason
}

// do runs a call on the current session, and connects first if there is none.
func (b *broker) do(ctx context.Context, call func(*session) error) error {
	s, err := b.sessions.Get(ctx)
	if err != nil {
		return fmt.Errorf("amqp://%s: %w", b.address, err)
	}
	return b.on(ctx, s, func() error { return call(s) })
}

// on runs a call on a given session, and adds the broker's address to its error.
func (b *broker) on(ctx context.Context, s *session, call func() error) error {
	err := s.line.During(ctx, call)
	if err == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.blocked != "" {
		err = fmt.Errorf("%w; the broker takes no messages while it is %s", err, s.blocked)
	}
	return fmt.Errorf("amqp://%s: %w", b.address, err)
}

// Close ends the connection. Messages that are still held go back to their queue.
func (b *broker) Close() error { return b.sessions.Close() }
