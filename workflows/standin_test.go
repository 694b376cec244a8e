package workflows

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdkactivity "go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

var testRef = activities.Ref{Document: "doc", Flow: "flow"}

// testEnv runs one workflow under a clock that skips ahead, and records when its stand-in steps are called.
type testEnv struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	began time.Time

	mutex sync.Mutex
	calls []call
}

type call struct {
	name string
	at   time.Duration
}

func newTestEnv(t *testing.T) *testEnv {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetStartTime(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))
	env.SetWorkflowRunTimeout(30 * 24 * time.Hour)
	env.SetTestTimeout(time.Minute)
	return &testEnv{TestWorkflowEnvironment: env, t: t, began: env.Now()}
}

// standIn registers a step under its name in history.
func standIn[In, Out any](e *testEnv, name string, step func(In) Out) {
	e.RegisterActivityWithOptions(func(_ context.Context, in In) (Out, error) {
		e.record(name)
		return step(in), nil
	}, sdkactivity.RegisterOptions{Name: name})
}

// nothing is the result of a step that has none.
type nothing struct{}

func doNothing[In any](In) nothing { return nothing{} }

func (e *testEnv) elapsed() time.Duration { return e.Now().Sub(e.began) }

func (e *testEnv) record(name string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.calls = append(e.calls, call{name, e.elapsed()})
}

// times returns when a step was called.
func (e *testEnv) times(name string) (times []time.Duration) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, c := range e.calls {
		if c.name == name {
			times = append(times, c.at)
		}
	}
	return times
}

// steps returns the names of the calls in order, with repeats in a row given once.
func (e *testEnv) steps() (names []string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, c := range e.calls {
		names = append(names, c.name)
	}
	return slices.Compact(names)
}

func (e *testEnv) at(delay time.Duration, do func()) { e.RegisterDelayedCallback(do, delay) }

func (e *testEnv) result() (result DocumentResult) {
	e.t.Helper()
	require.NoError(e.t, e.GetWorkflowResult(&result))
	return result
}

// continuedWith requires that the workflow has continued as new, and returns the next run's input.
func continuedWith[In any](e *testEnv) (in In) {
	e.t.Helper()
	var next *workflow.ContinueAsNewError
	require.ErrorAs(e.t, e.GetWorkflowError(), &next)
	require.NoError(e.t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &in))
	return in
}
