package delivery

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	local "example.com/tranche/internal/connector/dir"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

var (
	output = ledger.Output{Kind: ledger.Target}
	only   = ledger.Address{Number: 1}
)

// oneFile returns the job of a unit with one message.
func oneFile(t *testing.T, body connector.Body) Job {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	return oneFileIn(t, s, body)
}

func oneFileIn(t *testing.T, s store.Store, body connector.Body) Job {
	var staged ledger.Staged
	staged.Add(ledger.Transaction{Number: 1}, nil)
	staged.AddChunk(ledger.Chunk{})
	job := Job{
		Ledger: ledger.New(s, "ledger"), Plan: &ledger.Plan{Targets: []ledger.TargetPlan{{}}}, Output: output, First: 1,
		Messages: func(u *ledger.Unit) iter.Seq[ledger.Message] { return u.Messages(output) },
		Halt:     func(bool) error { return nil },
		Build: func(*ledger.Unit, ledger.Message) (*connector.Message, error) {
			return &connector.Message{ID: "id", Names: []string{"file"}, Body: body}, nil
		},
	}
	require.NoError(t, job.Ledger.Publish(t.Context(), 1, 0, staged.Compact()))
	return job
}

func limiterTo(t *testing.T, dir string, wrap func(connector.Publisher) connector.Sink) *Limiter {
	outlet := &flow.Outlet{Concurrency: 1, Timeout: time.Minute, Retry: flow.Retry{Attempts: 9, Delay: time.Millisecond}}
	local.Connector.Set(outlet, &local.Settings{Path: flow.LocalPath(dir)})
	sink, err := connector.NewSink(outlet)
	require.NoError(t, err)
	if wrap != nil {
		sink = wrap(sink.(connector.Publisher))
	}
	return NewLimiter(outlet, sink, false)
}

func delivery(t *testing.T, job Job) ledger.Delivery {
	unit, err := job.Ledger.Read(t.Context(), job.Plan, 1)
	require.NoError(t, err)
	return unit.Delivery(output, only)
}

// unanswered loses the answer to Commit, after or before it has taken effect.
type unanswered struct {
	connector.Publisher
	commits bool
}

func (u unanswered) Commit(ctx context.Context, m *connector.Message, token string) (string, error) {
	if u.commits {
		_, _ = u.Publisher.Commit(ctx, m, token)
	}
	return "", errors.New("no answer")
}

func TestAFileThatAConsumerTookBeforeItWasRecordedIsNotWrittenAgain(t *testing.T) {
	job := oneFile(t, connector.Body{Bytes: []byte("x")})
	dir := t.TempDir()
	require.IsType(t, &Later{}, limiterTo(t, dir, func(p connector.Publisher) connector.Sink { return unanswered{p, true} }).Send(t.Context(), job))
	require.NoError(t, os.Remove(filepath.Join(dir, "file")))
	require.NoError(t, limiterTo(t, dir, nil).Send(t.Context(), job))
	require.Equal(t, ledger.Sent, delivery(t, job).Outcome())
	require.NoFileExists(t, filepath.Join(dir, "file"))
}

func TestAFileThatWasPreparedElsewhereIsNotTakenForSent(t *testing.T) {
	job := oneFile(t, connector.Body{Bytes: []byte("x")})
	dir := t.TempDir()
	require.Error(t, limiterTo(t, dir, func(p connector.Publisher) connector.Sink { return unanswered{p, false} }).Send(t.Context(), job))
	other := t.TempDir()
	require.NoError(t, limiterTo(t, other, nil).Send(t.Context(), job))
	require.True(t, delivery(t, job).InDoubt)
	require.Contains(t, delivery(t, job).Detail, "the target's address changed")
	require.NoFileExists(t, filepath.Join(other, "file"))
}

func TestALongTransferEndsWithItsDocument(t *testing.T) {
	var halt error
	job := oneFile(t, connector.Body{Stream: func(w io.Writer) error {
		_, err := w.Write([]byte("x"))
		halt = ErrEnded
		return err
	}})
	job.Halt = func(bool) error { return halt }
	dir := t.TempDir()
	limiter := limiterTo(t, dir, nil)
	require.Error(t, limiter.Send(t.Context(), job))
	require.NoError(t, limiter.Send(t.Context(), job))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAFaultOfTheStoreUsesUpNoAttempt(t *testing.T) {
	broken := errors.New("the store is away")
	job := oneFile(t, connector.Body{Stream: func(io.Writer) error { return broken }})
	require.ErrorIs(t, limiterTo(t, t.TempDir(), nil).Send(t.Context(), job), broken)
	require.Equal(t, []any{ledger.Pending, int32(0)}, []any{delivery(t, job).Outcome(), delivery(t, job).Tries})
}

// counting is a receiver that counts its requests.
type counting struct{ requests *int }

func (c counting) Send(context.Context, *connector.Message) (string, error) {
	*c.requests++
	return "taken", nil
}

func (counting) Close() error { return nil }

func TestAnAttemptWaitsAMomentForWhatTheOneBeforeHasInFlight(t *testing.T) {
	for answeredAfter, repeats := range map[time.Duration]int{handover / 2: 0, 2 * handover: 1} {
		synctest.Test(t, func(t *testing.T) {
			job := oneFile(t, connector.Body{Bytes: []byte("x")})
			requests := 0
			listing, err := job.Ledger.List(t.Context(), 1)
			require.NoError(t, err)
			cutOff, err := job.Ledger.Begin(t.Context(), listing, output)
			require.NoError(t, err)
			var answered sync.WaitGroup
			answered.Go(func() {
				time.Sleep(answeredAfter)
				assert.ErrorIs(t, cutOff.Record(ledger.Record{Address: only, Event: ledger.Delivered}), ledger.ErrOvertaken)
				assert.NoError(t, cutOff.End(true))
			})
			limiter := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return counting{&requests} })
			require.NoError(t, limiter.Send(t.Context(), job))
			answered.Wait()
			require.Equal(t, repeats, requests)
			require.Equal(t, ledger.Sent, delivery(t, job).Outcome())
		})
	}
}

func TestALongBacklogLooksAtAReceiverThatIsDownNoMoreOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &breaker{retry: flow.Retry{Delay: time.Millisecond, MaxDelay: time.Millisecond}}
		for waiting := range time.Duration(5000) {
			require.Equal(t, min(time.Second+waiting*holdSpacing, maxHold), b.holdBack())
		}
		b.answered(try{})
		require.Equal(t, time.Second, b.holdBack())
	})
}
