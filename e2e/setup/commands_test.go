package setup

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/world"
)

const plainFlow = "name: plain\ntargets: {out: {dir: out}}"

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	_, listed, _ := strings.Cut(w.Starter(0, "--help").Stdout(), "Available Commands:")
	listed, _, _ = strings.Cut(listed, "Flags:")
	names := regexp.MustCompile(`(?m)^  (\w+)`).FindAllStringSubmatch(listed, -1)
	require.Greater(t, len(names), 12)
	for _, name := range names {
		if name[1] != "help" {
			require.Regexp(t, `Examples:\n.*starter `+name[1], w.Starter(0, name[1], "--help").Stdout())
		}
	}
	require.Contains(t, w.Start("worker", "--help").Wait(0).Stdout(), "Examples:")
	require.Regexp(t, `^starter version \S+`, w.Starter(0, "--version").Stdout())
	require.Equal(t, readFile(t, filepath.Join(testkit.Root(), "docs", "flow.schema.json")), w.Starter(0, "schema").Stdout())
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	id := w.Ack(0, "run", "--detach", w.Write("flow.yaml", "name: books\ntargets: {out: {dir: out}}"), w.Write("batch.xml", "<a/>")).Document
	for typed, want := range map[string]string{
		"status ba":          `^` + id + `\tbooks, .*\n:36`,
		"status x":           `^:36`,
		"status " + id + " ": `^:4`,
		"replay " + id + " ": `^` + id + `\tbooks`,
		"replay --name ":     `^books\n:4`,
		"run ":               `^yaml\nyml\n:8`,
		"run flow.yaml a b":  `^:0`,
		"run --fanout ":      `^auto\neach\npacked\n`,
		"list --flow ":       `^books\n:4`,
		"list --status ":     `partial\nheld`,
		"replay --flow ":     `^yaml\n`,
	} {
		require.Regexp(t, want, w.Starter(0, append([]string{"__complete"}, strings.Split(typed, " ")...)...).Stdout(), typed)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		require.Contains(t, w.Starter(0, "completion", shell).Stdout(), "__complete")
	}
}
