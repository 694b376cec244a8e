package service

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
	"example.com/tranche/workflows"
)

// unmappableStore fails to stage anything, and so stops the step Map, for as long as it is away.
type unmappableStore struct {
	store.Store
	away *atomic.Bool
}

func (s unmappableStore) Create(ctx context.Context, name string) (store.Writer, error) {
	if s.away.Load() && strings.Contains(name, "/staged/") {
		return nil, errors.New("the store is away")
	}
	return s.Store.Create(ctx, name)
}

// parentHistory returns the events of the document's workflow so far, and how many there are of each type.
func (r *running) parentHistory() (*history.History, map[enums.EventType]int) {
	var all history.History
	counts := map[enums.EventType]int{}
	events := r.service.cluster.Client.GetWorkflowHistory(r.Context(), r.d.ID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		require.NoError(r, err)
		all.Events = append(all.Events, event)
		counts[event.GetEventType()]++
	}
	return &all, counts
}

func (r *running) busyChildren(numbers ...int64) []string {
	var in activities.ChildrenInput
	for _, number := range numbers {
		in.IDs = append(in.IDs, childID(r.d.ID, activities.Unit{First: number, Count: 1}))
	}
	busy, err := (&activities.Activities{Client: r.service.cluster.Client}).BusyChildren(r.Context(), in)
	require.NoError(r, err)
	return busy
}

func TestChildrenThatCannotMapKeepTheirPlacesInTheWindow(t *testing.T) {
	var away atomic.Bool
	away.Store(true)
	r := submit(t, 70, func(s store.Store) store.Store { return unmappableStore{s, &away} })
	r.start(func() error { return errors.New("nothing can be sent") })

	// The parent's first activity is Split, and each further one a question about its children.
	require.Eventually(t, func() bool {
		_, counts := r.parentHistory()
		return counts[enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED] >= 3
	}, time.Minute, 500*time.Millisecond)
	_, counts := r.parentHistory()
	require.Equal(t, 64, counts[enums.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED])
	require.Equal(t, []string{r.d.ID + "-1"}, r.busyChildren(1, 70), "one is mapping, and the other does not exist")

	// Children that cannot send make room for the rest.
	away.Store(false)
	require.Eventually(t, func() bool {
		_, counts := r.parentHistory()
		return counts[enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_STARTED] == 70 && len(r.busyChildren(1)) == 0
	}, time.Minute, 500*time.Millisecond)
	require.Empty(t, r.files("out"))

	r.trouble.Store(nil)
	require.Equal(t, ack.Complete, r.wait().Status)
	require.Len(t, r.files("out"), 70)
	require.Empty(t, r.busyChildren(1))

	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflow(workflows.Document)
	events, _ := r.parentHistory()
	options := worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: r.d.ID}}
	require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), events, options))
}
