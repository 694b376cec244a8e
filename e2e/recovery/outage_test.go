package recovery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

func TestATargetThatDeniesEverythingIsDownAndAlertsOnce(t *testing.T) {
	for fanout, count := range map[string]int{"each": 100, "packed": 3000} {
		t.Run(fanout, func(t *testing.T) {
			t.Parallel()
			w, target := web(t, count, "    retry: {max_delay: 2s}\nalert: {http: {url: '${ALERTS}'}}")
			alerts := w.Target("ALERTS")
			target.Always(world.Reply{Status: 401})
			run := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json", "--fanout", fanout)
			w.Await("support is told", func() bool { return len(alerts.Requests()) > 0 })
			require.Contains(t, alerts.Requests()[0].Body, "web is down")
			require.Contains(t, alerts.Requests()[0].Body, "401")
			require.Less(t, len(target.Requests()), 200)

			target.Always(world.Reply{})
			require.Equal(t, ledger.Counts{Sent: int64(count)}, run.Wait(0).Ack().Counts)
			requireEachOnce(t, target, count)
			require.Len(t, alerts.Requests(), 1)
			require.Empty(t, w.Files("data/store/incidents"), "the next outage is a new incident")
		})
	}
}

func TestATargetThatIsDownStopsNeitherIntakeNorTheOtherTarget(t *testing.T) {
	t.Parallel()
	const documents = 60
	w := world.New(t)
	down := w.Target("DOWN")
	up := w.Target("UP")
	down.Always(world.Reply{Status: 503})
	for number := range documents {
		w.Write(fmt.Sprintf("inbox/%d.xml", number), fmt.Sprintf("<all><tx>%d</tx></all>", number))
	}
	w.Worker(w.Write("flow.yaml", `name: f
source: {dir: inbox, every: 200ms}
read: {transaction: /all/tx}
targets:
  down: {http: {url: '${DOWN}/{name}'}, retry: {attempts: 1000, max_delay: 2s}}
  up: {http: {url: '${UP}/{name}'}}`))
	w.Await("the healthy target has everything", func() bool { return len(up.Requests()) == documents })
	down.Always(world.Reply{})
	w.Await("all documents are finished", func() bool { return len(w.Files("data/store/open")) == 0 })
	requireEachOnce(t, down, documents)
	requireEachOnce(t, up, documents)
}

func TestChildrenThatCouldOnlyWaitStartWhenTheTargetIsBack(t *testing.T) {
	t.Parallel()
	const count = 250
	w, target := web(t, count, "    retry: {attempts: 1000, max_delay: 2s}")
	target.Always(world.Reply{Status: 503})
	w.Worker()
	run := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json")
	w.Await("the target is tried", func() bool { return len(target.Requests()) > 0 })
	temporal := w.Temporal()
	document := w.Documents()[0]
	w.Await("the document says why it starts no more", func() bool {
		described, err := temporal.DescribeWorkflowExecution(t.Context(), document, "")
		return err == nil && slices.ContainsFunc(described.GetPendingActivities(), func(step *workflow.PendingActivityInfo) bool {
			return strings.Contains(step.GetLastFailure().GetMessage(), "yet to start: the receiver is down")
		})
	})
	require.Less(t, len(temporal.Workflows("WorkflowType = 'Transaction'")), count)

	target.Always(world.Reply{})
	require.Equal(t, ledger.Counts{Sent: count}, run.Wait(0).Ack().Counts)
	requireEachOnce(t, target, count)
	temporal.AwaitWorkflows("WorkflowType = 'Transaction'", count)
}

func TestChildrenThatAreYetToStartFailWithATargetThatIsGivenUpOn(t *testing.T) {
	t.Parallel()
	const count = 160
	w, target := web(t, count, "    retry: {attempts: 4, max_delay: 2s}")
	target.Always(world.Reply{Status: 503})
	require.Equal(t, ledger.Counts{Failed: count}, w.Ack(3, "run", "flow.yaml", "batch.xml").Counts)
}
