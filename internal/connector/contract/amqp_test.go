//go:build unix

package contract

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/servers"
)

func template(t *testing.T, text string) flow.Template {
	parsed, err := flow.ParseTemplate(text)
	require.NoError(t, err)
	return parsed
}

func next(t *testing.T, queue connector.Queue) (d *connector.Delivery) {
	t.Helper()
	for deadline := time.Now().Add(generous); d == nil && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		var err error
		d, err = queue.Next(t.Context())
		require.NoError(t, err)
	}
	require.NotNil(t, d)
	return d
}

func testAMQP(t *testing.T) {
	server := servers.StartRabbitMQ(t)
	open := func(t *testing.T) receiver {
		queue := rand.Text()
		server.Queue(t, queue)
		return receiver{endpoint: endpoint{AMQP: &amqpSettings{URL: server.URL, Queue: queue}}, take: func() (taken []arrival) {
			for _, m := range server.Drain(t, queue) {
				require.Equal(t, amqp.Persistent, m.DeliveryMode)
				taken = append(taken, arrived(m.MessageId, m.Body))
			}
			return taken
		}}
	}
	checkSink(t, open)

	t.Run("routing", func(t *testing.T) {
		queue := open(t).AMQP.Queue
		require.NoError(t, server.Channel(t).QueueBind(queue, "test.*", "amq.topic", false, nil))
		to := endpoint{AMQP: &amqpSettings{URL: server.URL, Exchange: "amq.topic"}}
		m := message("m", nil)
		m.Variables.Key = "a.b"
		mustDeliver(t, sinkOf(t, to, generous), m)
		to.AMQP.RoutingKey, to.AMQP.Headers = template(t, "test.{key}"), map[string]flow.Template{"key": template(t, "{key}")}
		mustDeliver(t, sinkOf(t, to, generous), m)
		got := server.Drain(t, queue)
		require.Equal(t, []string{"test.m", "test.a%2Eb"}, []string{got[0].RoutingKey, got[1].RoutingKey})
		require.Equal(t, amqp.Table{"key": "a.b"}, got[1].Headers)

		m.Variables.Key = strings.Repeat("k", 300)
		requireRefused(t, to, m, "longer than")
		to.AMQP.RoutingKey = template(t, "elsewhere")
		requireDenied(t, to, m, "no queue bound")
		to.AMQP.Exchange = "absent"
		requireDenied(t, to, m, "no exchange")
		requireDenied(t, endpoint{AMQP: &amqpSettings{URL: server.URL, Queue: "absent"}}, m, "no queue")
	})
	t.Run("a message that is too large fails alone", func(t *testing.T) {
		r := open(t)
		sink := sinkOf(t, r.endpoint, generous)
		_, err := deliver(t.Context(), sink, message("large", make([]byte, servers.RabbitMaxMessage+1)), 1)
		require.True(t, connector.IsRefused(err), err)
		mustDeliver(t, sink, message("small", nil))
		require.Equal(t, []arrival{arrived("small", nil)}, r.take())
	})
	t.Run("a message over the limit is never held", func(t *testing.T) {
		m := message("huge", nil)
		block := make([]byte, 1<<20)
		m.Body.Stream = func(w io.Writer) error {
			for range 128 {
				_, _ = w.Write(block)
			}
			_, err := w.Write(block[:1])
			return err
		}
		requireRefused(t, open(t).endpoint, m, "limited to 128 MiB")
	})
	t.Run("amqps, with certificates on both sides", func(t *testing.T) {
		r := open(t)
		r.AMQP.URL = server.SecureURL
		for _, files := range []*wire.TLS{nil, {CAFile: server.TLS.CAFile}, servers.Certificate(t)} {
			r.AMQP.TLS = files
			_, err := deliver(t.Context(), sinkOf(t, r.endpoint, generous), message("m", nil), 1)
			requireRetryable(t, err)
		}
		r.AMQP.TLS = server.TLS
		m := streamed("m", nil)
		mustDeliver(t, sinkOf(t, r.endpoint, generous), m)
		taken := next(t, sourceOf(t, r.endpoint, flow.Source{}).(connector.Queue))
		require.Equal(t, r.expect(m), arrived(taken.ID, taken.Body))
		require.NoError(t, taken.Acknowledge(t.Context()))
		require.Empty(t, r.take())
	})
	t.Run("a full queue and a wrong password", func(t *testing.T) {
		_, err := server.Channel(t).QueueDeclare("full", true, false, false, false, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
		require.NoError(t, err)
		for url, cause := range map[string]string{server.URL: "may be full", strings.Replace(server.URL, "rabbit-", "wrong-", 1): "password"} {
			_, err = deliver(t.Context(), sinkOf(t, endpoint{AMQP: &amqpSettings{URL: url, Queue: "full"}}, generous), message("m", nil), 1)
			requireRetryable(t, err)
			require.ErrorContains(t, err, cause)
		}
	})
	t.Run("a source acknowledges only when told", func(t *testing.T) {
		r := open(t)
		queue := sourceOf(t, r.endpoint, flow.Source{}).(connector.Queue)
		none, err := queue.Next(t.Context())
		require.NoError(t, err)
		require.Nil(t, none)
		channel := server.Channel(t)
		for _, id := range []string{"good", "bad", "later"} {
			require.NoError(t, channel.Publish("", r.AMQP.Queue, true, false, amqp.Publishing{MessageId: id, Body: []byte(id), Headers: amqp.Table{"n": int32(7), "b": []byte("x")}}))
		}
		good := next(t, queue)
		bad := next(t, queue)
		later := next(t, queue)
		require.Equal(t, map[string]string{"n": "7", "b": "x"}, good.Headers)
		require.NoError(t, good.Acknowledge(t.Context()))
		require.NoError(t, bad.Refuse(t.Context(), "not well-formed"))
		require.NoError(t, later.Release(t.Context()))
		require.Equal(t, "later", next(t, queue).ID)
		require.NoError(t, queue.Close())

		require.Equal(t, "later", next(t, sourceOf(t, r.endpoint, flow.Source{}).(connector.Queue)).ID)
		require.Empty(t, r.take())
		refused := server.Drain(t, r.AMQP.Queue+".refused")
		require.Len(t, refused, 1)
		require.Equal(t, "bad", string(refused[0].Body))
		require.Equal(t, "not well-formed", refused[0].Headers["tranche-reason"])
	})
	t.Run("a source waits for its queue", func(t *testing.T) {
		queue := sourceOf(t, endpoint{AMQP: &amqpSettings{URL: server.URL, Queue: "late"}}, flow.Source{}).(connector.Queue)
		_, err := queue.Next(t.Context())
		require.ErrorContains(t, err, "no queue 'late'")
		server.Queue(t, "late")
		_, err = queue.Next(t.Context())
		require.NoError(t, err)
	})

	from := open(t)
	mustDeliver(t, sinkOf(t, from.endpoint, generous), message("held", []byte("x")))
	queue := sourceOf(t, from.endpoint, flow.Source{}).(connector.Queue)
	held := next(t, queue)
	checkOutage(t, server, open(t), func() {
		_, err := queue.Next(t.Context())
		requireRetryable(t, err)
	}, func() {
		again := next(t, queue)
		require.Equal(t, "held", again.ID)
		require.Error(t, held.Acknowledge(t.Context()))
		require.NoError(t, again.Acknowledge(t.Context()))
	})
}

// requireDenied expects a refusal that any other message would get too.
func requireDenied(t *testing.T, c endpoint, m *connector.Message, cause string) {
	t.Helper()
	_, err := deliver(t.Context(), sinkOf(t, c, generous), m, 1)
	require.ErrorContains(t, err, cause)
	require.NotContains(t, err.Error(), "-secret")
	var failure *connector.Failure
	require.ErrorAs(t, err, &failure)
	require.True(t, failure.Refused && failure.Denied, err)
}
