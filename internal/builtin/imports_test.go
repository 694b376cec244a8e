package builtin_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

const module = "example.com/tranche/"

// listed maps each of Tranche's packages to a field of go list, without the module's name in any path.
func listed(t *testing.T, field string) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`,
		"./starter/...", "./worker", "./service", "./workflows", "./activities", "./plugin", "./internal/...")
	cmd.Dir = testkit.Root()
	out, err := cmd.Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "/")) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	return packages
}

// within reports whether a package is one of some folders, or below one.
func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func isPlugIn(name string) bool {
	return within(path.Dir(name), "/internal/connector", "/internal/format", "/internal/codec") ||
		within(name, "/internal/job", "/internal/lookup", "/internal/builtin", "/internal/store/s3", "/internal/store/bucket")
}

func isCore(name string) bool {
	if isPlugIn(name) || strings.HasSuffix(name, "test") {
		return false
	}
	return within(name, "/internal/flow", "/internal/document", "/internal/ledger", "/internal/store", "/internal/step",
		"/internal/inspect", "/internal/engine", "/internal/data", "/internal/process",
		"/internal/connector", "/internal/format", "/internal/codec")
}

func TestTheCoreReachesNoPlugIn(t *testing.T) {
	packages := listed(t, "Deps")
	require.True(t, slices.ContainsFunc(packages["/internal/builtin"], isPlugIn), "the test must be able to see a plug-in")
	require.Contains(t, packages["/internal/engine"], "/internal/data/pipeline")
	for name, reached := range packages {
		if !isCore(name) {
			continue
		}
		for _, other := range reached {
			assert.False(t, isPlugIn(other) || within(other, "go.temporal.io"), "%s reaches %s", name, other)
		}
	}
}

func TestThePipelineReachesNeitherLedgerNorConnectors(t *testing.T) {
	for _, other := range listed(t, "Deps")["/internal/data/pipeline"] {
		assert.False(t, within(other, "/internal/ledger", "/internal/connector", "/internal/document"), other)
	}
}

func TestImportsRunDownwards(t *testing.T) {
	layers := []string{"/starter", "/worker", "/service", "/workflows", "/activities", "/plugin", "/internal"}
	layer := func(name string) int {
		return slices.IndexFunc(layers, func(folder string) bool { return within(name, folder) })
	}
	for from, imports := range listed(t, "Imports") {
		assert.NotContains(t, []string{"util", "common", "types"}, path.Base(from))
		for _, to := range imports {
			edge := from + " imports " + to
			switch {
			case from == "/workflows":
				assert.False(t, within(to, "/internal", "os", "io", "net", "math/rand", "crypto/rand"), edge)
			case within(to, "go.temporal.io") && within(from, "/internal"):
				assert.True(t, within(from, "/internal/temporal", "/internal/testkit"), edge)
			case within(to, "/internal/testkit"):
				assert.True(t, within(from, "/internal/testkit") || strings.HasSuffix(from, "test"), edge)
			}
			assert.False(t, layer(to) >= 0 && layer(to) < layer(from), edge)
		}
	}
}
