package recovery_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADocumentWhoseFlowIsMissingIsCancelledInPlainWords(t *testing.T) {
	t.Parallel()
	w, _ := web(t, 3, "")
	w.Write("flow.yaml", w.Read("flow.yaml")+"\nacknowledge: {dir: acknowledged}\n")
	document := w.Ack(0, "run", "flow.yaml", "batch.xml", "--detach").Document
	require.NoError(t, os.RemoveAll(w.Path("data/store/flows")))
	require.Equal(t, "held", w.Ack(3, "resume", document).Status)
	cancel := w.Starter(0, "cancel", document, "--json")
	require.Equal(t, "cancelled", cancel.Ack().Status)
	require.NotContains(t, cancel.Stderr(), "GivenUp")
}
