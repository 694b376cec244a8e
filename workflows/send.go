package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// quickTimeout is how long the first try at a quick route may hold up its workflow.
const quickTimeout = time.Second

// startSend starts the step that sends to a route. It is an ordinary activity, so that the web UI shows its attempts.
// But a quick route gets its first try as a local one, and the future is ready at once if that was all it took.
func startSend[In any](ctx workflow.Context, ref activities.Ref, route activities.Route, step any, in In) workflow.Future {
	summary := "To " + route.Title
	if !route.Quick {
		return activity(ctx, ref, summary, step, in)
	}
	first := tryLocally(ctx, quickTimeout, summary, step, in)
	err := first.Get(ctx, nil)
	if err == nil {
		return first
	}
	rest, result := workflow.NewFuture(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			// No quick route has a longer first delay. The activity also ends if the sleep is cancelled.
			_ = sleep(ctx, min(failure.NextRetryDelay(), activities.LongestPolicyDelay), "Until the next try at "+route.Title)
		}
		result.Set(nil, activity(ctx, ref, summary, step, in).Get(ctx, nil))
	})
	return rest
}
