package workflows

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const largeUnit = 32 << 20

func TestTheWindowBoundsSlowChildren(t *testing.T) {
	for bytes, bound := range map[int64]int{100: 64, largeUnit: 8} {
		t.Run(fmt.Sprint(bound), func(t *testing.T) {
			d := newTestDocument(t, int64(2*bound+1))
			d.unitBytes = bytes
			d.childrenTake(10 * time.Minute)
			d.run()
			require.Equal(t, "complete", d.result().Status)
			require.Equal(t, bound, d.mostAtWork)
			require.Equal(t, 20*time.Minute, d.times("child")[2*bound])
		})
	}
}

func TestQuickChildrenAreNotAskedAbout(t *testing.T) {
	d := newTestDocument(t, 40)
	d.unitBytes = largeUnit
	d.childrenTake(5 * time.Second)
	d.run()
	require.Equal(t, []time.Duration{25 * time.Second}, d.times("HandOver"))
	require.Empty(t, d.times("BusyChildren"))
}

func TestAChildThatWaitsForATargetLeavesTheWindow(t *testing.T) {
	d := newTestDocument(t, 10)
	d.unitBytes = largeUnit
	d.childrenTake(time.Hour)
	d.at(3*time.Second, func() {
		// The second signal is as a reset would repeat it, and must not free a second place.
		d.SignalWorkflow(waitingSignal, 5)
		d.SignalWorkflow(waitingSignal, 5)
	})
	d.run()
	require.Equal(t, []time.Duration{3 * time.Second, time.Hour}, d.times("child")[8:])
}

func TestAChildWhoseResultIsLostLeavesTheWindowOnceTemporalIsAsked(t *testing.T) {
	d := newTestDocument(t, 10)
	d.unitBytes = largeUnit
	d.childrenTake(time.Hour)
	d.busy = func(id string) bool { return id != "doc-5" }
	d.run()
	require.Equal(t, []time.Duration{askEvery, time.Hour}, d.times("child")[8:])
}

func TestALostResultIsFoundWhileOtherChildrenComeAndGo(t *testing.T) {
	d := newTestDocument(t, 100)
	d.unitBytes = largeUnit
	d.child = func(ctx workflow.Context, first int64) error {
		if first < 8 {
			return workflow.Sleep(ctx, time.Hour)
		}
		return workflow.Sleep(ctx, time.Second)
	}
	d.busy = func(string) bool { return false }
	d.run()
	require.Equal(t, []time.Duration{askEvery}, d.times("BusyChildren"))
	require.Less(t, d.times("HandOver")[0], 30*time.Second, "one at a time would take 93 s")
}

func TestAStalledWindowIsAskedAboutEverLessOften(t *testing.T) {
	d := newTestDocument(t, 9)
	d.unitBytes = largeUnit
	d.childrenTake(time.Hour)
	d.run()
	require.InDelta(t, 60, len(d.times("BusyChildren")), 5)
}

func TestALastSlowChildDoesNotHoldUpTheSettler(t *testing.T) {
	d := newTestDocument(t, 1)
	d.childrenTake(time.Hour)
	d.run()
	require.Equal(t, []time.Duration{stallAfter}, d.times("HandOver"))
}

func TestALongDocumentContinuesAsNewWithItsCountsAndItsSlowChildren(t *testing.T) {
	d := newTestDocument(t, 800)
	d.child = func(ctx workflow.Context, first int64) error {
		switch first {
		case 1:
			return nonRetryable("invalid", "", activities.Counts{Invalid: 1})
		case 2:
			return workflow.Sleep(ctx, time.Hour)
		default:
			return nil
		}
	}
	d.SetDetachedChildWait(false)
	d.run()
	require.Equal(t, DocumentInput{
		Ref:      testRef,
		Next:     childrenPerRun + 1,
		Actual:   800,
		Finished: activities.Counts{Sent: childrenPerRun - 2, Invalid: 1},
		Window:   []WindowPlace{{ID: "doc-2", First: 2, Weight: 1}},
	}, continuedWith[DocumentInput](d.testEnv))
	// The test's clock also follows the real one while so many children are started, so the time is not exact.
	require.GreaterOrEqual(t, d.elapsed(), stallAfter)
	require.Less(t, d.elapsed(), time.Hour, "the slow child is not waited for")
}

func TestAFullWindowStaysFullOverContinueAsNew(t *testing.T) {
	d := newTestDocument(t, 10)
	d.unitBytes = largeUnit
	d.childrenTake(24 * time.Hour)
	d.at(time.Hour, func() { d.SetContinueAsNewSuggested(true) })
	d.SetDetachedChildWait(false)
	d.run()
	next := continuedWith[DocumentInput](d.testEnv)
	require.Equal(t, int64(9), next.Next)
	require.Len(t, next.Window, 8)

	d = newTestDocument(t, 10)
	d.unitBytes = largeUnit
	d.childrenTake(24 * time.Hour)
	d.at(time.Hour, func() { d.SignalWorkflow(waitingSignal, 1) })
	d.at(2*time.Hour, func() { d.busy = func(id string) bool { return id != "doc-2" } })
	d.ExecuteWorkflow(Document, next)
	started := d.times("child")
	require.Len(t, started, 2)
	require.Equal(t, time.Hour, started[0])
	require.GreaterOrEqual(t, started[1], 2*time.Hour)
	require.LessOrEqual(t, started[1], 2*time.Hour+maxStalledDelay+refreshEvery)
}

func TestARunFromBeforeChildrenWereAskedAboutForgetsThemAsItDid(t *testing.T) {
	d := newTestDocument(t, 17)
	d.unitBytes = largeUnit
	d.childrenTake(time.Hour)
	d.OnGetVersion(changeAskChildren, workflow.DefaultVersion, 1).Return(workflow.DefaultVersion)
	d.run()
	require.Equal(t, 20*time.Second, d.times("child")[16])
	require.Equal(t, []time.Duration{30 * time.Second}, d.times("HandOver"))
	require.Empty(t, d.times("BusyChildren"))
}

func TestAChildThatHasYetToStartIsNeitherAskedAboutNorLeftBehind(t *testing.T) {
	env := newTestEnv(t)
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		start, _ := workflow.NewFuture(ctx)
		w := newWindow(ctx, nil)
		w.enter(ctx, WindowPlace{ID: "doc-1", First: 1, Weight: 1}, start)
		_ = workflow.Sleep(ctx, askEvery)
		w.stalled = true
		if len(w.silent(ctx)) > 0 || w.canPassOn() {
			return errors.New("it is given up too soon")
		}
		_ = workflow.Sleep(ctx, startTimeout)
		if len(w.silent(ctx)) == 0 {
			return errors.New("it is waited for without end")
		}
		return nil
	})
	require.NoError(t, env.GetWorkflowError())
}

func TestAPausedDocumentWithAFullWindowContinuesAsNew(t *testing.T) {
	d := newTestDocument(t, 10)
	d.OnActivity("Plan", mock.Anything, mock.Anything).Return(nil, errors.New("the document is paused")).Once()
	d.OnActivity("Plan", mock.Anything, mock.Anything).After(24*time.Hour).Return(nil, nil)
	d.at(time.Hour, func() { d.SetContinueAsNewSuggested(true) })
	in := DocumentInput{Ref: testRef, Next: 2, Actual: 10, Window: []WindowPlace{{ID: "doc-1", First: 1, Weight: windowSize}}}
	d.ExecuteWorkflow(Document, in)
	require.Equal(t, in, continuedWith[DocumentInput](d.testEnv))
	require.Less(t, d.elapsed(), 2*time.Hour)
}
