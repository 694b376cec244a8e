package delivery

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// doorkeeper is a receiver that denies the messages it is told to.
type doorkeeper struct {
	denies  func(number int) bool
	ordered bool
	// failure, if set, stands in for the denial.
	failure error

	mutex    sync.Mutex
	requests int
	taken    map[int]int
}

func (d *doorkeeper) Send(_ context.Context, m *connector.Message) (string, error) {
	time.Sleep(time.Millisecond)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.requests++
	number, _ := strconv.Atoi(m.ID)
	if d.denies(number) {
		return "", cmp.Or[error](d.failure, &connector.Failure{Err: errors.New("401 Unauthorized"), Refused: true, Denied: true})
	}
	d.taken[number]++
	return "taken", nil
}

func (*doorkeeper) Close() error { return nil }

// sendAll tries a unit of messages until none is open, and returns those that failed.
func sendAll(t *testing.T, count, attempts int, receiver *doorkeeper, between func(*Limiter)) (failed []int) {
	receiver.taken = map[int]int{}
	job := oneFile(t, connector.Body{})
	job.Messages = func(*ledger.Unit) iter.Seq[ledger.Message] {
		return func(yield func(ledger.Message) bool) {
			for number := range int64(count) {
				if !yield(ledger.Message{Address: ledger.Address{Number: 1, Part: int(number) + 1}}) {
					return
				}
			}
		}
	}
	job.Build = func(_ *ledger.Unit, m ledger.Message) (*connector.Message, error) {
		return &connector.Message{ID: strconv.Itoa(m.Part)}, nil
	}
	retry := flow.Retry{Attempts: attempts, Delay: time.Second, MaxDelay: time.Minute}
	limiter := NewLimiter(&flow.Outlet{Concurrency: 8, Timeout: time.Minute, Retry: retry}, receiver, receiver.ordered)
	job.Ordered = receiver.ordered
	for {
		err := limiter.Send(t.Context(), job)
		later, open := errors.AsType[*Later](err)
		if !open {
			require.NoError(t, err)
			break
		}
		time.Sleep(later.Delay)
		between(limiter)
	}
	unit, err := job.Ledger.Read(t.Context(), job.Plan, 1)
	require.NoError(t, err)
	for m := range job.Messages(unit) {
		if unit.Delivery(output, m.Address).Outcome() == ledger.Sent {
			require.Equal(t, 1, receiver.taken[m.Part])
			continue
		}
		require.Equal(t, ledger.Failed, unit.Delivery(output, m.Address).Outcome())
		require.False(t, unit.MayHaveArrived(output, m.Address), "a corrected flow may change what was only denied")
		failed = append(failed, m.Part)
	}
	return failed
}

func TestAReceiverThatDeniesEverythingForAWhileFailsNothing(t *testing.T) {
	for count, outage := range map[int]time.Duration{1: 10 * time.Second, 5: 10 * time.Second, 300: 10 * time.Second, 301: 20 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			receiver := &doorkeeper{}
			receiver.denies = func(int) bool { return len(receiver.taken) >= count/10 && time.Since(began) < outage }
			failed := sendAll(t, count, 100, receiver, func(limiter *Limiter) {
				require.WithinDuration(t, began, limiter.Health().FailingSince, time.Second)
				require.Equal(t, count > 20, limiter.Health().DeniesAll)
			})
			require.Empty(t, failed)
			require.Less(t, receiver.requests, count+30+4*(6+int(outage.Minutes())), "it is probed, and not flooded")
		})
	}
}

func TestAReceiverThatDeniesSomeMessagesFailsOnlyThose(t *testing.T) {
	for name, denies := range map[string]func(int) bool{
		"every third": func(number int) bool { return number%3 == 0 },
		"the first":   func(number int) bool { return number <= 50 },
		"a long run":  func(number int) bool { return number > 20 && number <= 250 },
		"the last":    func(number int) bool { return number == 300 },
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var want []int
			for number := 1; number <= 300; number++ {
				if denies(number) {
					want = append(want, number)
				}
			}
			require.Equal(t, want, sendAll(t, 300, 100, &doorkeeper{denies: denies}, func(*Limiter) {}), name)
			require.Less(t, time.Since(began), 30*time.Second, name)
		})
	}
}

func TestAReceiverThatDeniesPastTheAttemptsHasTheRestFailUntried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &doorkeeper{denies: func(int) bool { return true }}
		require.Len(t, sendAll(t, 300, 8, receiver, func(*Limiter) {}), 300)
		require.Less(t, receiver.requests, 70)
	})
}

func TestAnOrderedReceiverThatDeniesEverythingFailsNothingAndKeepsItsOrder(t *testing.T) {
	for _, count := range []int{1, 30} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			receiver := &doorkeeper{ordered: true}
			receiver.denies = func(number int) bool {
				assert.Equal(t, len(receiver.taken)+1, number)
				return len(receiver.taken) >= count/3 && time.Since(began) < 20*time.Minute
			}
			require.Empty(t, sendAll(t, count, 100, receiver, func(limiter *Limiter) { require.True(t, limiter.Health().DeniesAll) }))
		})
	}
}

func TestAnOrderedReceiverThatDeniesSomeMessagesFailsOnlyThose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &doorkeeper{ordered: true, denies: func(number int) bool { return number == 1 || number == 7 }}
		require.Equal(t, []int{1, 7}, sendAll(t, 30, 8, receiver, func(*Limiter) {}))
	})
}

func TestAnOrderedReceiverThatDeniesPastTheAttemptsHasTheRestFailUntried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &doorkeeper{ordered: true, denies: func(int) bool { return true }}
		require.Len(t, sendAll(t, 30, 8, receiver, func(*Limiter) {}), 30)
		require.Equal(t, orderedDenials*8, receiver.requests)
	})
}

func TestMessagesWaitForALoginThatRests(t *testing.T) {
	for _, count := range []int{1, 5, 300} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			receiver := &doorkeeper{failure: &connector.Failure{Err: errors.New("not let in"), Denied: true, RetryAfter: time.Minute}}
			receiver.denies = func(int) bool { return time.Since(began) < 10*time.Minute }
			require.Empty(t, sendAll(t, count, 12, receiver, func(limiter *Limiter) {
				require.WithinDuration(t, began, limiter.Health().FailingSince, time.Second)
				require.True(t, limiter.Health().DeniesAll)
			}))
			require.LessOrEqual(t, receiver.requests, count+8+4*10, "it is probed once in each pause")
		})
	}
}

func TestALoginThatNeverWorksUsesUpTheAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &doorkeeper{failure: &connector.Failure{Err: errors.New("not let in"), Denied: true, RetryAfter: time.Minute}}
		receiver.denies = func(int) bool { return true }
		require.Len(t, sendAll(t, 30, 3, receiver, func(*Limiter) {}), 30)
	})
}

func TestWaitingForAFolderUsesUpNoAttemptsAndBacksOff(t *testing.T) {
	for count, ordered := range map[int]bool{1: false, 30: true, 300: false} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			receiver := &doorkeeper{ordered: ordered, failure: connector.ErrAway}
			receiver.denies = func(int) bool { return time.Since(began) < 2*time.Hour }
			pauses := 0
			require.Empty(t, sendAll(t, count, 1, receiver, func(limiter *Limiter) {
				pauses++
				require.WithinDuration(t, began, limiter.Health().FailingSince, time.Second)
				require.True(t, limiter.Health().Away)
			}))
			require.Less(t, pauses, 45)
			require.Less(t, receiver.requests, count+30+4*pauses)
			require.Less(t, time.Since(began), 2*time.Hour+maxOutageHold+time.Second)
		})
	}
}
