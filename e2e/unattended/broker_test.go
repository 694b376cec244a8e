//go:build unix

package unattended

import (
	"os"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func TestBroker(t *testing.T) {
	t.Parallel()
	broker := servers.StartRabbitMQ(t)

	t.Run("a message is acknowledged only once stored", func(t *testing.T) {
		w := world.New(t).With("BROKER", broker.URL)
		books := w.Target("BOOKS")
		flow := writeFlow(w, "test", "source: {amqp: {url: '${BROKER}', queue: in}}\n"+toBooks)
		broker.Queue(t, "in")
		w.Starter(0, "run", flow)
		channel := broker.Channel(t)
		require.NoError(t, channel.Confirm(false))
		for _, m := range [][2]string{{"a", batch("1")}, {"cut", "<all>"}, {"b", batch("2")}, {"copy", batch("2")}} {
			confirmed, err := channel.PublishWithDeferredConfirm("", "in", true, false, amqp.Publishing{MessageId: m[0], Body: []byte(m[1])})
			require.NoError(t, err)
			require.True(t, confirmed.Wait())
		}

		inTheWay := w.Write("data/store/payloads", "")
		assert.Empty(t, w.Starter(1, "run", flow).Stdout())
		w.Await("all messages are back", func() bool {
			queue, err := channel.QueueDeclarePassive("in", true, false, false, false, nil)
			return err == nil && queue.Messages == 4
		})

		require.NoError(t, os.Remove(w.Path(inTheWay)))
		assert.Len(t, w.Starter(1, "run", flow, "--json").Acks(), 4)
		assert.ElementsMatch(t, []string{"1", "2"}, keys(books))
		assert.Empty(t, broker.Drain(t, "in"))
		refused := broker.Drain(t, "in.refused")
		require.Len(t, refused, 1)
		assert.Equal(t, "<all>", string(refused[0].Body))
		assert.Contains(t, refused[0].Headers["tranche-reason"], "line 1")
	})

	t.Run("a subscriber filters events by routing key", func(t *testing.T) {
		w := world.New(t).With("BROKER", broker.URL)
		channel := broker.Channel(t)
		w.Target("BOOKS")
		for queue, filter := range map[string]string{"all": "#", "wholes": "test.notify.transaction.#", "mine": "*.notify.*.*.B"} {
			broker.Queue(t, queue)
			require.NoError(t, channel.QueueBind(queue, filter, "amq.topic", false, nil))
		}
		w.Starter(0, "run", w.Write("test.yaml", "name: test\nread: {transaction: /all/one, key: id, parts: {line: line, size: 1}}\n"+
			"map: {id: id, lines: {each: line, fields: {text: .}}}\nnotify: {amqp: {url: '${BROKER}', exchange: amq.topic}}\n"+toBooks),
			w.Write("a.xml", "<all><one><id>A</id><line>1</line><line>2</line></one><one><id>B</id><line>3</line><line>4</line></one></all>"))

		topics := func(queue string) (topics []string) {
			for _, m := range broker.Drain(t, queue) {
				topics = append(topics, m.RoutingKey)
			}
			return topics
		}
		assert.Len(t, topics("all"), 6)
		assert.ElementsMatch(t, []string{"test.notify.transaction.-.A", "test.notify.transaction.-.B"}, topics("wholes"))
		assert.ElementsMatch(t, []string{"test.notify.part.-.B", "test.notify.part.-.B", "test.notify.transaction.-.B"}, topics("mine"))
	})
}
