package workflows

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// testSettler runs Settle against stand-ins for the store and the parent.
type testSettler struct {
	*testEnv
	// barrier is what a check finds. notifications are the routes of each revision of the acknowledgement.
	barrier       activities.SurveyResult
	notifications []activities.Route
	undelivered   int64

	revision int
	reports  []DocumentResult
}

func newTestSettler(t *testing.T, status string) *testSettler {
	s := &testSettler{testEnv: newTestEnv(t)}
	s.barrier.Status = status
	standIn(s.testEnv, "Survey", func(activities.SurveyInput) activities.SurveyResult { return s.barrier })
	standIn(s.testEnv, "SendWhole", doNothing[activities.SendWholeInput])
	standIn(s.testEnv, "Acknowledge", func(activities.Ref) (issued activities.AcknowledgeResult) {
		s.revision++
		issued.Status = s.barrier.Status
		issued.Revision = s.revision
		issued.Routes = s.notifications
		return issued
	})
	standIn(s.testEnv, "Finish", func(activities.Ref) int64 { return s.undelivered })
	s.OnSignalExternalWorkflow(mock.Anything, testRef.Document, "", settledSignal, mock.Anything).Return(func(_, _, _, _ string, report any) error {
		s.reports = append(s.reports, report.(DocumentResult))
		return nil
	})
	return s
}

func (s *testSettler) run()  { s.ExecuteWorkflow(Settle, testRef) }
func (s *testSettler) wake() { s.SignalWorkflow(activities.WakeSignal, nil) }

// sendTakes makes each send of a route last for a time, and records its end under the route's title.
func (s *testSettler) sendTakes(title string, length time.Duration) activities.Route {
	in := activities.SendWholeInput{Ref: testRef, Route: activities.Route{Title: title}}
	s.OnActivity("SendWhole", mock.Anything, in).After(length).Run(func(mock.Arguments) { s.record(title) }).Return(nothing{}, nil)
	return in.Route
}

// wakeOften sends a thousand wakes in each of the first nine seconds.
func (s *testSettler) wakeOften() {
	for second := range time.Duration(9) {
		s.at((second+1)*time.Second, func() {
			for range 999 {
				s.SignalWorkflowSkippingWorkflowTask(activities.WakeSignal, nil)
			}
			s.wake()
		})
	}
}

func TestTheSettlerAcknowledgesAtOnceWhenNothingIsOpen(t *testing.T) {
	s := newTestSettler(t, "complete")
	s.notifications = []activities.Route{{Title: "acknowledge"}}
	s.run()
	require.Equal(t, DocumentResult{Status: "complete", Revision: 1}, s.result())
	require.Equal(t, []string{"Survey", "Acknowledge", "SendWhole", "Finish"}, s.steps())
	require.Equal(t, []DocumentResult{s.result()}, s.reports)
	require.Zero(t, s.elapsed())
}

func TestTheSettlerPollsEverLessOften(t *testing.T) {
	s := newTestSettler(t, running)
	s.at(15*time.Minute, func() { s.barrier.Status = "complete" })
	s.run()
	var delays []float64
	checks := s.times("Survey")
	for i := 1; i < len(checks); i++ {
		delays = append(delays, (checks[i] - checks[i-1] - minCheckDelay).Seconds())
	}
	require.Equal(t, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}, delays)
	require.Equal(t, []DocumentResult{{Status: running}, s.result()}, s.reports, "the same counts are reported once")
}

func TestAWakeIsAnsweredAtOnceAndABurstOfThemTogether(t *testing.T) {
	s := newTestSettler(t, running)
	for i := range time.Duration(20) {
		s.at(time.Hour+i*10*time.Millisecond, s.wake)
	}
	s.at(time.Hour+time.Second, func() {
		s.barrier.Status = "complete"
		s.wake()
	})
	s.run()
	checks := slices.DeleteFunc(s.times("Survey"), func(at time.Duration) bool { return at < time.Hour })
	require.Equal(t, []time.Duration{time.Hour, time.Hour + minCheckDelay, time.Hour + time.Second}, checks)
}

func TestASlowRouteIsSentOnceAndHoldsUpNoOther(t *testing.T) {
	s := newTestSettler(t, running)
	slow := s.sendTakes("slow", time.Hour)
	quick := s.sendTakes("quick", time.Minute)
	s.barrier.Routes = []activities.Route{slow, quick}
	s.at(time.Minute-time.Millisecond, func() { s.barrier.Routes = []activities.Route{slow} })
	s.at(time.Hour-time.Millisecond, func() { s.barrier = activities.SurveyResult{Status: "complete"} })
	s.run()
	require.Equal(t, []time.Duration{time.Minute}, s.times("quick"))
	require.Equal(t, []time.Duration{time.Hour}, s.times("slow"))
	require.Equal(t, []time.Duration{time.Hour}, s.times("Acknowledge"), "the end of a send wakes the settler")
}

func TestAWakeDoesNotWaitForAnAlertThatIsBeingRetried(t *testing.T) {
	s := newTestSettler(t, "partial")
	s.notifications = []activities.Route{s.sendTakes("alert", time.Hour)}
	s.at(time.Minute, s.wake)
	s.run()
	require.Equal(t, []time.Duration{0, time.Minute}, s.times("Acknowledge"))
	require.Equal(t, []time.Duration{time.Hour, 2 * time.Hour}, s.times("alert"), "the new revision gets a send of its own")
	require.Equal(t, 2, s.result().Revision)
}

func TestTheSettlerFailsIfItsOwnMessagesDid(t *testing.T) {
	s := newTestSettler(t, "partial")
	s.undelivered = 2
	s.run()
	var failure *temporal.ApplicationError
	require.ErrorAs(t, s.GetWorkflowError(), &failure)
	require.Contains(t, failure.Message(), "2 messages were not delivered")
}

func TestTheSettlerPutsContinueAsNewOffUntilItsSendHasEnded(t *testing.T) {
	s := newTestSettler(t, running)
	s.barrier.Routes = []activities.Route{s.sendTakes("batch", time.Hour)}
	s.at(time.Minute, func() { s.SetContinueAsNewSuggested(true) })
	s.run()
	require.Equal(t, testRef, continuedWith[activities.Ref](s.testEnv))
	require.Equal(t, time.Hour, s.elapsed())
}

func TestTheSettlerContinuesAsNewLongBeforeTheLimitOnSignals(t *testing.T) {
	s := newTestSettler(t, running)
	s.barrier.Routes = []activities.Route{s.sendTakes("batch", time.Hour)}
	s.wakeOften()
	s.run()
	require.Equal(t, testRef, continuedWith[activities.Ref](s.testEnv))
	require.Equal(t, 6*time.Second, s.elapsed())
}

func TestASettlerThatIsStuckInAStepContinuesAsNewBeforeTheLimits(t *testing.T) {
	limits := map[string]func(*testSettler){
		"signals": (*testSettler).wakeOften,
		"history": func(s *testSettler) {
			s.at(6*time.Second, func() {
				s.SetCurrentHistoryLength(maxHistory + 1)
				s.wake()
			})
		},
	}
	steps := map[string]any{"Survey": activities.SurveyResult{}, "Acknowledge": activities.AcknowledgeResult{}}
	for limit, approach := range limits {
		for step, result := range steps {
			t.Run(limit+" in "+step, func(t *testing.T) {
				s := newTestSettler(t, "complete")
				s.OnActivity(step, mock.Anything, mock.Anything).After(time.Hour).Return(result, nil)
				approach(s)
				s.run()
				require.Equal(t, testRef, continuedWith[activities.Ref](s.testEnv))
				require.Equal(t, 6*time.Second, s.elapsed())
			})
		}
	}
}

func TestARunFromBeforeStepsWereLeftWaitsForItsStep(t *testing.T) {
	s := newTestSettler(t, running)
	s.OnGetVersion(changeLeaveSteps, workflow.DefaultVersion, 1).Return(workflow.DefaultVersion)
	s.OnActivity("Survey", mock.Anything, mock.Anything).After(time.Hour).Return(s.barrier, nil)
	s.wakeOften()
	s.run()
	require.Equal(t, testRef, continuedWith[activities.Ref](s.testEnv))
	require.Equal(t, time.Hour+minCheckDelay, s.elapsed())
}

func TestManySendsShareOneCheckOfTheBarrier(t *testing.T) {
	s := newTestSettler(t, running)
	const count = 3 * manySends
	s.barrier.Routes = []activities.Route{s.sendTakes("first", time.Millisecond)}
	for i := range count - 1 {
		s.barrier.Routes = append(s.barrier.Routes, s.sendTakes(strconv.Itoa(i), time.Hour))
	}
	s.at(minCheckDelay, func() { s.barrier = activities.SurveyResult{Status: "complete"} })
	s.run()
	checks := s.times("Survey")
	require.Len(t, checks, 2)
	require.GreaterOrEqual(t, checks[1], count*gatherPerSend, "the end of one send among many brings no check")
}

func TestTheSettlerOfASmallDocumentTellsItsParentByAStep(t *testing.T) {
	s := newTestSettler(t, "complete")
	var told []DocumentResult
	standIn(s.testEnv, "Tell", func(in activities.TellInput) nothing {
		told = append(told, in.Result)
		return nothing{}
	})
	small := testRef
	small.SmallInput = true
	s.ExecuteWorkflow(Settle, small)
	require.Equal(t, []string{"Survey", "Acknowledge", "Tell", "Finish"}, s.steps())
	require.Equal(t, []DocumentResult{s.result()}, told)
	require.Empty(t, s.reports)
}
