package setup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/world"
)

// The examples with a starter of their own are tested where that is built, in customExample and pluginsExample.
func TestEveryExamplePassesItsTests(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	var plain []string
	for flow := range examples {
		if !strings.HasPrefix(flow, "custom-") {
			plain = append(plain, world.Example(flow))
		}
	}
	report := w.Starter(0, append([]string{"test"}, plain...)...).Stdout()
	require.Equal(t, len(plain), strings.Count(report, "Passed: "), report)
	require.NoDirExists(t, w.Path("out"))
}

func TestTheExitStatusOfTestSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("flow.yaml", "name: orders\nread: {format: csv}\nmap: {id: id}\ntargets: {books: {dir: out}}\n")
	require.Contains(t, w.Starter(1, "test", "flow.yaml").Stderr(), "has no samples")
	w.Write("tests/orders.csv", "id\n4711\n")
	require.Contains(t, w.Starter(1, "test", "flow.yaml").Stdout(), "starter test --update flow.yaml")
	w.Starter(0, "test", "--update", "flow.yaml")

	w.Write("wrong.yaml", "name: wrong\n")
	both := w.Starter(2, "test", "wrong.yaml", "flow.yaml")
	require.Contains(t, both.Stderr(), "wrong.yaml:1: ")
	require.Contains(t, both.Stdout(), "Passed: 1 sample.")
}
