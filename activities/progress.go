package activities

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/internal/process/wait"
)

// progress is what a step's heartbeats show in the web UI.
type progress struct {
	mutex  sync.Mutex
	counts map[string]int64
}

type progressKey struct{}

func showProgress(ctx context.Context, counts map[string]int64) {
	if p, ok := ctx.Value(progressKey{}).(*progress); ok {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.counts = counts
	}
}

// A heartbeat is a write, and on Temporal Cloud it is billed, so only the short timeout of the embedded server has many.
const (
	shortTimeout = 5 * time.Second
	quickBeat    = 500 * time.Millisecond
)

func beatEvery(timeout time.Duration) time.Duration {
	if timeout < shortTimeout {
		return quickBeat
	}
	return timeout / 4
}

// heartbeat stops the step once Temporal has no more use for it, or has not answered for the whole timeout. It goes
// through the client, because activity.RecordHeartbeat cancels a step at the first answer that is a second late.
func heartbeat(ctx context.Context, timeout time.Duration, shown *progress, stop func()) {
	defer stop()
	temporalClient := activity.GetClient(ctx)
	token := activity.GetInfo(ctx).TaskToken
	heard := time.Now()
	for wait.For(ctx, beatEvery(timeout)) == nil {
		shown.mutex.Lock()
		counts := shown.counts
		shown.mutex.Unlock()
		beat, cancel := context.WithDeadline(ctx, heard.Add(timeout))
		err := temporalClient.RecordActivityHeartbeat(beat, token, counts)
		cancel()
		if err == nil {
			heard = time.Now()
		} else if isDismissal(err) || time.Since(heard) >= timeout {
			return
		}
	}
}

// isDismissal reports whether the answer to a heartbeat says that the attempt is over, as after a reset.
func isDismissal(err error) bool {
	_, gone := errors.AsType[*serviceerror.NotFound](err)
	return gone || temporal.IsCanceledError(err) || errors.Is(err, activity.ErrActivityPaused) || errors.Is(err, activity.ErrActivityReset)
}
