package workflows

import (
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// Poll is one scheduled run of a flow's source. The documents that it finds are workflows of their own.
//
// A source that is polled more often than hourly is polled in a loop inside the one activity, for an hour. A workflow
// or an activity for each poll would cost more than a poll that finds nothing, is billed on Temporal Cloud, and would
// bury the documents in the web UI. The loop keeps nothing that a crash could lose.
func Poll(ctx workflow.Context, in activities.PollInput) (result activities.PollResult, err error) {
	var polling *activities.Polling
	in.Due = workflow.GetInfo(ctx).WorkflowStartTime
	err = activityWithHeartbeat(ctx, backgroundHeartbeat, "Take what the source has", polling.Poll, in).Get(ctx, &result)
	return result, err
}
