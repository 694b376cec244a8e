package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
)

func TestEachStatusOfADocumentHasItsExitStatus(t *testing.T) {
	want := map[string]error{
		ack.Running: nil, ack.Complete: nil,
		ack.Partial: Incomplete, ack.Held: Incomplete,
		ack.Refused: Failure, ack.Cancelled: Failure,
	}
	for _, status := range ack.Statuses {
		require.Contains(t, want, status)
		require.Equal(t, want[status], ForStatus(status), status)
	}
}

// explained returns the exit status and the message of a command that was given one argument and has failed.
func explained(t *testing.T, argument string, err error) (Exit, string) {
	cmd := &cobra.Command{Use: "starter FLOW"}
	var shown strings.Builder
	cmd.SetErr(&shown)
	require.NoError(t, cmd.ParseFlags([]string{argument}))
	status := explain(cmd, err)
	return status, shown.String()
}

func TestAFailureIsShownOnce(t *testing.T) {
	status, shown := explained(t, "flow.yaml", errors.New("it broke"))
	require.Equal(t, Failure, status)
	require.Equal(t, "starter: it broke\n", shown)

	status, shown = explained(t, "flow.yaml", fmt.Errorf("wrapped: %w", Incomplete))
	require.Equal(t, Incomplete, status)
	require.Empty(t, shown)

	status, shown = explained(t, "flow.yaml", UsageError("FILE is missing"))
	require.Equal(t, Usage, status)
	require.Equal(t, "starter: FILE is missing\nUsage: starter FLOW\nstarter --help says more.\n", shown)
}

func TestAnArgumentThatIsNoFlowGetsAHint(t *testing.T) {
	folder := t.TempDir()
	inside := filepath.Join(folder, "flow.yaml")
	require.NoError(t, os.WriteFile(inside, nil, 0o600))
	for argument, hint := range map[string]string{
		folder:      "Did you mean " + inside + "?\n",
		"batch.xml": "batch.xml stands in the place of FLOW, which is a YAML file.\nUsage: starter FLOW\n",
		"flow.yml":  "",
	} {
		err := flow.Position{File: argument, Line: 1}.Errorf("it is wrong")
		status, shown := explained(t, argument, err)
		require.Equal(t, Usage, status)
		require.Equal(t, "starter: "+err.Error()+"\n"+hint, shown)
	}
}
