package recovery_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/activities"
	"example.com/tranche/internal/testkit/world"
)

var invalidRows = flag.Int("invalid", 20_000, "the number of invalid transactions whose workflows are counted")

func TestTheWorkflowsOfManyInvalidTransactionsAreBounded(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("a.xml", "<all>"+strings.Repeat("<tx>x</tx>", *invalidRows)+"</all>")
	flow := func(as string) string {
		return w.Write("flow.yaml", "name: f\nread: {transaction: /all/tx}\nmap: {n: {path: ., "+as+"}}\ntargets: {t: {dir: out, per: document, format: jsonl}}")
	}
	document := w.Ack(3, "run", flow("as: integer"), "a.xml").Document
	w.Worker()
	temporal := w.Temporal()
	temporal.AwaitWorkflows("WorkflowType = 'Transaction' AND ExecutionStatus = 'Failed'", activities.MaxShownFailures)
	temporal.AwaitWorkflows(activities.NeedsPerson, 1)
	var bytes int64
	runs := temporal.Workflows(fmt.Sprintf("Document = %q", document))
	for _, run := range runs {
		bytes += run.GetHistorySizeBytes()
	}
	t.Logf("%d runs with %d bytes of history", len(runs), bytes)
	require.Less(t, bytes, int64(1<<20))

	w.Ack(0, "replay", document, "--flow", flow("as: string"))
	temporal.AwaitWorkflows("WorkflowType = 'Transaction' AND ExecutionStatus = 'Completed'", activities.MaxShownFailures)
	temporal.AwaitWorkflows(activities.NeedsPerson, 0)
}
