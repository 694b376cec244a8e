package sftp

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/connector/wire"
)

// largePacket is for OpenSSH, which takes 255 KB. Other servers need take only the library's 32 KB.
const largePacket = 128 << 10

// keyExchanges has all that the library deems safe, which is more than its default: that lacks group 16 and group
// exchange. The last one is from the default, and old servers need it.
var keyExchanges = append(ssh.SupportedAlgorithms().KeyExchanges, ssh.InsecureKeyExchangeDH14SHA1)

type login struct {
	address, user, knownHosts string
	keys                      []ssh.AuthMethod
	password                  password
	timeout                   time.Duration
}

func newLogin(s *Settings, u *url.URL, timeout time.Duration) (*login, error) {
	l := &login{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "22")), user: u.User.Username(), knownHosts: string(s.KnownHosts), timeout: timeout}
	if l.knownHosts == "" {
		home, _ := os.UserHomeDir()
		l.knownHosts = filepath.Join(home, ".ssh", "known_hosts")
	}
	if _, err := knownhosts.New(l.knownHosts); err != nil {
		return nil, fmt.Errorf("sftp.known_hosts must be a file with the server's host key, as ssh-keyscan prints it: %w", err)
	}
	if s.KeyFile != "" {
		key, err := readKey(string(s.KeyFile), s.Passphrase)
		if err != nil {
			return nil, fmt.Errorf("sftp.key_file %s cannot be used: %w", s.KeyFile, err)
		}
		l.keys = []ssh.AuthMethod{ssh.PublicKeys(key)}
	}
	inURL, _ := u.User.Password()
	l.password.text = cmp.Or(s.Password, inURL)
	if l.keys == nil && l.password.text == "" {
		return nil, errors.New("sftp needs key_file or password")
	}
	return l, nil
}

func readKey(path, passphrase string) (ssh.Signer, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if passphrase == "" {
			return nil, errors.New("it is locked; give sftp.passphrase")
		}
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("it must be a private key in OpenSSH or PEM form: %w", err)
	}
	return key, nil
}

type session struct {
	*wire.Line
	client   *sftp.Client
	canFsync bool

	// renamingLock guards renaming, which is zero until it has been tried.
	renamingLock sync.Mutex
	renaming     files.Renaming
}

func (l *login) connect() (*session, error) {
	if l.password.paused() {
		return nil, l.notLetIn()
	}
	check, err := knownhosts.New(l.knownHosts) // anew, so that a corrected file needs no restart
	if err != nil {
		return nil, err
	}
	line, err := wire.DialLine(context.Background(), l.address, l.timeout)
	if err != nil {
		return nil, err
	}
	s := &session{Line: line}
	methods := slices.Concat(l.keys, l.password.methods())
	config := &ssh.ClientConfig{User: l.user, Auth: methods, HostKeyCallback: check, HostKeyAlgorithms: l.keyKinds(check, line.RemoteAddr())}
	config.AuthCallback = l.password.stopIfWrong
	config.KeyExchanges = keyExchanges
	err = line.During(context.Background(), func() error {
		conn, channels, requests, err := ssh.NewClientConn(line, l.address, config)
		if err != nil {
			return l.explain(err)
		}
		l.password.pause = 0
		s.client, err = sftp.NewClient(ssh.NewClient(conn, channels, requests))
		return err
	})
	if err != nil {
		_ = line.Close()
		return nil, err
	}
	if _, openSSH := s.client.HasExtension("limits@openssh.com"); openSSH {
		_ = sftp.MaxPacketUnchecked(largePacket)(s.client) // fails only for a size below 1
	}
	_, s.canFsync = s.client.HasExtension("fsync@openssh.com")
	go func() {
		_ = s.client.Wait()
		_ = line.Close()
	}()
	return s, nil
}

// keyKinds asks for the kinds of host key that are on file. A server has several, and would otherwise show one that
// is not, which looks like an impostor. Nil leaves the choice open, as certificates need.
func (l *login) keyKinds(check ssh.HostKeyCallback, remote net.Addr) []string {
	stranger, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(l.address, remote, stranger))
	if !ok {
		return nil
	}
	text, _ := os.ReadFile(l.knownHosts)
	lines := strings.Split(string(text), "\n")
	var kinds []string
	for _, known := range mismatch.Want {
		if known.Line <= len(lines) && strings.Contains(lines[known.Line-1], "@cert-authority") {
			return nil
		}
		if known.Key.Type() == ssh.KeyAlgoRSA {
			kinds = append(kinds, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		kinds = append(kinds, known.Key.Type())
	}
	return kinds
}

func (l *login) explain(err error) error {
	mismatch, wrongKey := errors.AsType[*knownhosts.KeyError](err)
	_, revoked := errors.AsType[*knownhosts.RevokedError](err)
	_, nothingShared := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case wrongKey && len(mismatch.Want) == 0:
		return connector.Deny("%s has no host key for %s; check the server's key with its owner, and add it", l.knownHosts, knownhosts.Normalize(l.address))
	case wrongKey || revoked:
		return connector.Deny("the server's host key is not the one that %s trusts; ask its owner whether it was changed", l.knownHosts)
	case nothingShared:
		return connector.Deny("%v", err)
	case errors.Is(err, errWrongPassword), strings.Contains(err.Error(), "unable to authenticate"): // the library has no type for it
		if l.password.given {
			l.password.turnedDown()
		}
		return l.notLetIn()
	}
	return err
}

// notLetIn is the error of a failed login. During the pause after a wrong password it is no refusal of the message,
// because the server is not even asked then.
func (l *login) notLetIn() error {
	const cause = "the server does not let %s in; check the user, key_file and password"
	if !l.password.paused() {
		return connector.Deny(cause, l.user)
	}
	next := l.password.nextTry
	err := fmt.Errorf(cause+". To keep the account from being locked, the next try is at %s", l.user, next.UTC().Format("15:04:05 UTC"))
	return &connector.Failure{Err: err, Denied: true, RetryAfter: time.Until(next)}
}
