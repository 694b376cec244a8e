package core_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/world"
)

// outcome is a case's want.json; testdata/README.md describes it.
type outcome struct {
	Why, Stop       string
	Right, Contains []string
	MaySend         []string `json:"may_send"`
}

func TestEachCaseGivesItsRightResultOrStops(t *testing.T) {
	t.Parallel()
	folders, err := filepath.Glob(testkit.Fixture("cases/*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			w := world.New(t).With("OUT", "out")
			require.NoError(t, os.CopyFS(w.Dir, os.DirFS(folder)))
			var want outcome
			require.NoError(t, json.Unmarshal([]byte(w.Read("want.json")), &want))
			inputs, _ := filepath.Glob(w.Path("in.*"))
			flow := "flow.yaml"
			if _, err := os.Stat(w.Path(flow)); err != nil {
				w.Starter(0, "init", "made", "--from", inputs[0])
				flow = "made/flow.yaml"
			}

			run := w.Start("starter", "run", flow, inputs[0], "--json").Wait(world.AnyStatus)
			files := w.Files("out")
			var lines []string
			for _, name := range slices.Sorted(maps.Keys(files)) {
				lines = append(lines, strings.FieldsFunc(files[name], func(r rune) bool { return r == '\n' })...)
			}
			switch {
			case run.Stdout() == "" || run.Ack().Status != "complete":
				require.NotEmpty(t, want.Stop, "%s\n%s", want.Why, run.Stdout())
				require.Regexp(t, "(?i)"+want.Stop, run.Stdout()+run.Stderr(), want.Why)
				require.Subset(t, slices.Concat(want.Right, want.MaySend), lines, want.Why)
			case want.Right != nil:
				require.Equal(t, want.Right, lines, want.Why)
			default:
				require.NotEmpty(t, want.Contains, want.Why)
				for _, text := range want.Contains {
					require.Contains(t, strings.Join(lines, "\n"), text, want.Why)
				}
			}
		})
	}
}
