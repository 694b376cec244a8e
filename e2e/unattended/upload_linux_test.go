package unattended

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

var uploaded = flag.Int("upload", 5000, "the number of statements in the batch that TestUpload sends; 1081000 make 1 GB")

// TestUpload passes a document through as one batch, and times that beside a plain upload of the same bytes.
func TestUpload(t *testing.T) {
	t.Run("sftp", func(t *testing.T) {
		w := world.New(t)
		server := servers.StartOpenSSH(t)
		to := server.Settings(w.Path("remote"))
		host, port, _ := net.SplitHostPort(server.Address)
		compareUploads(w, fmt.Sprintf("sftp: {url: '%s', key_file: '%s', known_hosts: '%s'}", to.URL, to.KeyFile, to.KnownHosts),
			testkit.Program(t, "sftp"), "-b", w.Write("put", "put -f batch.xml "+w.Path("plain.xml")), "-F", "none", "-P", port, "-i", server.KeyFile,
			"-o", "IdentityAgent=none", "-o", "UpdateHostKeys=no", "-o", "UserKnownHostsFile="+server.KnownHosts, server.User+"@"+host)
		assert.Equal(t, hashOf(t, w.Path("batch.xml")), hashOf(t, w.Path("remote/sent.xml")))
	})
	t.Run("s3", func(t *testing.T) {
		w := world.New(t)
		server := servers.StartSeaweedFS(t)
		rclone := testkit.Program(t, "rclone")
		setenv(w, append(server.Environment(), "AWS_CA_BUNDLE=", "RCLONE_CONFIG="+os.DevNull, "RCLONE_S3_PROVIDER=SeaweedFS", "RCLONE_S3_NO_CHECK_BUCKET=true",
			"RCLONE_S3_ENDPOINT="+server.Endpoint, "RCLONE_S3_ACCESS_KEY_ID="+servers.AccessKeyID, "RCLONE_S3_SECRET_ACCESS_KEY="+servers.SecretAccessKey))
		compareUploads(w, "s3: 's3://tranche/remote'", rclone, "copyto", "batch.xml", ":s3:tranche/plain.xml")
		w.Start(rclone, "copyto", ":s3:tranche/remote/sent.xml", "sent.xml").Wait(0)
		assert.Equal(t, hashOf(t, w.Path("batch.xml")), hashOf(t, w.Path("sent.xml")))
	})
}

func compareUploads(w *world.World, connector, program string, arguments ...string) {
	writeStatements(w, "batch.xml", *uploaded)
	flow := w.Write("flow.yaml", "name: test\nread: {transaction: /StatementBatch/Statement}\n"+
		"targets: {far: {"+connector+", per: document, envelope: source, name: sent.xml}}\n")
	syscall.Sync()
	began := time.Now()
	w.Start(program, arguments...).Wait(0)
	plain := time.Since(began)

	syscall.Sync()
	began = time.Now()
	run := w.Start("starter", "run", flow, "batch.xml")
	peak := 0
	for ; !run.Exited(); time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Pid))
		_, highest, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(highest, &peak)
	}
	ended := time.Now()
	run.Wait(0)

	// The batch's members are recorded just before it is sent.
	recorded, _ := filepath.Glob(w.Path("data/store/documents/*/ledger/*/series.*"))
	require.Len(w.T, recorded, 1)
	info, err := os.Stat(recorded[0])
	require.NoError(w.T, err)
	w.T.Logf("%s %s; starter run %s, of which sending %s; peak %d MB", filepath.Base(program), plain, ended.Sub(began), ended.Sub(info.ModTime()), peak*1024/1e6)
	assert.Less(w.T, peak*1024, 400_000_000)
}
