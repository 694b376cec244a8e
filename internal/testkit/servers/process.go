//go:build unix

// Package servers starts real servers for tests, on loopback, with their data in the test's temporary folder. Each
// ends with its test, and can be killed and started again on the same address with the same data.
package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// startTimeout is how long a server may take to start. It is long enough for a loaded machine.
const startTimeout = 3 * time.Minute

// Server is what all the servers can do. Call it from the test's own goroutine.
type Server interface {
	// Stop kills the server, as a crash would.
	Stop()
	// Start brings a stopped server back, and returns once it serves.
	Start()
	// Freeze leaves the server's connections open and silent until it is stopped.
	Freeze()
}

// process is a running program with its children.
type process struct {
	pid    int
	exited chan struct{}
}

func spawn(command *exec.Cmd) (*process, error) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = ownGroup()
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: command.Process.Pid, exited: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) signal(signal syscall.Signal) {
	if p.running() {
		_ = syscall.Kill(-p.pid, signal)
	}
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// daemon is a Server that is one long-running program.
type daemon struct {
	t       testkit.T
	dir     string
	command func() *exec.Cmd
	ready   func() error
	process *process
}

func newDaemon(t testkit.T) *daemon {
	testkit.Slow(t)
	d := &daemon{t: t, dir: t.TempDir()}
	t.Cleanup(d.Stop)
	return d
}

// Start implements Server.
func (d *daemon) Start() {
	d.t.Helper()
	log, err := os.Create(filepath.Join(d.dir, "output.log"))
	require.NoError(d.t, err)
	defer func() { _ = log.Close() }()
	command := d.command()
	command.Dir = d.dir
	command.Stdout = log
	command.Stderr = log
	d.process, err = spawn(command)
	require.NoError(d.t, err)
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(100 * time.Millisecond) {
		err = d.ready()
		if err == nil {
			return
		}
		if !d.process.running() || time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			d.t.Fatalf("%s does not serve: %v\n%s", command.Path, err, output[max(0, len(output)-4000):])
		}
	}
}

// Stop implements Server.
func (d *daemon) Stop() {
	if d.process != nil {
		d.process.kill()
	}
}

// Freeze implements Server.
func (d *daemon) Freeze() {
	d.process.signal(syscall.SIGSTOP)
	_, _ = syscall.Wait4(d.process.pid, nil, syscall.WUNTRACED, nil) // until all its threads stand still
}

// FreePort lies below the range that the system hands to outgoing connections, so it stays free during a restart.
func FreePort(t testkit.T) int {
	// A process that is being started meanwhile would inherit the trial listener, and keep the port for a moment.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range 100 {
		port := 10_000 + rand.IntN(22_000)
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	t.Fatalf("no port is free")
	return 0
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func listening(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func writeFile(t testkit.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
