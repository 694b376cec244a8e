//go:build unix

package contract

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/servers"
)

// TestConnectors runs all at once, whatever the number of processors, as most of the time is spent waiting for servers.
func TestConnectors(t *testing.T) {
	servers.Setenv(t, servers.AWSEnvironment("http://127.0.0.1:1"))
	var all sync.WaitGroup
	for name, test := range map[string]func(*testing.T){"dir": testDir, "http": testHTTP, "sftp": testSFTP, "s3": testS3, "amqp": testAMQP, "email": testEmail} {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// listen serves connections on loopback until the test ends, and returns the address.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer func() { _ = conn.Close() }()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func TestBadSettingsAreFlowErrors(t *testing.T) {
	servers.Setenv(t, servers.AWSEnvironment("http://127.0.0.1:1"))
	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	load := func(text string) *flow.Flow {
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: x\n" + text, WorkDir: filepath.Dir(empty)}, os.LookupEnv)
		require.NoError(t, err)
		return f
	}
	check := func(err error, cause string) {
		var located *flow.Error
		require.ErrorAs(t, err, &located, cause)
		require.Equal(t, 2, located.At.Line)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "hunter2")
	}
	for settings, cause := range map[string]string{
		`dir: empty`:                                                           "is a file",
		`dir: out, name: "../{key}"`:                                           "within the connector's folder",
		`http: {url: "host/?k=hunter2"}`:                                       "such as https://host/path",
		`http: {url: "http://u:hunter2/@h"}`:                                   "such as https://host/path",
		`http: {url: "http://h", token: hunter2}`:                              "for a source",
		`http: {url: "http://h", headers: {X: "hunter2\nY: z"}}`:               "line break",
		`http: {url: "http://u:hunter2@h", basic: {username: u}}`:              "keep one",
		`http: {url: "http://h", tls: {ca_file: empty}}`:                       "no certificate",
		`s3: "https://bucket"`:                                                 "s3://bucket/prefix",
		`s3: {url: "s3://bucket", secret_access_key: hunter2}`:                 "both",
		`sftp: {url: "sftp://h/x"}`:                                            "sftp://user@host",
		`sftp: {url: "sftp://u:hunter2@h/x", known_hosts: absent}`:             "host key",
		`sftp: {url: "sftp://u@h/x", known_hosts: empty}`:                      "key_file or password",
		`sftp: {url: "sftp://u@h/x", known_hosts: empty, key_file: empty}`:     "private key",
		`amqp: {url: "amqp://u:hunter2%@h", queue: q}`:                         "amqp.url must",
		`amqp: {url: "amqp://h"}`:                                              "either queue or exchange",
		`email: {url: "smtp://u:hunter2@h", from: nobody, to: a@example.com}`:  "email.from",
		`email: {url: "mail:hunter2", from: a@example.com, to: a@example.com}`: "email.url",
	} {
		sink, err := connector.NewSink(&load("targets: {t: {" + settings + "}}").Targets[0].Outlet)
		require.Nil(t, sink)
		check(err, cause)
	}
	for _, settings := range []string{"queue: NAME", "exchange: NAME", "queue: q, headers: {NAME: x}"} {
		build := func(length int) error {
			text := strings.Replace(settings, "NAME", strings.Repeat("n", length), 1)
			_, err := connector.NewSink(&load(`targets: {t: {amqp: {url: "amqp://h", ` + text + "}}}").Targets[0].Outlet)
			return err
		}
		require.NoError(t, build(255))
		check(build(256), "at most 255 bytes")
	}
	for settings, cause := range map[string]string{
		`dir: in, archive: .`:     "other folders",
		`dir: in, match: "a/*"`:   "slash",
		`amqp: {url: "amqp://h"}`: "needs queue",
	} {
		_, err := connector.NewSource(load("source: {" + settings + "}\ntargets: {t: {dir: out}}").Source)
		check(err, cause)
	}
}
