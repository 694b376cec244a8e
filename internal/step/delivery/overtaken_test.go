package delivery

import (
	"context"
	"iter"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// slow is a receiver that counts the requests for each message, and takes its time to answer.
type slow struct {
	mutex    sync.Mutex
	requests map[string]int
}

func (s *slow) Send(_ context.Context, m *connector.Message) (string, error) {
	s.mutex.Lock()
	s.requests[m.ID]++
	s.mutex.Unlock()
	time.Sleep(handover / 2)
	return "taken", nil
}

func (*slow) Close() error { return nil }

// The older attempt is alive, and only cut off from Temporal. The newer one begins while a request is in flight.
func TestAnAttemptThatIsOvertakenStopsAndNothingIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := oneFile(t, connector.Body{})
		job.Messages = func(*ledger.Unit) iter.Seq[ledger.Message] {
			part := func(part int) ledger.Message { return ledger.Message{Address: ledger.Address{Number: 1, Part: part}} }
			return slices.Values([]ledger.Message{part(1), part(2), part(3), part(4)})
		}
		job.Build = func(_ *ledger.Unit, m ledger.Message) (*connector.Message, error) {
			return &connector.Message{ID: string(rune('0' + m.Part))}, nil
		}
		receiver := &slow{requests: map[string]int{}}
		older := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return receiver })
		newer := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return receiver })
		var running sync.WaitGroup
		running.Go(func() { assert.ErrorIs(t, older.Send(t.Context(), job), ledger.ErrOvertaken) })
		time.Sleep(handover * 3 / 4)
		require.NoError(t, newer.Send(t.Context(), job))
		running.Wait()
		require.Equal(t, map[string]int{"1": 1, "2": 1, "3": 1, "4": 1}, receiver.requests)
	})
}

// The caller of an ordered output goes on to the next unit when an attempt succeeds. It would then pass the message
// that the newer attempt has in flight.
func TestAnOrderedAttemptLearnsThatItIsOvertakenAtItsOnlyMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := oneFile(t, connector.Body{})
		job.Ordered = true
		receiver := &slow{requests: map[string]int{}}
		older := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return receiver })
		newer := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return receiver })
		var running sync.WaitGroup
		running.Go(func() { assert.ErrorIs(t, older.Send(t.Context(), job), ledger.ErrOvertaken) })
		time.Sleep(handover / 4)
		require.NoError(t, newer.Send(t.Context(), job))
		running.Wait()
		require.Equal(t, map[string]int{"id": 1}, receiver.requests)
	})
}
