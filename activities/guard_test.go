package activities

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/delivery"
)

// guardedSite has one document, and runs stand-in steps on it under the guard.
type guardedSite struct {
	*enginetest.Site
	document *document.Document
}

func newGuardedSite(t *testing.T) guardedSite {
	s := enginetest.New(t)
	f := s.Flow("name: pay\nread: {transaction: /b/t}\ntargets: {out: {dir: '${OUT}'}}")
	return guardedSite{s, s.Submit(f, "<b><t>1</t></b>")}
}

// failure returns what Temporal is told of a step's error.
func (s guardedSite) failure(stepError error) *temporal.ApplicationError {
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{&Guard{Engine: s.Engine}}})
	env.RegisterActivityWithOptions(func(context.Context, Ref) error { return stepError }, activity.RegisterOptions{Name: "Step"})
	_, err := env.ExecuteActivity("Step", Ref{Document: s.document.ID, Flow: s.document.Flow})
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	require.True(s.T, ok, err)
	require.False(s.T, failure.NonRetryable())
	return failure
}

func TestTheTextOfAnErrorGoesToTheStoreAndNotToHistory(t *testing.T) {
	s := newGuardedSite(t)
	failure := s.failure(errors.New("the amount 1002.50 is odd"))
	require.Equal(t, codeFault, failure.Type())
	require.NotContains(t, failure.Error(), "1002.50")

	faults, err := s.Store.List(t.Context(), "faults")
	require.NoError(t, err)
	require.Len(t, faults, 1)
	require.Contains(t, failure.Message(), faults[0].Name)
}

func TestAWaitingStepIsTriedAgainWhenItAsks(t *testing.T) {
	failure := newGuardedSite(t).failure(&delivery.Later{Delay: time.Minute, Reason: "one message is open", Cause: "reply 1002.50"})
	require.Equal(t, codeWaiting, failure.Type())
	require.Equal(t, time.Minute, failure.NextRetryDelay())
	require.Equal(t, "one message is open", failure.Message())
}

func TestAStepOfAHeldDocumentSleepsUnderACodeThatAReleaseWakes(t *testing.T) {
	s := newGuardedSite(t)
	_, err := s.document.Hold(t.Context(), document.HoldMismatch.Once(), "the count is wrong")
	require.NoError(t, err)
	require.Equal(t, codeHalted, s.failure(&delivery.Later{Reason: "the document is held"}).Type())
}

func TestAFullDiskIsNamed(t *testing.T) {
	require.Equal(t, codeDiskFull, newGuardedSite(t).failure(fmt.Errorf("writing: %w", syscall.ENOSPC)).Type())
}
