package faults_test

import (
	"context"
	"os/exec"

	"example.com/tranche/internal/testkit/world"
)

// diagnose logs where a document stands whose round has failed.
func (r *round) diagnose() {
	r.T.Log("faults:", r.injected)
	if !r.T.Failed() {
		return
	}
	records, _ := exec.Command("find", r.Path("data/store/documents"), "-type", "f", "-not", "-name", ".*", "-printf", "%P ").Output()
	r.T.Logf("records: %.6000s", records)
	r.T.Log(r.Starter(world.AnyStatus, "status", r.document).Stdout())
	temporal := r.Temporal()
	defer temporal.Close()
	running, _ := temporal.Find("ExecutionStatus = 'Running'")
	for _, found := range running[:min(len(running), 10)] {
		described, _ := temporal.DescribeWorkflowExecution(context.Background(), found.Execution.WorkflowId, "")
		r.T.Logf("%s is running: task %v, activities %v, children %v", found.Execution.WorkflowId,
			described.GetPendingWorkflowTask(), described.GetPendingActivities(), described.GetPendingChildren())
	}
}
