package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdkactivity "go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
)

// sendQuickly runs a transaction with one quick route, whose first try gives an error or nil.
func sendQuickly(t *testing.T, firstTry error) *testEnv {
	e := newTestEnv(t)
	standIn(e, "Map", doNothing[activities.MapInput])
	standIn(e, "Publish", func(activities.UnitInput) activities.UnitResult {
		return activities.UnitResult{Routes: []activities.Route{{Title: "folder", Quick: true}}}
	})
	standIn(e, "Report", func(activities.UnitInput) activities.UnitResult { return activities.UnitResult{} })
	e.RegisterActivityWithOptions(func(ctx context.Context, _ activities.SendInput) error {
		if sdkactivity.GetInfo(ctx).IsLocalActivity {
			e.record("local")
			return firstTry
		}
		e.record("ordinary")
		return nil
	}, sdkactivity.RegisterOptions{Name: "Send"})
	e.ExecuteWorkflow(Transaction, seventh)
	require.NoError(t, e.GetWorkflowError())
	return e
}

func TestAQuickRouteThatTakesItsFirstTryNeedsNoActivity(t *testing.T) {
	require.Equal(t, []string{"Map", "Publish", "local", "Report"}, sendQuickly(t, nil).steps())
}

func TestAQuickRouteGoesOnAsAnActivityAfterItsRetryDelay(t *testing.T) {
	e := sendQuickly(t, temporal.NewApplicationErrorWithOptions("later", "Waiting", temporal.ApplicationErrorOptions{NextRetryDelay: time.Second}))
	require.Equal(t, []string{"Map", "Publish", "local", "ordinary", "Report"}, e.steps())
	require.Equal(t, []time.Duration{time.Second}, e.times("ordinary"))
}
