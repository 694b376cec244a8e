package core_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/world"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	bin := world.Bin(t)
	testscript.Run(t, testscript.Params{
		Dir: testkit.Fixture("scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TRANCHE_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("EXAMPLES", world.Example(""))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a command and requires its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, not %s", got, args[0])
	}
}
