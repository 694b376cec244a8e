package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
)

var seventh = activities.UnitInput{Ref: testRef, Unit: activities.Unit{First: 7, Count: 1, Slices: 1}}

// newTestTransaction has stand-ins for a transaction that is sent to one target, and ends with the given result.
func newTestTransaction(t *testing.T, send time.Duration, final activities.UnitResult) *testEnv {
	e := newTestEnv(t)
	standIn(e, "Map", doNothing[activities.MapInput])
	standIn(e, "Publish", func(activities.UnitInput) activities.UnitResult {
		return activities.UnitResult{Routes: []activities.Route{{Title: "web"}}}
	})
	standIn(e, "Send", doNothing[activities.SendInput])
	standIn(e, "Report", func(activities.UnitInput) activities.UnitResult { return final })
	e.OnActivity("Send", mock.Anything, mock.Anything).After(send).Return(nothing{}, nil)
	e.OnSignalExternalWorkflow(mock.Anything, testRef.Document, "", waitingSignal, seventh.Unit.First).Return(func(_, _, _, _ string, _ any) error {
		e.record("leave")
		return nil
	})
	return e
}

func TestOnlyAChildThatIsSlowToSendLeavesTheWindow(t *testing.T) {
	for send, left := range map[time.Duration][]time.Duration{time.Second: nil, time.Hour: {sendInWindow}} {
		e := newTestTransaction(t, send, activities.UnitResult{Counts: activities.Counts{Sent: 1}})
		e.ExecuteWorkflow(Transaction, seventh)
		var counts activities.Counts
		require.NoError(t, e.GetWorkflowResult(&counts))
		require.Equal(t, activities.Counts{Sent: 1}, counts)
		require.Equal(t, left, e.times("leave"))
		require.Equal(t, []time.Duration{send}, e.times("Report"))
	}
}

func TestAChildWithAFailedMessageFailsWithItsCounts(t *testing.T) {
	e := newTestTransaction(t, time.Second, activities.UnitResult{Counts: activities.Counts{Failed: 1}, Undelivered: 1})
	e.ExecuteWorkflow(Transaction, seventh)
	var failure *temporal.ApplicationError
	require.ErrorAs(t, e.GetWorkflowError(), &failure)
	require.Equal(t, "failed", failure.Type())
	var counts activities.Counts
	require.NoError(t, failure.Details(&counts))
	require.Equal(t, activities.Counts{Failed: 1}, counts)
}

func TestALocalActivityThatFailsGoesOnAsAnOrdinaryOne(t *testing.T) {
	e := newTestTransaction(t, time.Second, activities.UnitResult{})
	e.OnActivity("Map", mock.Anything, mock.Anything).Return(nothing{}, temporal.NewApplicationError("the store is away", "Fault")).Times(3)
	e.OnActivity("Map", mock.Anything, mock.Anything).Return(nothing{}, nil).Once()
	e.ExecuteWorkflow(Transaction, seventh)
	require.NoError(t, e.GetWorkflowError())
	e.AssertActivityNumberOfCalls(t, "Map", 4)
}
