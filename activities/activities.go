// Package activities is the steps that Tranche's workflows take. Each is a thin call into the engine, can be repeated
// safely, and lets only ids, keys and counts reach Temporal.
package activities

import (
	"context"
	"errors"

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

// Route is a target, or another way out, that has messages to send.
type Route = document.Route

var errRunOver = errors.New("the workflow run that this step belongs to is over")

// enter opens the document, and returns the round of a unit that this run works on: a further one, if it is a replay.
func (a *Activities) enter(ctx context.Context, ref Ref, first int64) (*document.Document, ledger.Listing, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return nil, ledger.Listing{}, err
	}
	execution := activity.GetInfo(ctx).WorkflowExecution
	round, err := a.Engine.Stage.Enter(ctx, d, first, stage.Run{ID: execution.RunID, Check: func(ctx context.Context) error {
		described, err := a.Client.DescribeWorkflowExecution(ctx, execution.ID, execution.RunID)
		if err == nil && described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			return errRunOver
		}
		return err
	}})
	return d, round, err
}

func runID(ctx context.Context) string { return activity.GetInfo(ctx).WorkflowExecution.RunID }
