//go:build unix

package unattended

import (
	"crypto/sha256"
	"flag"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

var statements = flag.Int("statements", 40_000, "the size of the document that the cluster runs")

// writeStatements returns the hash of what the example flow makes of them.
func writeStatements(w *world.World, name string, count int) []byte {
	file, err := os.Create(w.Path(name))
	require.NoError(w.T, err)
	expected := sha256.New()
	require.NoError(w.T, sample.Statements{Count: count}.Write(file, expected))
	require.NoError(w.T, file.Close())
	return expected.Sum(nil)
}

func hashOf(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	require.NoError(t, err)
	return hash.Sum(nil)
}

// TestCluster is the topology of docker-compose.yml as plain processes.
func TestCluster(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	s3 := servers.StartSeaweedFS(t)
	t.Run("S3 as a source", func(t *testing.T) { testS3Source(t, s3) }) // here, because the server is slow to start
	t.Run("requests for each child", func(t *testing.T) { testRequestsForEachChild(t, s3) })
	setenv(w, s3.Environment())
	setenv(w, servers.StartTemporal(t, servers.StartPostgres(t, "-c", "fsync=on")).Environment())
	w.Env["TRANCHE_STORE"] = "s3://" + servers.Bucket + "/store"
	w.Write("statements.xsd", example(t, "statements.xsd"))
	flow := w.Write("flow.yaml", example(t, "flow.yaml")+fromInbox)
	expected := writeStatements(w, "batch.xml", *statements)
	w.Write("inbox/.keep", "")

	// Each has a data folder of its own, as on a machine of its own.
	workers := []worker{startWorker(w.With("TRANCHE_DATA", w.Path("one")), flow), startWorker(w.With("TRANCHE_DATA", w.Path("two")), flow)}
	require.NoError(t, os.Rename(w.Path("batch.xml"), w.Path("inbox/batch.xml")))
	began := time.Now()

	// The worker that polls is the one to lose. Its steps are under way as soon as the document is split.
	w.Await("the document is split", func() bool { _, err := os.Stat(w.Path("inbox/archive/batch.xml")); return err == nil })
	if !strings.Contains(workers[0].Stderr(), "a document is stored") {
		workers[0], workers[1] = workers[1], workers[0]
	}
	time.Sleep(time.Duration(*statements) * 2 * time.Microsecond)
	workers[0].Kill()
	killed := time.Since(began)
	workers[1].AwaitStderr("a document is complete")
	t.Logf("%d statements in %s, with a worker killed after %s", *statements, time.Since(began), killed)

	a := w.Ack(0, "list")
	assert.EqualValues(t, *statements, a.Sent)
	output, err := os.ReadDir(w.Path("out"))
	require.NoError(t, err)
	require.Len(t, output, 1)
	assert.Equal(t, expected, hashOf(t, w.Path("out/"+output[0].Name())))

	// The source has moved to the other worker too.
	writeStatements(w, "batch.xml", 3)
	require.NoError(t, os.Rename(w.Path("batch.xml"), w.Path("inbox/next.xml")))
	workers[1].AwaitStderr("document=next-")
	assert.Contains(t, w.Starter(0, "purge", a.Document).Stdout(), "purged: 1.")
	assert.True(t, w.Ack(0, "run", flow, "inbox/archive/batch.xml").Duplicate)
}

func TestComposeFileIsValid(t *testing.T) {
	t.Parallel()
	config := exec.Command(testkit.Program(t, "docker-compose"), "config")
	config.Dir, config.Env = testkit.Root(), append(os.Environ(), "POSTGRES_PASSWORD=one", "S3_SECRET=two")
	out, err := config.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Equal(t, strings.Count(string(out), " target: ")-strings.Count(string(out), " target: /"), strings.Count(string(out), "host_ip: 127.0.0.1"), "every port is on loopback")
}
