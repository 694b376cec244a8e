//go:build unix

package contract

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/servers"
)

// receiver is a new, empty destination.
type receiver struct {
	endpoint
	// dir is where a folder is on this machine.
	dir string
	// take removes what has arrived, as a consumer would. It is by file name, or by id where there are no files.
	take func() []arrival
	// put and litter are for places of files. Litter is whatever there is besides files that a consumer sees.
	put    func(name string, content []byte)
	litter func() []string
	// tidy removes the litter, as a careless program would.
	tidy func()
}

type arrival struct{ name, content string }

func arrived(name string, content []byte) arrival {
	return arrival{name, fmt.Sprintf("%d bytes %x", len(content), sha256.Sum256(content))}
}

func (r receiver) expect(m *connector.Message) arrival {
	var content bytes.Buffer
	_, _ = m.Body.WriteTo(&content)
	if r.put != nil {
		return arrived(m.Names[0], content.Bytes())
	}
	return arrived(m.ID, content.Bytes())
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func message(id string, content []byte) *connector.Message {
	return &connector.Message{ID: id, Names: []string{id + ".bin", id + "-2.bin"}, Subject: "About " + id, Topic: "test." + id,
		ContentType: "application/octet-stream", Body: connector.Body{Bytes: content}}
}

// anew is a later try at the same message.
func anew(m *connector.Message) *connector.Message {
	return &connector.Message{ID: m.ID, Names: m.Names, SharedNames: m.SharedNames, ContentType: m.ContentType, Body: m.Body}
}

// streamed calls midway after half of its content. The content spans two S3 parts.
func streamed(id string, midway func() error) *connector.Message {
	m := message(id, nil)
	content := noise(9<<20 + 1)
	m.Body.Stream = func(w io.Writer) error {
		if _, err := w.Write(content[:len(content)/2]); err != nil {
			return err
		}
		if midway != nil {
			if err := midway(); err != nil {
				return err
			}
		}
		_, err := w.Write(content[len(content)/2:])
		return err
	}
	return m
}

// onTheWay skips the pass that only measures a stream.
func onTheWay(c endpoint, do func() error) func() error {
	passes := 0
	return func() error {
		passes++
		if passes == 1 && (c.HTTP != nil || c.AMQP != nil || c.Email != nil) {
			return nil
		}
		return do()
	}
}

const generous = 2 * time.Minute

func sinkOf(t testing.TB, c endpoint, timeout time.Duration) connector.Sink {
	t.Helper()
	sink, err := connector.NewSink(c.outlet(flow.Outlet{Timeout: timeout, Concurrency: 16}))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sink.Close()) })
	return sink
}

func deliver(ctx context.Context, sink connector.Sink, m *connector.Message, epoch int) (string, error) {
	publisher, ok := sink.(connector.Publisher)
	if !ok {
		return sink.(connector.Sender).Send(ctx, m)
	}
	token, err := publisher.Prepare(ctx, m, epoch)
	if err != nil {
		return "", err
	}
	return publisher.Commit(ctx, m, token)
}

func mustDeliver(t *testing.T, sink connector.Sink, m *connector.Message) string {
	t.Helper()
	receipt, err := deliver(t.Context(), sink, m, 1)
	require.NoError(t, err)
	require.NotEmpty(t, receipt)
	return receipt
}

func requireRefused(t *testing.T, c endpoint, m *connector.Message, cause string) {
	t.Helper()
	_, err := deliver(t.Context(), sinkOf(t, c, generous), m, 1)
	require.ErrorContains(t, err, cause)
	require.True(t, connector.IsRefused(err), err)
	require.NotContains(t, err.Error(), "-secret")
}

func requireInDoubt(t *testing.T, err error) {
	t.Helper()
	var failure *connector.Failure
	require.ErrorAs(t, err, &failure)
	require.True(t, failure.InDoubt, err)
}

func requireRetryable(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.False(t, connector.IsRefused(err), err)
	require.NotContains(t, err.Error(), "-secret")
}

// checkSink is what every sink promises while its server runs.
func checkSink(t *testing.T, open func(*testing.T) receiver) {
	t.Run("many at once", func(t *testing.T) {
		r := open(t)
		sink := sinkOf(t, r.endpoint, generous)
		messages := []*connector.Message{message("empty", nil), message("dots", []byte(".\r\n.\n..\r")), streamed("large", nil)}
		for i := range 30 {
			messages = append(messages, message(fmt.Sprint("m-", i), noise(i*997+1)))
		}
		var senders errgroup.Group
		senders.SetLimit(16)
		var want []arrival
		for _, m := range messages {
			want = append(want, r.expect(m))
			senders.Go(func() error {
				_, err := deliver(t.Context(), sink, m, 1)
				return err
			})
		}
		require.NoError(t, senders.Wait())
		require.ElementsMatch(t, want, r.take())
		if r.litter != nil {
			require.Empty(t, r.litter())
		}
	})
	t.Run("a broken or cancelled stream delivers nothing", func(t *testing.T) {
		r := open(t)
		sink := sinkOf(t, r.endpoint, generous)
		for _, cause := range []error{io.ErrNoProgress, io.EOF} {
			_, err := deliver(t.Context(), sink, streamed("broken", onTheWay(r.endpoint, func() error { return cause })), 1)
			requireRetryable(t, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := deliver(ctx, sink, streamed("cancelled", onTheWay(r.endpoint, func() error { cancel(); return ctx.Err() })), 1)
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, r.take())
		if r.litter != nil {
			require.Empty(t, r.litter())
		}
	})
}

// checkOutage restarts the server in the middle of a transfer, and in the end leaves it frozen.
func checkOutage(t *testing.T, server servers.Server, r receiver, whileDown, afterwards func()) {
	sink := sinkOf(t, r.endpoint, generous)
	before := message("before", []byte("one"))
	waiting := message("waiting", []byte("two"))
	mustDeliver(t, sink, before)
	want := []arrival{r.expect(before), r.expect(streamed("cut", nil))}
	publisher, publishes := sink.(connector.Publisher)
	var token string
	if publishes {
		var err error
		token, err = publisher.Prepare(t.Context(), waiting, 1)
		require.NoError(t, err)
	}

	_, err := deliver(t.Context(), sink, streamed("cut", onTheWay(r.endpoint, func() error { server.Stop(); return nil })), 1)
	requireRetryable(t, err)
	if publishes {
		_, err = publisher.Commit(t.Context(), waiting, token)
		requireRetryable(t, err)
	}
	whileDown()
	server.Start()

	again := streamed("cut", nil)
	_, err = deliver(t.Context(), sink, again, 2)
	require.NoError(t, err)
	if publishes {
		_, err = publisher.Commit(t.Context(), waiting, token)
		require.NoError(t, err)
		publisher.Sweep(t.Context(), again, 2)
		require.Empty(t, r.litter())
		want = append(want, r.expect(waiting))
	}
	require.ElementsMatch(t, want, r.take())
	afterwards()

	impatient := sinkOf(t, r.endpoint, time.Second)
	require.Eventually(t, func() bool {
		_, err := deliver(t.Context(), impatient, before, 3)
		return err == nil
	}, generous, 10*time.Millisecond)
	server.Freeze()
	_, err = deliver(t.Context(), impatient, message("stalled", []byte("x")), 1)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	requireRetryable(t, err)
	server.Stop()
}

// checkPublisher is what every sink of files promises.
func checkPublisher(t *testing.T, open func(*testing.T) receiver) {
	var r receiver
	var p connector.Publisher
	run := func(name string, check func(*testing.T, *connector.Message)) {
		t.Run(name, func(t *testing.T) {
			r = open(t)
			p = sinkOf(t, r.endpoint, generous).(connector.Publisher)
			m := message("m", []byte("mine"))
			m.Names = []string{"sub/å b+%2F.xml", "sub/second.xml"}
			check(t, m)
		})
	}
	prepare := func(t *testing.T, m *connector.Message, epoch int) string {
		token, err := p.Prepare(t.Context(), m, epoch)
		require.NoError(t, err)
		return token
	}
	// commit comes from a new sink, as after a crash.
	commit := func(t *testing.T, m *connector.Message, token string) string {
		name, err := sinkOf(t, r.endpoint, generous).(connector.Publisher).Commit(t.Context(), anew(m), token)
		require.NoError(t, err)
		return name
	}
	run("once, though a consumer takes the file", func(t *testing.T, m *connector.Message) {
		lost := prepare(t, m, 1)
		token := prepare(t, m, 2)
		require.NotEqual(t, lost, token)
		require.Empty(t, r.take())
		require.Equal(t, m.Names[0], commit(t, m, token))
		require.Equal(t, m.Names[0], commit(t, m, token))
		require.Equal(t, []arrival{r.expect(m)}, r.take())
		require.Equal(t, m.Names[0], commit(t, m, token))
		p.Sweep(t.Context(), m, 2)
		require.Empty(t, r.take())
		require.Empty(t, r.litter())
	})
	run("once, with several committers", func(t *testing.T, m *connector.Message) {
		token := prepare(t, m, 1)
		var committers errgroup.Group
		for range 4 {
			other := sinkOf(t, r.endpoint, generous).(connector.Publisher)
			committers.Go(func() error {
				_, err := other.Commit(t.Context(), anew(m), token)
				return err
			})
		}
		require.NoError(t, committers.Wait())
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	run("the same content under its own name counts as sent", func(t *testing.T, m *connector.Message) {
		r.put(m.Names[0], m.Body.Bytes)
		token := prepare(t, m, 1)
		require.Equal(t, m.Names[0], commit(t, m, token))
		require.Equal(t, []arrival{r.expect(m)}, r.take())
		commit(t, m, token)
		require.Empty(t, r.take())
		require.Empty(t, r.litter())
	})
	// twinOf is another document's message with the same first name and content.
	twinOf := func(m *connector.Message) *connector.Message {
		m.SharedNames = 1
		twin := anew(m)
		twin.ID = "twin"
		twin.Names = []string{m.Names[0], "sub/third.xml"}
		return twin
	}
	run("the same content under a shared name is another document's", func(t *testing.T, m *connector.Message) {
		twin := twinOf(m)
		mustDeliver(t, p, twin)
		token := prepare(t, m, 1)
		name, err := p.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, m.Names[1], name)
		commit(t, m, token)
		require.ElementsMatch(t, []arrival{r.expect(twin), arrived(m.Names[1], m.Body.Bytes)}, r.take())
		require.Empty(t, r.litter())
	})
	run("twins that are prepared together get a file each, also after a crash", func(t *testing.T, m *connector.Message) {
		twin := twinOf(m)
		theirs := prepare(t, twin, 1)
		mine := prepare(t, m, 1)
		commit(t, twin, theirs)
		if r.dir != "" {
			require.NoError(t, os.Chtimes(filepath.Join(r.dir, m.Names[0]), time.Time{}, time.Now().Add(-time.Minute)))
		}
		for range 2 {
			commit(t, m, mine)
			commit(t, twin, theirs)
		}
		require.ElementsMatch(t, []arrival{r.expect(twin), arrived(m.Names[1], m.Body.Bytes)}, r.take())
	})
	run("a restored message is not written beside what may be its file", func(t *testing.T, m *connector.Message) {
		m.SharedNames = 1
		m.Restored = true
		mustDeliver(t, p, m)
		_, err := p.Prepare(t.Context(), m, 1)
		requireInDoubt(t, err)
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	run("two messages with one name", func(t *testing.T, m *connector.Message) {
		other := message("other", []byte("mine too"))
		other.Names = []string{m.Names[0], "sub/third.xml"}
		theirs := prepare(t, other, 1)
		mine := prepare(t, m, 1)
		require.Equal(t, m.Names[0], commit(t, other, theirs))
		p.Sweep(t.Context(), other, 1)
		require.Equal(t, m.Names[1], commit(t, m, mine))
		require.Equal(t, m.Names[1], commit(t, m, mine))
		require.ElementsMatch(t, []arrival{r.expect(other), arrived(m.Names[1], m.Body.Bytes)}, r.take())
		commit(t, m, mine)
		require.Empty(t, r.take())
		require.Empty(t, r.litter())
	})
	run("what another program removes does not pass for sent", func(t *testing.T, m *connector.Message) {
		token := prepare(t, m, 1)
		r.tidy()
		_, err := p.Commit(t.Context(), m, token)
		require.ErrorContains(t, err, "another program")
		if r.S3 != nil {
			require.True(t, connector.IsRefused(err), err)
		} else {
			requireInDoubt(t, err) // that program may be a consumer
		}
		require.Equal(t, m.Names[0], commit(t, m, prepare(t, m, 2)))
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	run("an overtaken attempt finds its file published", func(t *testing.T, m *connector.Message) {
		token := prepare(t, m, 1)
		commit(t, m, token)
		name, err := p.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, []arrival{arrived(name, m.Body.Bytes)}, r.take())
	})
	run("no free name", func(t *testing.T, m *connector.Message) {
		r.put(m.Names[0], []byte("min"))
		r.put(m.Names[1], []byte("mine!"))
		token := prepare(t, m, 1)
		for range 2 {
			_, err := p.Commit(t.Context(), m, token)
			require.True(t, connector.IsRefused(err), err)
		}
		require.ElementsMatch(t, []arrival{arrived(m.Names[0], []byte("min")), arrived(m.Names[1], []byte("mine!"))}, r.take())
		name := commit(t, m, token)
		require.True(t, slices.Contains(m.Names, name))
		require.Equal(t, []arrival{arrived(name, m.Body.Bytes)}, r.take())
	})
	run("no name leaves the folder", func(t *testing.T, m *connector.Message) {
		m.Names[1] = "../outside"
		requireRefused(t, r.endpoint, m, "not a file name within the folder")
	})
}
