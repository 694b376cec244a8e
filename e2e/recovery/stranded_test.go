package recovery_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/tranche/activities"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/testkit/world"
)

// A reset of the parent strands a child only within a moment that a test cannot aim at. A start that is delayed for a
// day leaves the same thing behind: the child's id is taken by a running workflow with one event and no task.
func TestAChildThatNeverHadATaskIsFreed(t *testing.T) {
	t.Parallel()
	w, target := web(t, 3, "")
	w.Write("flow.yaml", strings.Replace(w.Read("flow.yaml"), "targets:", "  expect: {count: /StatementBatch/Trailer/Count}\ntargets:", 1))
	w.Write("batch.xml", strings.Replace(w.Read("batch.xml"), "<Count>3<", "<Count>4<", 1))
	w.Worker()
	id := w.Ack(3, "resume", w.Ack(world.AnyStatus, "run", "flow.yaml", "batch.xml", "--detach").Document).Document // split, and held

	store, err := stores.Open(t.Context(), w.Path("data/store"))
	require.NoError(t, err)
	e := engine.New(engine.Options{Store: store, Logger: slog.New(slog.DiscardHandler), Environment: func(name string) (string, bool) {
		return w.Env[name], true
	}})
	d, err := e.Document(t.Context(), id)
	require.NoError(t, err)
	in := activities.UnitInput{Ref: activities.Ref{Document: id, Flow: d.Flow, Embedded: true}}
	require.NoError(t, e.Units.Each(t.Context(), d, func(last activities.Unit) error { in.Unit = last; return nil }))
	require.NoError(t, e.Close())
	temporal := w.Temporal()
	child := activities.ChildOf(in)
	stranded, err := temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: child.ID, TaskQueue: d.Queue, StartDelay: 24 * time.Hour}, child.Workflow, in)
	require.NoError(t, err)

	release := w.Start("starter", "release", id)
	temporal.AwaitWorkflows("WorkflowType = 'Transaction' AND ExecutionStatus = 'Completed'", 2)
	w.Ack(0, "resume", id) // which looks the document over at once, where a worker does so every 30 s
	release.Wait(0)
	requireEachOnce(t, target, 3)
	require.NoError(t, stranded.GetWithOptions(t.Context(), nil, client.WorkflowRunGetOptions{DisableFollowingRuns: true}), "that very run did the work")
}
