package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// CleanUp is one scheduled pass over the store. It gives up after three tries, since the next pass finds what is left.
func CleanUp(ctx workflow.Context) (result activities.CleanUpResult, err error) {
	var cleaning *activities.Cleaning
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    backgroundHeartbeat,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 10 * time.Second, MaximumAttempts: 3},
		Summary:             "Remove the payloads that are no longer kept",
	})
	err = workflow.ExecuteActivity(ctx, cleaning.CleanUp).Get(ctx, &result)
	return result, err
}
