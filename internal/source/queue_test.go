//go:build unix

package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit/servers"
)

// deliveryLimit is far below RabbitMQ's default of 20, so that the broker soon drops a message that is put back.
const deliveryLimit = 1

// brittleStore cannot be written while it is down.
type brittleStore struct {
	store.Store
	down     atomic.Bool
	failures atomic.Int32
}

func (s *brittleStore) Create(ctx context.Context, name string) (store.Writer, error) {
	if s.down.Load() {
		s.failures.Add(1)
		return nil, errors.New("the store is down")
	}
	return s.Store.Create(ctx, name)
}

func (s *brittleStore) Replace(ctx context.Context, name string, data []byte) error {
	if s.down.Load() {
		return errors.New("the store is down")
	}
	return s.Store.Replace(ctx, name, data)
}

// splitter reads documents through, and leaves them open.
type splitter struct{ *engine.Engine }

func (s splitter) Launch(ctx context.Context, d *document.Document, _ bool) error {
	return s.Split.Split(ctx, d, func(_, _ int64) {})
}

func (splitter) Wait(context.Context, *document.Document) (*ack.Acknowledgement, error) {
	return nil, errors.New("no document ends here")
}

// quorumSource is a flow that reads a quorum queue of its own.
type quorumSource struct {
	*Poller
	t       *testing.T
	store   *brittleStore
	channel *amqp.Channel
	queue   string
}

func newQuorumSource(t *testing.T, broker *servers.RabbitMQ) *quorumSource {
	s := &quorumSource{t: t, channel: broker.Channel(t), queue: rand.Text()}
	_, err := s.channel.QueueDeclare(s.queue, true, false, false, false, amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": deliveryLimit})
	require.NoError(t, err)
	require.NoError(t, s.channel.Confirm(false))
	files, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	s.store = &brittleStore{Store: files}
	e := engine.New(engine.Options{Store: s.store, Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler)})
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf("name: feed\nsource: {amqp: {url: %q, queue: %q}}\nread: {transaction: /a/t}\ntargets: {out: {dir: %q}}\n", broker.URL, s.queue, t.TempDir())
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToServe)
	require.NoError(t, err)
	s.Poller, err = New(Options{Engine: e, Flow: f, Runner: splitter{e}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	require.NoError(t, s.incidents.Load(t.Context()))
	return s
}

func (s *quorumSource) publish(count int) {
	for range count {
		confirmed, err := s.channel.PublishWithDeferredConfirm("", s.queue, true, false, amqp.Publishing{Body: []byte("<a><t>" + rand.Text() + "</t></a>")})
		require.NoError(s.t, err)
		require.True(s.t, confirmed.Wait())
	}
}

// waiting counts the messages that nobody holds.
func (s *quorumSource) waiting() int {
	queue, err := s.channel.QueueDeclarePassive(s.queue, true, false, false, false, nil)
	require.NoError(s.t, err)
	return queue.Messages
}

func (s *quorumSource) documents() int {
	ids, err := s.Engine.OpenIDsOf(s.t.Context(), "feed")
	require.NoError(s.t, err)
	return len(ids)
}

// watch polls as a worker does, until the test ends.
func (s *quorumSource) watch() {
	stopped := make(chan struct{})
	s.t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		for s.t.Context().Err() == nil {
			_, _ = s.poll(s.t.Context(), false, func(Taken) {})
			time.Sleep(10 * time.Millisecond)
		}
	}()
}

func (s *quorumSource) await(what string, done func() bool) {
	s.t.Helper()
	require.Eventually(s.t, done, 30*time.Second, 10*time.Millisecond, what)
}

func TestAQuorumQueueLosesNothing(t *testing.T) {
	broker := servers.StartRabbitMQ(t)

	t.Run("the store fails under a worker", func(t *testing.T) {
		s := newQuorumSource(t, broker)
		require.NoError(t, s.Once(t.Context(), func(Taken) {}))
		s.store.down.Store(true)
		s.publish(10)
		s.watch()
		s.await("many tries", func() bool { return s.store.failures.Load() > 20 })
		require.GreaterOrEqual(t, s.waiting(), 10-maxAtOnce)
		s.store.down.Store(false)
		s.await("all are stored", func() bool { return s.documents() == 10 })
		require.Zero(t, s.waiting())
	})
	t.Run("single polls while the store is down", func(t *testing.T) {
		s := newQuorumSource(t, broker)
		s.publish(1)
		s.store.down.Store(true)
		for range 5 * deliveryLimit {
			require.ErrorContains(t, s.Once(t.Context(), func(Taken) {}), "the store is down")
		}
		s.store.down.Store(false)
		require.NoError(t, s.Once(t.Context(), func(Taken) {}))
		require.Equal(t, 1, s.documents())
	})
	t.Run("no message is taken before there is room", func(t *testing.T) {
		s := newQuorumSource(t, broker)
		const published = 2 * maxOpen
		s.publish(published)
		s.watch()
		s.await("the flow is full, and holds no message", func() bool {
			documents := s.documents()
			return documents >= maxOpen && documents+s.waiting() == published
		})
		require.Positive(t, s.waiting())
	})
}
