package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// troubledStore asks trouble before it begins a delivery log for a target, which only the step Send does.
type troubledStore struct {
	store.Store
	trouble *atomic.Pointer[func() error]
}

func (s troubledStore) CreateLog(ctx context.Context, name string) (store.Log, error) {
	if trouble := s.trouble.Load(); trouble != nil && strings.Contains(name, "target-0") {
		return nil, (*trouble)()
	}
	return s.Store.CreateLog(ctx, name)
}

// running is one document on an embedded server.
type running struct {
	*testing.T
	service *Service
	dir     string
	d       *document.Document
	trouble atomic.Pointer[func() error]
}

func submitThree(t *testing.T) *running {
	return submit(t, 3, func(s store.Store) store.Store { return s })
}

func submit(t *testing.T, transactions int, wrap func(store.Store) store.Store) *running {
	if testing.Short() {
		t.Skip("it waits for the timers of a real Temporal server")
	}
	r := &running{T: t, dir: t.TempDir()}
	t.Setenv("TRANCHE_DATA", filepath.Join(r.dir, "data"))
	t.Setenv("TRANCHE_STORE", "")
	t.Setenv("TEMPORAL_ADDRESS", "")
	t.Setenv("OUT", r.dir)
	var err error
	r.service, err = Open(t.Context(), Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.service.Close()) })
	engine := r.service.Engine
	engine.Store = troubledStore{wrap(engine.Store), &r.trouble}

	path := filepath.Join(r.dir, "flow.yaml")
	text := "name: f\nread: {transaction: /all/tx}\ntargets: {files: {dir: '${OUT}/out'}}\nalert: {dir: '${OUT}/alerts'}"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := engine.Flows.Open(path, flows.ToRun)
	require.NoError(t, err)
	var elements strings.Builder
	for number := 1; number <= transactions; number++ {
		fmt.Fprintf(&elements, "<tx>%d</tx>", number)
	}
	content := strings.NewReader("<all>" + elements.String() + "</all>")
	r.d, _, err = engine.Intake.Submit(t.Context(), intake.Submission{Flow: f, Name: "a.xml", Content: content, Queue: FlowQueue(f)})
	require.NoError(t, err)
	require.NoError(t, r.service.Serve(t.Context(), r.d.Queue))
	return r
}

func (r *running) start(trouble func() error) {
	r.trouble.Store(&trouble)
	require.NoError(r, r.service.Start(r.Context(), r.d))
}

func (r *running) wait() *ack.Acknowledgement {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	a, err := r.service.Wait(ctx, r.d)
	require.NoError(r, err)
	return a
}

func (r *running) files(folder string) []string {
	names, err := filepath.Glob(filepath.Join(r.dir, folder, "*"))
	require.NoError(r, err)
	return names
}

// asleep waits until the first child's step has a retry delay above the given one, and returns the step.
func (r *running) asleep(code string, above time.Duration) (step *workflow.PendingActivityInfo) {
	child := childID(r.d.ID, activities.Unit{First: 1, Count: 1})
	require.Eventually(r, func() bool {
		described, _ := r.service.cluster.Client.DescribeWorkflowExecution(r.Context(), child, "")
		for _, step = range described.GetPendingActivities() {
			if step.GetLastFailure().GetApplicationFailureInfo().GetType() == code && step.GetCurrentRetryInterval().AsDuration() > above {
				return true
			}
		}
		return false
	}, time.Minute, 20*time.Millisecond)
	return step
}

func TestAPanicInAStepHoldsTheDocumentWithOneAlert(t *testing.T) {
	r := submitThree(t)
	r.start(func() error { panic("out of its depth") })
	held := r.wait()
	require.Equal(t, ack.Held, held.Status)
	require.Contains(t, held.Reason, "Send cannot go on: the program panicked: out of its depth")
	r.asleep("Halted", time.Second)
	require.Len(t, r.files("alerts"), 1)
	require.Empty(t, r.files("out"))

	r.trouble.Store(nil)
	require.NoError(t, r.service.Release(t.Context(), r.d))
	require.Equal(t, ack.Complete, r.wait().Status)
	require.Len(t, r.files("out"), 3)
	require.Len(t, r.files("alerts"), 1)
}

func TestAPassingErrorIsNotedOnceAndAPausedDocumentSleepsUntilItIsResumed(t *testing.T) {
	r := submitThree(t)
	var failures atomic.Int64
	r.start(func() error { return fmt.Errorf("try %d: %w", failures.Add(1), errors.New("the store is away")) })
	r.asleep("Fault", 300*time.Millisecond)
	require.Eventually(t, func() bool {
		status, err := inspect.Acknowledgement(t.Context(), r.d)
		return err == nil && strings.Contains(status.Reason, "Send fails") && strings.Contains(status.Reason, "the store is away")
	}, time.Minute, 20*time.Millisecond)
	require.Greater(t, failures.Load(), int64(6))
	require.Len(t, r.files("data/store/faults"), 1)

	require.NoError(t, r.d.Pause(t.Context()))
	r.trouble.Store(nil)
	step := r.asleep("Halted", 7*time.Second)
	require.NoError(t, r.d.Resume(t.Context()))
	require.NoError(t, r.service.Resume(t.Context(), r.d))
	require.Equal(t, ack.Complete, r.wait().Status)
	require.True(t, time.Now().Before(step.GetNextAttemptScheduleTime().AsTime()), "it was woken, and did not sleep its delay out")
	stall, err := r.d.Stall(t.Context())
	require.NoError(t, err)
	require.Empty(t, stall)
}
