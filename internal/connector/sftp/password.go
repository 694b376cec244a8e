package sftp

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
)

// After a password is turned down there is a pause before its next try, twice as long each time, so that the server
// does not lock the account.
const (
	firstPause = time.Minute
	maxPause   = 15 * time.Minute
)

var errWrongPassword = errors.New("the password was turned down")

// password is offered so that it fails at most once in each login. It needs no lock, because logins do not overlap.
type password struct {
	text string
	// given means that the latest login has used it.
	given bool
	// promptFirst changes with each failure, for a server that offers both ways to give a password and heeds only one.
	promptFirst bool
	pause       time.Duration
	nextTry     time.Time
}

// methods begins a login.
func (p *password) methods() []ssh.AuthMethod {
	p.given = false
	if p.text == "" {
		return nil
	}
	plain := ssh.PasswordCallback(func() (string, error) {
		p.given = true
		return p.text, nil
	})
	prompted := ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
		p.given = p.given || len(questions) > 0
		return slices.Repeat([]string{p.text}, len(questions)), nil
	})
	if p.promptFirst {
		return []ssh.AuthMethod{prompted, plain}
	}
	return []ssh.AuthMethod{plain, prompted}
}

// stopIfWrong ends a login once the password has failed, before the library offers it in the other way.
func (p *password) stopIfWrong(login *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	failed := slices.Contains(login.TriedMethods, "password") || slices.Contains(login.TriedMethods, "keyboard-interactive")
	if p.given && failed {
		return nil, errWrongPassword
	}
	return nil, nil
}

func (p *password) turnedDown() {
	p.promptFirst = !p.promptFirst
	p.pause = min(max(2*p.pause, firstPause), maxPause)
	p.nextTry = time.Now().Add(p.pause)
}

func (p *password) paused() bool { return time.Now().Before(p.nextTry) }
