package activities

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/intake"
)

// terminatedRuns is a Temporal in which somebody has terminated every workflow. It panics at a search or a start.
type terminatedRuns struct {
	client.Client
	by        string
	described []string
}

func (c *terminatedRuns) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	c.described = append(c.described, id)
	run := &workflow.WorkflowExecutionInfo{Status: enums.WORKFLOW_EXECUTION_STATUS_TERMINATED}
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: run}, nil
}

func (c *terminatedRuns) GetWorkflowHistory(context.Context, string, string, bool, enums.HistoryEventFilterType) client.HistoryEventIterator {
	return c
}

func (c *terminatedRuns) HasNext() bool { return true }

func (c *terminatedRuns) Next() (*history.HistoryEvent, error) {
	end := &history.WorkflowExecutionTerminatedEventAttributes{Identity: c.by}
	attributes := &history.HistoryEvent_WorkflowExecutionTerminatedEventAttributes{WorkflowExecutionTerminatedEventAttributes: end}
	return &history.HistoryEvent{Attributes: attributes}, nil
}

func TestOnlyAPersonsTerminationCancelsADocument(t *testing.T) {
	for by, want := range map[string]string{"history-service": ack.Running, "webui": ack.Cancelled, "": ack.Cancelled} {
		s := newGuardedSite(t)
		display := Display{Engine: s.Engine, Client: &terminatedRuns{by: by}}
		_, err := display.CancelIfTerminated(t.Context(), s.document)
		require.NoError(t, err)
		require.Equal(t, want, s.Status(s.document).Phase(), by)
	}
}

func TestAFileThatComesAgainLooksOnlyAtItsPredecessor(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow("name: pay\nread: {transaction: /b/t}\ntargets: {out: {dir: '${OUT}'}}")
	refused := s.Submit(f, "<b><t>")
	require.Equal(t, ack.Refused, s.Run(refused).Status)
	again, _, err := s.Intake.Submit(t.Context(), intake.Submission{Flow: f, Name: "b.xml", Content: strings.NewReader("<b><t>"), Again: true})
	require.NoError(t, err)
	temporal := &terminatedRuns{}
	require.NoError(t, Display{Engine: s.Engine, Client: temporal}.showReplaced(t.Context(), again))
	require.Equal(t, []string{refused.ID + attentionEnding}, temporal.described)
}
