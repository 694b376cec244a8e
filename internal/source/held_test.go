//go:build unix

package source

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store/folder"
)

// oneMessage is a queue with a single message, which notes how that is settled.
type oneMessage struct {
	body string
	// taking runs as the message is handed out.
	taking func()
	// refusalFails is how often the queue for refused messages cannot be written.
	refusalFails int
	taken        atomic.Bool
	calls        []string
}

func (q *oneMessage) Next(context.Context) (*connector.Delivery, error) {
	if q.taken.Swap(true) {
		return nil, nil
	}
	q.taking()
	return &connector.Delivery{Body: []byte(q.body), Settler: q}, nil
}

func (q *oneMessage) Acknowledge(context.Context) error {
	q.calls = append(q.calls, "acknowledge")
	return nil
}

func (q *oneMessage) Release(context.Context) error {
	q.calls = append(q.calls, "release")
	return nil
}

func (q *oneMessage) Refuse(context.Context, string) error {
	q.calls = append(q.calls, "refuse")
	if len(q.calls) <= q.refusalFails {
		return errors.New("in.refused is full")
	}
	return nil
}

func (*oneMessage) Close() error { return nil }

// pollerOf returns a poller on a queue, with its store and its folder for alerts.
func pollerOf(t *testing.T, q connector.Queue) (*Poller, *brittleStore, string) {
	files, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	s := &brittleStore{Store: files}
	e := engine.New(engine.Options{Store: s, Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler)})
	alerts := t.TempDir()
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf(`name: feed
source: {amqp: {url: "amqp://127.0.0.1", queue: in}, timeout: 1ms}
read: {transaction: /a/t}
targets: {out: {dir: %q}}
alert: {dir: %q}`, t.TempDir(), alerts)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToServe)
	require.NoError(t, err)
	poller, err := New(Options{Engine: e, Flow: f, Runner: splitter{e}})
	require.NoError(t, err)
	poller.source = &queue{Queue: q}
	require.NoError(t, poller.incidents.Load(t.Context()))
	return poller, s, alerts
}

func TestAMessageThatCannotBeMovedToTheRefusedQueueIsHeldUntilItCan(t *testing.T) {
	q := &oneMessage{body: "<a><t>1</a>", taking: func() {}, refusalFails: 2}
	poller, _, _ := pollerOf(t, q)
	documents, err := poller.poll(t.Context(), false, func(Taken) {})
	require.NoError(t, err)
	require.Equal(t, 1, documents)
	require.Equal(t, []string{"refuse", "refuse", "refuse"}, q.calls)
}

func TestAMessageThatIsHeldWhileTheStoreIsDownAlertsOnce(t *testing.T) {
	q := &oneMessage{body: "<a><t>1</t></a>"}
	poller, s, alerts := pollerOf(t, q)
	q.taking = func() { s.down.Store(true) }
	polled := make(chan error, 1)
	go func() {
		_, err := poller.poll(t.Context(), false, func(Taken) {})
		polled <- err
	}()
	told := func() []string {
		names, _ := filepath.Glob(filepath.Join(alerts, "*.txt"))
		return names
	}
	require.Eventually(t, func() bool { return len(told()) > 0 }, 10*time.Second, 10*time.Millisecond)
	failures := s.failures.Load()
	require.Eventually(t, func() bool { return s.failures.Load() > failures+2 }, 10*time.Second, 10*time.Millisecond)
	text, err := os.ReadFile(told()[0])
	require.NoError(t, err)
	require.Contains(t, string(text), "a message cannot be taken")
	require.Contains(t, string(text), "the store is down")

	s.down.Store(false)
	require.NoError(t, <-polled)
	require.Equal(t, []string{"acknowledge"}, q.calls)
	poller.noteHealth(t.Context(), nil)
	poller.incidents.Deliver(t.Context())
	require.Len(t, told(), 1)
	require.Empty(t, poller.incidents.known)
}
