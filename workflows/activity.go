package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// steps only names the activities of a document. The worker has the real receiver.
var steps *activities.Activities

// backgroundHeartbeat is how soon another worker takes over a poll or a clean-up. It is longer than a document's
// heartbeat timeout, because each heartbeat is a write and a poll runs all day.
const backgroundHeartbeat = 12 * time.Second

// activity starts a step of a document. Temporal retries it without limit, since only the ledger can say that
// something has failed for good.
//
// A step also waits by being retried, when its document is paused or its target is down: it fails with the delay
// after which it wants to run again. A timer in the workflow would add to history at every look, whereas a retry adds
// nothing and shows its reason in the web UI. A pause is kept in the store and is no signal, so that it reaches
// thousands of children with one write, and also holds for a workflow that is reset or started later.
func activity[In any](ctx workflow.Context, ref activities.Ref, summary string, step any, in In) workflow.Future {
	return activityWithHeartbeat(ctx, ref.HeartbeatTimeout(), summary, step, in)
}

func activityWithHeartbeat[In any](ctx workflow.Context, timeout time.Duration, summary string, step any, in In) workflow.Future {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * 24 * time.Hour,
		HeartbeatTimeout:    timeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: activities.LongestPolicyDelay},
		Summary:             summary,
	})
	return workflow.ExecuteActivity(ctx, step, in)
}

// localActivity runs a short step inside the workflow task, at a fraction of an activity's cost. Retries there would
// add to history, so a step that fails goes on as an ordinary activity.
func localActivity[In any](ctx workflow.Context, ref activities.Ref, summary string, step any, in In) workflow.Future {
	local := tryLocally(ctx, 10*time.Second, summary, step, in)
	if err := local.Get(ctx, nil); err != nil {
		return activity(ctx, ref, summary, step, in)
	}
	return local
}

func tryLocally[In any](ctx workflow.Context, timeout time.Duration, summary string, step any, in In) workflow.Future {
	once := workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: timeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
		Summary:             summary,
	})
	return workflow.ExecuteLocalActivity(once, step, in)
}

// documentActivity starts a step whose length grows with the document.
func documentActivity[In any](ctx workflow.Context, ref activities.Ref, summary string, step any, in In) workflow.Future {
	if ref.SmallInput {
		return localActivity(ctx, ref, summary, step, in)
	}
	return activity(ctx, ref, summary, step, in)
}

// awaitAll waits for each future in turn, and returns the first error.
func awaitAll(ctx workflow.Context, futures []workflow.Future) error {
	for _, future := range futures {
		if err := future.Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
