package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

// reasonHeader says why a message is in the queue for refused ones.
const reasonHeader = "tranche-reason"

// maxReason keeps the headers within a frame.
const maxReason = 2000

// Queue is a connector.Queue. It asks for each message, so that between polls it keeps none from other workers.
type Queue struct {
	*broker
	name, refused string
}

// NewQueue checks the settings, without using the network.
func NewQueue(s *Settings, source *flow.Source) (*Queue, error) {
	q := &Queue{name: s.Queue, refused: cmp.Or(source.Refused, s.Queue+".refused")}
	switch {
	case q.name == "" || s.Exchange != "" || s.RoutingKey.Given() || s.Headers != nil:
		return nil, errors.New("amqp as a source needs queue, and takes no exchange, routing_key or headers")
	case source.Archive != "":
		return nil, errors.New("archive is for sources of files; a queue's messages are removed once they are stored")
	case q.refused == q.name || len(q.refused) > maxName:
		return nil, fmt.Errorf("refused must name another queue, in at most %d bytes", maxName)
	}
	b, err := newBroker(s, source.Timeout)
	if err != nil {
		return nil, err
	}
	q.broker = b
	return q, nil
}

// Next implements connector.Queue.
func (q *Queue) Next(ctx context.Context) (delivery *connector.Delivery, err error) {
	err = q.do(ctx, func(s *session) error {
		s.taking.Lock()
		defer s.taking.Unlock()
		if s.taker == nil || s.taker.IsClosed() {
			s.taker, err = s.conn.Channel()
			if err != nil {
				return err
			}
		}
		message, found, err := s.taker.Get(q.name, false)
		if found {
			delivery = deliveryOf(&held{q, s, s.taker, message})
		}
		return err
	})
	return delivery, err
}

func deliveryOf(h *held) *connector.Delivery {
	m := &h.message
	headers := make(map[string]string, len(m.Headers))
	for name, value := range m.Headers {
		switch value := value.(type) {
		case nil:
			headers[name] = ""
		case []byte:
			headers[name] = string(value)
		default:
			headers[name] = fmt.Sprint(value)
		}
	}
	return &connector.Delivery{ID: m.MessageId, CorrelationID: m.CorrelationId, Headers: headers, Body: m.Body, Settler: h}
}

// held is the connector.Settler of a message that has been taken.
type held struct {
	queue   *Queue
	session *session
	channel *amqp.Channel
	message amqp.Delivery
}

func (h *held) Acknowledge(ctx context.Context) error {
	return h.queue.on(ctx, h.session, func() error { return h.message.Ack(false) })
}

func (h *held) Release(ctx context.Context) error {
	return h.queue.on(context.WithoutCancel(ctx), h.session, func() error { return h.message.Reject(true) })
}

// Refuse copies the message, since a plain rejection would destroy it unless the queue has a dead-letter exchange.
func (h *held) Refuse(ctx context.Context, reason string) error {
	m := &h.message
	copied := amqp.Publishing{MessageId: m.MessageId, CorrelationId: m.CorrelationId, ReplyTo: m.ReplyTo, Type: m.Type, AppId: m.AppId,
		Timestamp: m.Timestamp, ContentType: m.ContentType, ContentEncoding: m.ContentEncoding, Body: m.Body, Headers: amqp.Table{}}
	maps.Copy(copied.Headers, m.Headers)
	delete(copied.Headers, "CC") // RabbitMQ would route the copy to these too
	copied.Headers[reasonHeader] = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	if h.channel.IsClosed() {
		return fmt.Errorf("amqp://%s: %w", h.queue.address, connector.ErrReturned)
	}
	return h.queue.on(ctx, h.session, func() error {
		publish := func() error { return h.session.publish(ctx, "", h.queue.refused, copied) }
		err := publish()
		if connector.IsRefused(err) {
			err = h.session.withChannel(func(c *channel) error {
				_, err := c.QueueDeclare(h.queue.refused, true, false, false, false, nil)
				return err
			})
			if err == nil {
				err = publish()
			}
		}
		if err != nil {
			return fmt.Errorf("moving a refused message to %s: %w", h.queue.refused, err)
		}
		return m.Ack(false)
	})
}
