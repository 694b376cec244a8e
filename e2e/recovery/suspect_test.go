package recovery_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/world"
)

func TestAReplayAsksBeforeItDoublesWhatMayHaveBeenCorrected(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := func(as string) string {
		return w.Write("flow.yaml", "name: f\nread: {format: csv, key: id}\nmap: {id: id, note: note, amount: {path: amount, as: "+as+"}}\n"+
			"targets: {t: {dir: out, format: json}}\nrejects: {dir: rejects}")
	}
	original := w.Ack(3, "run", flow("decimal"), w.Write("a.csv", "id,amount,note\nk6,none,first\nk7,none,first\n")).Document
	suspect := w.Ack(0, "run", "flow.yaml", w.Write("six.csv", "id,amount,note\nk6,5,edited\n")).Document
	w.Ack(0, "run", "flow.yaml", w.Write("seven.csv", "id,amount,note\nk7,6,another\n"))

	refusal := w.Starter(1, "replay", original, "--flow", flow("string")).Stderr()
	require.Contains(t, refusal, suspect+" may be the correction of "+original+"-1")
	require.Len(t, w.Files("out"), 2)

	w.Ack(0, "run", flow("decimal"), "six.csv", "--corrects", original+"-1")
	require.Contains(t, w.Starter(1, "replay", original, "--flow", flow("string")).Stderr(), original+"-2")
	a := w.Ack(0, "replay", original, "--flow", "flow.yaml", "--unrelated")
	require.Equal(t, []int64{1, 1}, []int64{a.Sent, a.Skipped})
	require.Len(t, w.Files("out"), 3)
}
