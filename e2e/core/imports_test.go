package core_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

const module = "example.com/tranche/"

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./starter/...", "./worker", "./service", "./workflows", "./activities", "./internal/...")
	cmd.Dir = testkit.Root()
	out, err := cmd.Output()
	require.NoError(t, err)
	layers := []string{"starter", "worker", "service", "workflows", "activities", "internal"}
	layer := func(path string) int {
		return slices.Index(layers, strings.Split(strings.TrimPrefix(path, module), "/")[0])
	}
	under := func(path string, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	}
	for line := range strings.Lines(string(out)) {
		from := strings.Fields(line)[0]
		imports := strings.Fields(line)[1:]
		require.NotContains(t, []string{"util", "common", "types"}, from[strings.LastIndex(from, "/")+1:])
		for _, to := range imports {
			switch edge := from + " imports " + to; {
			case from == module+"workflows":
				require.False(t, under(to, module+"internal", "os", "io", "net", "math/rand", "crypto/rand"), edge)
			case under(to, "go.temporal.io") && layer(from) == len(layers)-1:
				require.True(t, under(from, module+"internal/temporal/embedded", module+"internal/temporal/cluster", module+"internal/testkit"), edge)
			case under(to, module+"internal/testkit"):
				require.True(t, under(from, module+"internal/testkit") || strings.HasSuffix(from, "test"), edge)
			case from == module+"internal/data/pipeline":
				require.False(t, under(to, module+"internal/ledger", module+"internal/connector", module+"internal/document"), edge)
			}
			require.False(t, under(to, module) && to != module+"docs" && layer(to) < layer(from), "%s imports %s", from, to)
		}
	}
}
