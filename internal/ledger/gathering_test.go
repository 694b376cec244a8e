package ledger

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
)

const (
	slowWrite = 10 * time.Millisecond
	rounds    = 100
)

// slowLog is a store with one log, in which each append takes writeTime.
type slowLog struct {
	store.Store
	writeTime time.Duration
	appends   atomic.Int64
}

func (s *slowLog) CreateLog(context.Context, string) (store.Log, error) { return s, nil }
func (s *slowLog) Exists(context.Context, string) (bool, error)         { return false, nil }
func (s *slowLog) Close() error                                         { return nil }

func (s *slowLog) Append(context.Context, []byte) error {
	time.Sleep(s.writeTime)
	s.appends.Add(1)
	return nil
}

// sendRounds has senders take turns at sending and recording, on a simulated clock. It returns the number of writes, and
// how long a caller of Record has waited on average.
func sendRounds(t *testing.T, senders int, sendTime, writeTime time.Duration) (appends int64, waited time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		log := &slowLog{writeTime: writeTime}
		attempt, err := New(log, "ledger").Begin(t.Context(), Listing{First: 1}, web)
		require.NoError(t, err)
		var sending sync.WaitGroup
		var total atomic.Int64
		for sender := range senders {
			sending.Go(func() {
				for range rounds {
					time.Sleep(sendTime + time.Duration(sender)*sendTime/100)
					began := time.Now()
					assert.NoError(t, attempt.Record(record(1, 1, Delivered)))
					assert.GreaterOrEqual(t, time.Since(began), writeTime, "a caller waits for a whole write")
					total.Add(int64(time.Since(began)))
				}
			})
		}
		sending.Wait()
		require.NoError(t, attempt.End(false))
		appends = log.appends.Load()
		waited = time.Duration(total.Load()) / time.Duration(senders*rounds)
	})
	return appends, waited
}

func TestQuickSendersAllShareEachWrite(t *testing.T) {
	appends, waited := sendRounds(t, 16, slowWrite/10, slowWrite)
	require.LessOrEqual(t, appends, int64(rounds+1))
	require.Less(t, waited, slowWrite*11/10)

	appends, _ = sendRounds(t, 16, leastPatience/2, leastPatience/20)
	require.LessOrEqual(t, appends, int64(rounds+2))
}

func TestALoneSenderWaitsForNobody(t *testing.T) {
	for _, sendTime := range []time.Duration{slowWrite / 10, 3 * slowWrite} {
		_, waited := sendRounds(t, 1, sendTime, slowWrite)
		require.Equal(t, slowWrite, waited)
	}
}

// With no gathering, a caller sits out half of the write that is under way, on average, and then its own.
func TestSlowSendersAreSeldomWaitedFor(t *testing.T) {
	_, waited := sendRounds(t, 16, 5*slowWrite, slowWrite)
	require.Less(t, waited, slowWrite*7/4)
}
