package setup

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/world"
)

var release = flag.Bool("release", false, "build this system's release archive and run the main job from it")

func TestTheReleaseArchiveRunsTheMainJob(t *testing.T) {
	if !*release && os.Getenv("TRANCHE_TEST_ALL") == "" {
		t.Skip("its first build takes minutes; -release runs it")
	}
	w := world.New(t)
	name := "tranche-v9.8.7-" + runtime.GOOS + "-" + runtime.GOARCH
	build := exec.Command("go", "run", "./release", "-targets", runtime.GOOS+"/"+runtime.GOARCH, "-version", "v9.8.7", "-out", w.Dir)
	build.Dir = testkit.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(w.Read(name+".tar.gz"))), name), w.Read("SHA256SUMS"))

	w.Start(testkit.Program(t, "tar"), "-xzf", name+".tar.gz").Wait(0)
	require.FileExists(t, w.Path(name+"/docs/getting-started.md"))
	require.Equal(t, "worker version v9.8.7\n", w.Start(w.Path(name+"/worker"), "--version").Wait(0).Stdout())
	examples := name + "/examples/statements/"
	a := w.Start(w.Path(name+"/starter"), "run", "--json", examples+"flow.yaml", examples+"batch.xml").Wait(world.AnyStatus).Ack()
	require.Positive(t, a.Sent)
	require.Len(t, w.Files("out"), 1)
}
