//go:build unix

package servers

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/tranche/internal/connector/sftp"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit"
)

// OpenSSH lets the current user in with a key, to this machine's own files. Like most servers it has several host
// keys, of which KnownHosts has one.
type OpenSSH struct {
	Address, User, KeyFile, KnownHosts string

	t               testkit.T
	program, config string
	listener        net.Listener
	// sessions has what was started, once the listener is closed.
	sessions chan []*process
	frozen   []*process
}

// StartOpenSSH runs one sshd for each connection, as inetd would. A listening sshd's sessions leave its process
// group, and would outlive it.
func StartOpenSSH(t testkit.T) *OpenSSH {
	t.Helper()
	s := &OpenSSH{t: t, program: testkit.Program(t, "sshd", "/usr/sbin/sshd"), Address: loopback(FreePort(t))}
	account, err := user.Current()
	require.NoError(t, err)
	if os.Getuid() == 0 {
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755)) // Debian's sshd confines itself there
	}
	dir := t.TempDir()
	_, client, _ := ed25519.GenerateKey(nil)
	_, host, _ := ed25519.GenerateKey(nil)
	otherHost, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	clientKey := writeKey(t, dir, "client", client)
	hostKey := writeKey(t, dir, "host", host)
	writeKey(t, dir, "other_host", otherHost)
	writeFile(t, dir, "authorized", string(ssh.MarshalAuthorizedKey(clientKey)))
	s.User = account.Username
	s.KeyFile = filepath.Join(dir, "client")
	s.KnownHosts = writeFile(t, dir, "known_hosts", knownhosts.Line([]string{s.Address}, hostKey)+"\n")
	s.config = writeFile(t, dir, "sshd_config", fmt.Sprintf(`HostKey "%[1]s/host"
HostKey "%[1]s/other_host"
AuthorizedKeysFile "%[1]s/authorized"
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`, dir))
	out, err := exec.Command(s.program, "-t", "-f", s.config).CombinedOutput()
	require.NoError(t, err, string(out))
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

func writeKey(t testkit.T, dir, name string, key crypto.Signer) ssh.PublicKey {
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	writeFile(t, dir, name, string(pem.EncodeToMemory(block)))
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(t, err)
	return public
}

// Settings reach a folder of this machine through the server.
func (s *OpenSSH) Settings(dir string) *sftp.Settings {
	return &sftp.Settings{URL: (&url.URL{Scheme: "sftp", User: url.User(s.User), Host: s.Address, Path: dir}).String(),
		KeyFile: flow.LocalPath(s.KeyFile), KnownHosts: flow.LocalPath(s.KnownHosts)}
}

// Start implements Server.
func (s *OpenSSH) Start() {
	listener, err := net.Listen("tcp", s.Address)
	require.NoError(s.t, err)
	s.listener = listener
	s.sessions = make(chan []*process, 1)
	go func() {
		var sessions []*process
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if session, err := s.serve(conn.(*net.TCPConn)); err == nil {
				sessions = append(sessions, session)
			} else {
				s.t.Errorf("sshd does not start: %v", err)
			}
		}
		s.sessions <- sessions
	}()
}

func (s *OpenSSH) serve(conn *net.TCPConn) (*process, error) {
	defer func() { _ = conn.Close() }()
	socket, err := conn.File()
	if err != nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	command := exec.Command(s.program, "-i", "-f", s.config, "-E", filepath.Join(filepath.Dir(s.config), "output.log"))
	command.Stdin = socket
	command.Stdout = socket
	return spawn(command)
}

// Freeze implements Server. New connections are refused.
func (s *OpenSSH) Freeze() {
	if s.listener == nil {
		return
	}
	_ = s.listener.Close()
	s.listener = nil
	s.frozen = <-s.sessions
	for _, session := range s.frozen {
		session.signal(syscall.SIGSTOP)
	}
}

// Stop implements Server.
func (s *OpenSSH) Stop() {
	s.Freeze()
	for _, session := range s.frozen {
		session.kill()
	}
}
