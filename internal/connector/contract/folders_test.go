//go:build unix

package contract

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/servers"
)

func folderReceiver(t *testing.T, reach func(dir string) endpoint) receiver {
	dir := filepath.Join(t.TempDir(), "new", "out")
	find := func(hidden bool) (names []string) {
		require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.HasPrefix(entry.Name(), ".") == hidden {
				names = append(names, name)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
		return names
	}
	return receiver{
		endpoint: reach(dir),
		dir:      dir,
		take: func() (taken []arrival) {
			for _, name := range find(false) {
				content, err := os.ReadFile(filepath.Join(dir, name))
				require.NoError(t, err)
				require.NoError(t, os.Remove(filepath.Join(dir, name)))
				taken = append(taken, arrived(name, content))
			}
			return taken
		},
		put: func(name string, content []byte) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
		},
		litter: func() []string { return find(true) },
		tidy: func() {
			for _, name := range find(true) {
				require.NoError(t, os.Remove(filepath.Join(dir, name)))
			}
		},
	}
}

func local(dir string) endpoint {
	return endpoint{Dir: &dirSettings{Path: flow.LocalPath(dir)}}
}

func testDir(t *testing.T) {
	open := func(t *testing.T) receiver { return folderReceiver(t, local) }
	checkSink(t, open)
	checkPublisher(t, open)
	checkInbox(t, open)
	checkFolder(t, open)

	t.Run("output has ordinary permissions", func(t *testing.T) {
		r := open(t)
		r.put("ordinary", nil)
		name := mustDeliver(t, sinkOf(t, r.endpoint, generous), message("m", nil))
		ordinary, err := os.Stat(filepath.Join(string(r.Dir.Path), "ordinary"))
		require.NoError(t, err)
		sent, err := os.Stat(filepath.Join(string(r.Dir.Path), name))
		require.NoError(t, err)
		require.Equal(t, ordinary.Mode(), sent.Mode())
	})
	t.Run("a file that is open for writing is not complete", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux tells")
		}
		dir := t.TempDir()
		file, err := os.Create(filepath.Join(dir, "slow.xml"))
		require.NoError(t, err)
		_, err = file.WriteString("<half>")
		require.NoError(t, err)
		inbox := sourceOf(t, local(dir), flow.Source{}).(connector.Inbox)
		files, _ := list(t, inbox)
		require.Empty(t, files)
		require.NoError(t, file.Close())
		require.Eventually(t, func() bool { // a server being started holds the descriptor for an instant
			files, err := inbox.List(t.Context())
			return err == nil && len(files) == 1
		}, generous, 10*time.Millisecond)
	})
}

func testSFTP(t *testing.T) {
	server := servers.StartOpenSSH(t)
	open := func(t *testing.T) receiver {
		return folderReceiver(t, func(dir string) endpoint { return endpoint{SFTP: server.Settings(dir)} })
	}
	checkSink(t, open)
	checkPublisher(t, open)
	checkInbox(t, open)
	checkDirect(t, open)
	checkFolder(t, open)

	t.Run("a locked key", func(t *testing.T) {
		text, err := os.ReadFile(server.KeyFile)
		require.NoError(t, err)
		key, err := ssh.ParseRawPrivateKey(text)
		require.NoError(t, err)
		locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("key-secret"))
		require.NoError(t, err)
		r := open(t)
		path := filepath.Join(t.TempDir(), "locked")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(locked), 0o600))
		r.SFTP.KeyFile = flow.LocalPath(path)
		_, err = connector.NewSink(r.outlet(flow.Outlet{}))
		require.ErrorContains(t, err, "give sftp.passphrase")
		r.SFTP.Passphrase = "key-secret"
		mustDeliver(t, sinkOf(t, r.endpoint, generous), message("m", nil))
	})
	t.Run("a password, on a server that is not OpenSSH", func(t *testing.T) {
		r := folderReceiver(t, passwordServer(t, "sftp-secret"))
		r.SFTP.Password = "wrong-secret"
		_, err := deliver(t.Context(), sinkOf(t, r.endpoint, generous), message("m", nil), 1)
		require.ErrorContains(t, err, "does not let")
		requireRetryable(t, err)
		r.SFTP.Password = "sftp-secret"
		m := streamed("m", nil)
		mustDeliver(t, sinkOf(t, r.endpoint, generous), m)
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	t.Run("strangers", func(t *testing.T) {
		other := servers.StartOpenSSH(t)
		r := open(t)
		r.SFTP.KeyFile = flow.LocalPath(other.KeyFile)
		requireDenied(t, r.endpoint, message("m", nil), "does not let")

		r.SFTP.KeyFile, r.SFTP.KnownHosts = flow.LocalPath(server.KeyFile), flow.LocalPath(other.KnownHosts)
		requireDenied(t, r.endpoint, message("m", nil), "has no host key for")

		line, err := os.ReadFile(other.KnownHosts)
		require.NoError(t, err)
		port := func(s *servers.OpenSSH) string { return s.Address[strings.LastIndex(s.Address, ":"):] }
		require.NoError(t, os.WriteFile(other.KnownHosts, []byte(strings.Replace(string(line), port(other), port(server), 1)), 0o600))
		requireDenied(t, r.endpoint, message("m", nil), "is not the one")
		require.Empty(t, r.take())
	})
	whileDown, afterwards := inboxOutage(t, open(t))
	checkOutage(t, server, open(t), whileDown, afterwards)
}

// passwordServer serves SFTP from this process, since OpenSSH would check a password against the system's accounts.
func passwordServer(t *testing.T, password string) (reach func(dir string) endpoint) {
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if string(given) != password {
			return nil, fs.ErrPermission
		}
		return nil, nil
	}}
	return sshServer(t, config, func(channel ssh.Channel) {
		server, err := sftp.NewServer(channel)
		if err == nil {
			_ = server.Serve()
		}
	})
}

// sshServer runs serve for the subsystem of each connection.
func sshServer(t *testing.T, config *ssh.ServerConfig, serve func(ssh.Channel)) (reach func(dir string) endpoint) {
	_, private, _ := ed25519.GenerateKey(nil)
	key, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	config.AddHostKey(key)
	address := listen(t, func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		channel, requests, err := (<-channels).Accept()
		if err != nil {
			return
		}
		_ = (<-requests).Reply(true, nil) // for the subsystem
		serve(channel)
	})
	known := filepath.Join(t.TempDir(), "known_hosts")
	require.NoError(t, os.WriteFile(known, []byte(knownhosts.Line([]string{address}, key.PublicKey())), 0o600))
	return func(dir string) endpoint {
		return endpoint{SFTP: &sftpSettings{URL: "sftp://me@" + address + dir, KnownHosts: flow.LocalPath(known)}}
	}
}
