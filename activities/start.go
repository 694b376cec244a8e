package activities

import (
	"context"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/document"
)

// DocumentStart is what a run of Document is started with.
type DocumentStart struct {
	Ref
	// Shows is set for a run that starts no children, and only shows what the settler reports. It begins with this.
	Shows *DocumentResult `json:",omitempty"`
}

// StartParent starts a document's workflow, unless it is running or the policy forbids a further run.
func (v Display) StartParent(ctx context.Context, d *document.Document, reuse enums.WorkflowIdReusePolicy) error {
	return v.startParent(ctx, d, reuse, nil)
}

// StartParentIfNew is StartParent for a document that has most likely been started. Asking costs much less than a start
// that is refused.
func (v Display) StartParentIfNew(ctx context.Context, d *document.Document) error {
	described, err := v.describe(ctx, d.ID)
	if err != nil || described.GetWorkflowExecutionInfo() != nil {
		return err
	}
	return v.StartParent(ctx, d, enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
}

func (v Display) startParent(ctx context.Context, d *document.Document, reuse enums.WorkflowIdReusePolicy, shows *DocumentResult) error {
	ref := v.Ref(d)
	// An id that is taken is no error, since WorkflowExecutionErrorWhenAlreadyStarted is not set.
	options := client.StartWorkflowOptions{
		ID:                    d.ID,
		TaskQueue:             d.Queue,
		WorkflowTaskTimeout:   ref.TaskTimeout(),
		WorkflowIDReusePolicy: reuse,
		TypedSearchAttributes: ref.Attributes(""),
		StaticSummary:         fmt.Sprintf("Flow %s, %s", d.Flow, formatSize(d.Size)),
		StaticDetails:         Links(v.Namespace, d.ID),
	}
	if _, err := v.Client.ExecuteWorkflow(ctx, options, "Document", DocumentStart{Ref: ref, Shows: shows}); err != nil {
		return fmt.Errorf("start workflow %s: %w", d.ID, err)
	}
	return nil
}

func formatSize(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// StartChild starts a unit's workflow without a parent.
//
// It uses signal-with-start in order to free a stranded child as well. Temporal gives a child its first task only once
// the parent has recorded the start, so a reset of the parent in between leaves it open with no task. A signal makes one.
func (v Display) StartChild(ctx context.Context, d *document.Document, unit Unit, role Role) error {
	in := UnitInput{Ref: v.Ref(d), Unit: unit, Role: role}
	child := ChildOf(in)
	options := client.StartWorkflowOptions{
		TaskQueue:             d.Queue,
		WorkflowTaskTimeout:   in.TaskTimeout(),
		TypedSearchAttributes: in.Attributes(unit.Key),
		StaticSummary:         child.Summary,
		StaticDetails:         pageLink(v.Namespace, "The document", d.ID),
	}
	if _, err := v.Client.SignalWithStartWorkflow(ctx, child.ID, WakeSignal, nil, options, child.Workflow, in); err != nil {
		return fmt.Errorf("start workflow %s: %w", child.ID, err)
	}
	return nil
}

// RestartChild starts a unit's workflow if the unit has work of its own to do, and the workflow is not running.
func (v Display) RestartChild(ctx context.Context, d *document.Document, unit Unit) error {
	described, err := v.describe(ctx, v.childID(d, unit))
	run := described.GetWorkflowExecutionInfo()
	if err != nil || IsRunning(run) {
		return err
	}
	terminated, err := v.terminatedByPerson(ctx, run)
	if err != nil {
		return err
	}
	if terminated {
		return v.StartChild(ctx, d, unit, RoleStop)
	}
	// The ledger is read after Temporal, since starting a child that has just finished would replay it.
	status, err := d.LoadUnitStatus(ctx, unit.First)
	if err != nil {
		return err
	}
	if !status.Unmapped && len(status.Routes) == 0 {
		return nil
	}
	return v.StartChild(ctx, d, unit, RoleWork)
}

func (v Display) childID(d *document.Document, unit Unit) string {
	return ChildOf(UnitInput{Ref: v.Ref(d), Unit: unit}).ID
}
