package amqp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/semaphore"

	"example.com/tranche/internal/connector"
)

// maxMessage is the largest body that is sent. The library needs a body in memory, whole.
const maxMessage = 128 << 20

// memory bounds the streamed bodies that all senders hold together.
var memory = semaphore.NewWeighted(maxMessage)

// Sender is a connector.Sender of persistent messages.
type Sender struct {
	*broker
	settings *Settings
}

// NewSender checks the settings, without using the network.
func NewSender(s *Settings, timeout time.Duration) (*Sender, error) {
	if (s.Queue == "") == (s.Exchange == "") {
		return nil, errors.New("amqp needs either queue or exchange")
	}
	if s.Queue != "" && s.RoutingKey.Given() {
		return nil, errors.New("amqp.routing_key goes with exchange, not with queue")
	}
	for name := range s.Headers {
		if len(name) > maxName {
			return nil, fmt.Errorf("a name in amqp.headers can have at most %d bytes", maxName)
		}
	}
	b, err := newBroker(s, timeout)
	if err != nil {
		return nil, err
	}
	return &Sender{broker: b, settings: s}, nil
}

// Send implements connector.Sender.
func (s *Sender) Send(ctx context.Context, m *connector.Message) (string, error) {
	key := s.routingKey(m)
	if max(len(key), len(m.ID)) > maxName {
		return "", connector.Refuse("the routing key or message id is longer than the %d bytes that AMQP allows", maxName)
	}
	size, err := m.Body.Size()
	if err != nil {
		return "", err
	}
	if size > maxMessage {
		return "", connector.Refuse("the message has %d bytes, and AMQP messages are limited to %d MiB; set max, or use per: part", size, maxMessage>>20)
	}
	message := amqp.Publishing{MessageId: m.ID, ContentType: m.ContentType, AppId: "tranche", Body: m.Body.Bytes, Headers: amqp.Table{}}
	for name, template := range s.settings.Headers {
		message.Headers[name] = template.Expand(&m.Variables, func(_, value string) string { return value })
	}
	if m.Body.Stream != nil {
		if err := memory.Acquire(ctx, size); err != nil {
			return "", err
		}
		defer memory.Release(size)
		whole := bytes.NewBuffer(make([]byte, 0, size))
		if err := m.Body.Stream(whole); err != nil {
			return "", err
		}
		message.Body = whole.Bytes()
	}
	if err := s.do(ctx, func(session *session) error { return session.publish(ctx, s.settings.Exchange, key, message) }); err != nil {
		return "", err
	}
	return "confirmed", nil
}

// routingKey keeps each value one word, so that subscribers' patterns stay true.
func (s *Sender) routingKey(m *connector.Message) string {
	switch {
	case s.settings.Queue != "":
		return s.settings.Queue
	case !s.settings.RoutingKey.Given():
		return m.Topic
	}
	return s.settings.RoutingKey.Expand(&m.Variables, func(_, value string) string {
		return connector.Escape(value, func(r rune) bool { return unicode.IsPrint(r) && !strings.ContainsRune(".*#", r) })
	})
}
