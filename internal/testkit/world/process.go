package world

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// AnyStatus makes Wait accept any exit status.
const AnyStatus = -100

// Process is a running or finished command. It is killed when the test ends.
type Process struct {
	*os.Process
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

type output struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.String()
}

// Environ is the environment of the world's commands: none of the user's own Tranche or Temporal settings.
func (w *World) Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"TRANCHE_", "TEMPORAL_", "OUT=", "INBOX="}, func(start string) bool { return strings.HasPrefix(entry, start) })
	})
	for name, value := range w.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// Start starts starter, worker, or a program given by its absolute path.
func (w *World) Start(program string, args ...string) *Process {
	w.T.Helper()
	if !filepath.IsAbs(program) {
		program = filepath.Join(w.bin, program)
	}
	p := &Process{t: w.T, cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Dir = w.Dir
	p.cmd.Env = w.Environ()
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.SysProcAttr = tiedToTest()
	p.cmd.WaitDelay = time.Second // a child that outlives it must not hold the test up
	require.NoError(w.T, p.cmd.Start())
	p.Process = p.cmd.Process
	go func() {
		_ = p.cmd.Wait() // Wait reads the status
		close(p.done)
	}()
	w.T.Cleanup(func() {
		p.Kill()
		text := p.Stderr()
		_, report, raced := strings.Cut(text, "WARNING: DATA RACE")
		if raced {
			w.T.Errorf("%s has a data race:%.8000s", filepath.Base(program), report)
		}
		if w.T.Failed() {
			w.T.Logf("%s %q said:\n%s", filepath.Base(program), args, text[max(len(text)-2000, 0):])
		}
	})
	return p
}

// Stdout is what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what the process has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the end, and requires an exit status.
func (p *Process) Wait(status int) *Process {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Timeout):
		require.FailNow(p.t, "the command did not end", "%v", p.cmd.Args)
	}
	if status != AnyStatus {
		require.Equal(p.t, status, p.cmd.ProcessState.ExitCode(), "%v\n%.3000s", p.cmd.Args, p.Stdout())
	}
	return p
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.done
}

// AwaitStderr waits until the process has logged a text.
func (p *Process) AwaitStderr(text string) {
	p.t.Helper()
	for deadline := time.Now().Add(Timeout); ; time.Sleep(10 * time.Millisecond) {
		exited := p.Exited()
		if strings.Contains(p.Stderr(), text) {
			return
		}
		require.False(p.t, exited || time.Now().After(deadline), "the command never said %q", text)
	}
}
