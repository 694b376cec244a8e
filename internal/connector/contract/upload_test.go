//go:build unix

package contract

import (
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/servers"
)

var megabytes = flag.Int("megabytes", 1000, "the size of the file that BenchmarkUpload sends")

// BenchmarkUpload sends one file through a connector and through a plain tool, in turns, to a server on loopback.
func BenchmarkUpload(b *testing.B) {
	file, err := os.Create(filepath.Join(b.TempDir(), "batch"))
	require.NoError(b, err)
	for block, i := noise(1_000_000), 0; i < *megabytes; i++ {
		_, err := file.Write(block)
		require.NoError(b, err)
	}
	require.NoError(b, file.Sync())
	defer func() { _ = file.Close() }()
	body := connector.Body{Stream: func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, int64(*megabytes)*1_000_000))
		return err
	}}
	compare := func(b *testing.B, to endpoint, tools map[string]func(name string) *exec.Cmd) {
		sink := sinkOf(b, to, generous)
		seconds := map[string]float64{}
		turn := 0
		timed := func(who string, upload func(name string) error) {
			syscall.Sync() // so that no turn pays for the one before
			turn++
			began := time.Now()
			require.NoError(b, upload(fmt.Sprint("turn-", turn)))
			seconds[who] += time.Since(began).Seconds()
		}
		for b.Loop() {
			timed("tranche", func(name string) error {
				_, err := deliver(b.Context(), sink, &connector.Message{ID: name, Names: []string{name}, Body: body}, 1)
				return err
			})
			for who, command := range tools {
				timed(who, func(name string) error { return command(name).Run() })
			}
		}
		for who, total := range seconds {
			b.ReportMetric(total/float64(b.N), who+"-s")
		}
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		if runtime.GOOS == "linux" {
			b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
		}
		b.ReportMetric(0, "ns/op")
	}
	b.Run("sftp", func(b *testing.B) {
		program := testkit.Program(b, "sftp")
		server := servers.StartOpenSSH(b)
		dir := b.TempDir()
		host, port, _ := net.SplitHostPort(server.Address)
		put := func(options string) func(string) *exec.Cmd {
			return func(name string) *exec.Cmd {
				command := exec.Command(program, "-b", "-", "-F", "none", "-P", port, "-i", server.KeyFile, "-o", "IdentityAgent=none", "-o", "UpdateHostKeys=no",
					"-o", "UserKnownHostsFile="+server.KnownHosts, server.User+"@"+host)
				command.Stdin = strings.NewReader(fmt.Sprintf("put %s %q %q\n", options, file.Name(), filepath.Join(dir, name)))
				return command
			}
		}
		compare(b, endpoint{SFTP: server.Settings(dir)}, map[string]func(string) *exec.Cmd{"sftp": put(""), "sftp-fsync": put("-f")})
	})
	b.Run("s3", func(b *testing.B) {
		program := testkit.Program(b, "rclone")
		server := servers.StartSeaweedFS(b)
		servers.Setenv(b, append(server.Environment(), "AWS_CA_BUNDLE=", "RCLONE_S3_ACCESS_KEY_ID="+servers.AccessKeyID, "RCLONE_S3_SECRET_ACCESS_KEY="+servers.SecretAccessKey))
		compare(b, endpoint{S3: server.Settings("")}, map[string]func(string) *exec.Cmd{"rclone": func(name string) *exec.Cmd {
			return exec.Command(program, "copyto", "--config", os.DevNull, "--s3-provider", "SeaweedFS", "--s3-endpoint", server.Endpoint,
				"--s3-no-check-bucket", file.Name(), ":s3:"+servers.Bucket+"/"+name)
		}})
	})
}
