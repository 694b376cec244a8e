package workflows

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// testDocument runs Document against stand-ins for the store, the children and the settler.
type testDocument struct {
	*testEnv
	// verdict is what each check returns, unless holds has a hold for it.
	verdict activities.Verdict
	holds   map[string]string
	// unitBytes is the size of each transaction.
	unitBytes int64
	// child is the work of a child. busy is what Temporal says of one when it is asked.
	child func(ctx workflow.Context, first int64) error
	busy  func(id string) bool
	// status is what the settler reports after a hand-over.
	status   string
	wasReset bool

	atWork     int
	mostAtWork int
}

func newTestDocument(t *testing.T, transactions int64) *testDocument {
	d := &testDocument{
		testEnv: newTestEnv(t),
		verdict: activities.Verdict{Actual: transactions},
		holds:   map[string]string{},
		child:   func(workflow.Context, int64) error { return nil },
		busy:    func(string) bool { return true },
		status:  "complete",
	}
	for _, check := range []string{"Split", "Compare", "Screen"} {
		standIn(d.testEnv, check, func(activities.Ref) activities.Verdict {
			verdict := d.verdict
			verdict.Hold = d.holds[check]
			return verdict
		})
	}
	standIn(d.testEnv, "WasReset", func(string) bool { return d.wasReset })
	standIn(d.testEnv, "Plan", d.plan)
	standIn(d.testEnv, "BusyChildren", func(in activities.ChildrenInput) []string {
		return slices.DeleteFunc(in.IDs, func(id string) bool { return !d.busy(id) })
	})
	standIn(d.testEnv, "Cancel", func(activities.Ref) nothing {
		d.status = "cancelled"
		return nothing{}
	})
	standIn(d.testEnv, "HandOver", func(activities.Ref) nothing {
		d.SignalWorkflow(settledSignal, DocumentResult{Status: d.status, Revision: 1})
		return nothing{}
	})
	d.RegisterWorkflowWithOptions(d.runChild, workflow.RegisterOptions{Name: "Transaction"})
	return d
}

func (d *testDocument) plan(in activities.PlanInput) (units []activities.Unit) {
	for first := in.From; first <= d.verdict.Actual && len(units) < in.Limit; first++ {
		units = append(units, activities.Unit{First: first, Count: 1, Bytes: d.unitBytes})
	}
	return units
}

func (d *testDocument) runChild(ctx workflow.Context, in activities.UnitInput) (activities.Counts, error) {
	d.record("child")
	d.atWork++
	d.mostAtWork = max(d.mostAtWork, d.atWork)
	defer func() { d.atWork-- }()
	return activities.Counts{Sent: 1}, d.child(ctx, in.Unit.First)
}

func (d *testDocument) run() { d.ExecuteWorkflow(Document, DocumentInput{Ref: testRef}) }

func (d *testDocument) childrenTake(length time.Duration) {
	d.child = func(ctx workflow.Context, _ int64) error { return workflow.Sleep(ctx, length) }
}

func TestADocumentIsCheckedFannedOutAndSettled(t *testing.T) {
	d := newTestDocument(t, 3)
	d.verdict.Compare = true
	d.verdict.Screen = true
	d.run()
	require.Equal(t, "complete", d.result().Status)
	require.Equal(t, []string{"Split", "Compare", "Screen", "Plan", "child", "HandOver"}, d.steps())
	require.Len(t, d.times("child"), 3)
	require.Zero(t, d.elapsed(), "it waits for no timer")
}

func TestAHeldDocumentWaitsForItsRelease(t *testing.T) {
	checks := []string{"Split", "Compare", "Screen"}
	for i, check := range checks {
		t.Run(check, func(t *testing.T) {
			d := newTestDocument(t, 1)
			d.verdict.Compare = true
			d.verdict.Screen = true
			d.holds[check] = "count"
			d.status = held
			d.at(time.Minute, func() { require.Equal(t, slices.Concat(checks[:i+1], []string{"HandOver"}), d.steps()) })
			// A reset repeats old signals, so a signal alone releases nothing.
			d.at(time.Hour, func() { d.SignalWorkflow(ReleaseSignal, nil) })
			d.at(2*time.Hour, func() {
				clear(d.holds)
				d.status = "complete"
				d.SignalWorkflow(ReleaseSignal, nil)
			})
			d.run()
			require.Equal(t, "complete", d.result().Status)
			require.Equal(t, []time.Duration{0, time.Hour, 2 * time.Hour}, d.times("Split"))
			require.Equal(t, []time.Duration{2 * time.Hour}, d.times("child"))
		})
	}
}

func TestARefusedDocumentFails(t *testing.T) {
	d := newTestDocument(t, 0)
	d.status = refused
	d.run()
	var failure *temporal.ApplicationError
	require.ErrorAs(t, d.GetWorkflowError(), &failure)
	require.Equal(t, "Refused", failure.Type())
	require.Equal(t, []string{"Split", "HandOver"}, d.steps())
}

func TestCancellingAHeldDocumentSettlesIt(t *testing.T) {
	d := newTestDocument(t, 1)
	d.holds["Split"] = "count"
	d.status = held
	d.at(time.Hour, d.CancelWorkflow)
	d.run()
	require.True(t, temporal.IsCanceledError(d.GetWorkflowError()))
	require.Equal(t, []string{"Split", "HandOver", "Cancel", "HandOver"}, d.steps())
}

func TestCancellingStartsNoMoreChildrenAndCancelsNone(t *testing.T) {
	d := newTestDocument(t, 100)
	d.child = func(ctx workflow.Context, _ int64) error {
		if err := workflow.Sleep(ctx, time.Minute); err != nil {
			d.record("child cancelled")
		}
		return nil
	}
	d.at(time.Second, d.CancelWorkflow)
	d.run()
	require.True(t, temporal.IsCanceledError(d.GetWorkflowError()))
	require.Equal(t, []string{"Split", "Plan", "child", "Cancel", "HandOver"}, d.steps())
	require.Len(t, d.times("child"), windowSize)
}

func TestOnlyAFinalReportOfTheSettlerEndsADocument(t *testing.T) {
	d := newTestDocument(t, 1)
	d.status = running
	d.at(time.Minute, func() { d.SignalWorkflow(settledSignal, DocumentResult{Status: held, Revision: 1}) })
	d.at(time.Hour, func() { d.SignalWorkflow(settledSignal, DocumentResult{Status: "partial", Revision: 2}) })
	d.run()
	require.ErrorContains(t, d.GetWorkflowError(), "Revision 2 is partial")
}

func TestARunThatShowsAReplayStartsNothingUnlessItIsReset(t *testing.T) {
	shows := DocumentInput{Ref: testRef, Shows: &DocumentResult{Status: running, Reason: "paused", Revision: 1, Actual: 2}}

	d := newTestDocument(t, 2)
	d.at(time.Hour, func() { d.SignalWorkflow(settledSignal, DocumentResult{Status: "complete", Revision: 2}) })
	d.ExecuteWorkflow(Document, shows)
	require.Equal(t, DocumentResult{Status: "complete", Revision: 2}, d.result())
	require.Equal(t, []string{"WasReset"}, d.steps())

	d = newTestDocument(t, 2)
	d.wasReset = true
	d.ExecuteWorkflow(Document, shows)
	require.Equal(t, []string{"WasReset", "Split", "Plan", "child", "HandOver"}, d.steps())
}

func TestADocumentContinuesAsNewWhileItWaitsForTheSettler(t *testing.T) {
	d := newTestDocument(t, 2)
	d.status = running
	d.at(time.Minute, func() {
		d.SetContinueAsNewSuggested(true)
		d.SignalWorkflow(settledSignal, DocumentResult{Status: running})
	})
	d.run()
	require.Equal(t, int64(3), continuedWith[DocumentInput](d.testEnv).Next)
}

func TestALaterRunGoesOnUnlessItComesOfAReset(t *testing.T) {
	later := DocumentInput{Ref: testRef, Next: 4, Actual: 5}

	d := newTestDocument(t, 5)
	d.ExecuteWorkflow(Document, later)
	require.Equal(t, []string{"WasReset", "Plan", "child", "HandOver"}, d.steps())
	require.Len(t, d.times("child"), 2)

	d = newTestDocument(t, 5)
	d.wasReset = true
	d.ExecuteWorkflow(Document, later)
	require.Equal(t, []string{"WasReset", "Split", "Plan", "child", "HandOver"}, d.steps())
	require.Len(t, d.times("child"), 5)
}
