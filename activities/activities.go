// Package activities is the steps that Tranche's workflows take. Each is a thin call into a package under internal/step,
// can be repeated safely, and lets only ids, keys and counts reach Temporal.
//
// The steps of the parent workflow are in document.go, those of a child in unit.go, and those of the settler in
// settle.go. Those of a child that only shows or stops are in revisit.go. Their names are in recorded histories, so
// Survey (which checks the barrier) and Screen (which checks max_invalid) keep theirs.
//
// A [Display] keeps the web UI in step with the store.
//
// A [Guard] wraps every step and decides about retries (retry.go). A step that has to wait, such as for a receiver, fails
// with the time of its next try. A passing error is tried again with a growing delay. A permanent one is mended, or
// holds the document (permanent.go). A [Waker] cuts the delays short when there is a reason to.
package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/stage"
)

// Activities holds what the steps depend on. Its exported methods are the activities.
type Activities struct {
	Engine *engine.Engine
	Client client.Client
}

// Counts are transactions by outcome.
type Counts = ledger.Counts

// Unit is the transactions of one child workflow.
type Unit = pipeline.Unit

// Route is a target, or another output, that has messages to send.
type Route = document.Route

var errRunOver = errors.New("the workflow run that this step belongs to is over")

// enter opens the document, and returns the round of a unit that this run works on: a further one, if it is a replay.
func (a *Activities) enter(ctx context.Context, ref Ref, first int64) (*document.Document, ledger.Listing, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return nil, ledger.Listing{}, err
	}
	round, err := a.Engine.Stage.Enter(ctx, d, first, stage.Run{ID: runID(ctx), Check: a.requireRunning})
	return d, round, err
}

// requireRunning fails if the workflow run of the present step has ended, as it has after a reset.
func (a *Activities) requireRunning(ctx context.Context) error {
	execution := activity.GetInfo(ctx).WorkflowExecution
	described, err := a.Client.DescribeWorkflowExecution(ctx, execution.ID, execution.RunID)
	if err != nil {
		return fmt.Errorf("asking Temporal about workflow %s: %w", execution.ID, err)
	}
	if described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return errRunOver
	}
	return nil
}

func runID(ctx context.Context) string { return activity.GetInfo(ctx).WorkflowExecution.RunID }
