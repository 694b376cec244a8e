package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/source"
)

// pauseLag is how long a watched source may still be polled after its schedule is paused.
const pauseLag = 5 * time.Second

// Polling is the activity of a worker that serves a flow's source.
type Polling struct {
	Poller   *source.Poller
	Schedule client.ScheduleHandle
}

// PollInput is a scheduled run of a flow's source.
type PollInput struct {
	Flow string
	// Timing is the flow's every or cron when the schedule was written.
	Timing string
	// Watch says that the run polls for a whole source.PollSession, and not just once.
	Watch bool `json:",omitempty"`
	// Due is when the run began.
	Due time.Time `json:",omitzero"`
}

// PollResult counts the documents that a run submitted since its worker last changed.
type PollResult struct{ Documents int }

// Poll takes what the flow's source has.
func (a *Polling) Poll(ctx context.Context, in PollInput) (PollResult, error) {
	if in.Watch != source.Watched(a.Poller.Flow.Source) {
		return PollResult{}, nil // The flow has changed since the run was scheduled.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			cancel()
		case <-ctx.Done():
		}
	}()
	var asked time.Time
	var paused bool
	documents, err := a.Poller.Run(ctx, in.Due, func() bool {
		if !in.Watch || time.Since(asked) <= pauseLag {
			return !paused
		}
		// If Temporal cannot be asked, its last answer stands.
		described, err := a.Schedule.Describe(ctx)
		if err == nil {
			asked = time.Now()
			paused = described.Schedule.State.Paused
		}
		return !paused
	})
	if ctx.Err() != nil {
		err = errRunOver
	}
	return PollResult{documents}, err
}
