package recovery_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

// A small file system is mounted in a child's namespace, and reached through that child's working folder.
func TestAFullDiskPausesTheWorkUntilThereIsRoom(t *testing.T) {
	unshare := testkit.Program(t, "unshare")
	if out, err := exec.Command(unshare, "-rm", "true").CombinedOutput(); err != nil {
		testkit.Unavailable(t, "mount namespaces are not allowed here: %s", out)
	}
	for stage, freeMB := range map[string]int{"starting": 1, "mapping": 12, "sending": 17} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			expected := w.Statements("batch.xml", sample.Statements{Count: 20_000})
			holder := w.Start(unshare, "-rm", "sh", "-ec", "mkdir disk; mount -t tmpfs -o size=100m none disk; echo mounted >&2; exec sleep 600")
			holder.AwaitStderr("mounted")
			disk := fmt.Sprintf("/proc/%d/cwd/disk", holder.Pid)
			require.NoError(t, os.WriteFile(disk+"/ballast", make([]byte, (100-freeMB)<<20), 0o600))
			w.Env["TRANCHE_DATA"], w.Env["OUT"] = "disk/data", "disk/out"
			run := w.Start(testkit.Program(t, "nsenter"), "-t", fmt.Sprint(holder.Pid), "-U", "-m", "-w", "--preserve-credentials",
				world.Bin(t)+"/starter", "run", world.Example("statements/flow.yaml"), "batch.xml", "--json")
			run.AwaitStderr("the disk is full")
			require.False(t, run.Exited())
			require.NoError(t, os.Remove(disk+"/ballast"))
			require.Equal(t, int64(20_000), run.Wait(0).Ack().Sent)
			require.NoError(t, os.CopyFS(w.Path("out"), os.DirFS(disk+"/out")))
			require.True(t, expected == w.Only("out"))
		})
	}
}
