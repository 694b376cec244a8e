package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// trial is one run of a contestant, in a new folder.
type trial struct {
	ctx     context.Context
	dir     string
	out     string // for the files that the contestant delivers
	env     []string
	target  *recorder // for its requests
	program string
	stdout  bytes.Buffer
	began   time.Time
	cpu     time.Duration // of all its processes
	peak    int64         // bytes, the most of any of them
}

// time runs the contestant from process start to exit, and then checks what it made.
func (l *lab) time(c *contestant) error {
	dir, err := os.MkdirTemp(l.dir, "trial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	t := &trial{ctx: l.ctx, dir: dir, out: filepath.Join(dir, "out")}
	if err := os.Mkdir(t.out, 0o755); err != nil {
		return err
	}
	t.target, err = newRecorder(filepath.Join(dir, "requests"))
	if err != nil {
		return err
	}
	defer t.target.close()
	line, err := c.command(t)
	if err != nil {
		return err
	}
	seconds, err := t.run(c, line)
	if err != nil {
		return fmt.Errorf("%w\n%.2000s%.2000s", err, t.stderr(), &t.stdout)
	}
	if err := c.check(t, c.input); err != nil {
		return fmt.Errorf("wrong output: %w", err)
	}
	c.seconds = append(c.seconds, seconds)
	c.cpu = append(c.cpu, t.cpu.Seconds())
	c.peak = max(c.peak, t.peak)
	return nil
}

func (t *trial) run(c *contestant, line []string) (seconds float64, err error) {
	stderr, err := os.Create(filepath.Join(t.dir, "stderr"))
	if err != nil {
		return 0, err
	}
	defer func() { _ = stderr.Close() }()
	t.program = line[0]
	process := t.command(line...)
	process.Stdout = &t.stdout
	process.Stderr = stderr

	syscall.Sync() // No contestant is to pay for the writes of the one before.
	t.began = time.Now()
	if err := process.Start(); err != nil {
		return 0, err
	}
	var errDrive error
	if c.drive != nil {
		errDrive = errors.Join(c.drive(t), process.Process.Signal(syscall.SIGTERM))
	}
	err = process.Wait()
	seconds = time.Since(t.began).Seconds()
	t.charge(process)
	if c.mayHold && process.ProcessState.ExitCode() == exitHeld {
		err = nil
	}
	return seconds, errors.Join(errDrive, err)
}

// command leaves a program with its default settings, apart from the trial's own.
func (t *trial) command(line ...string) *exec.Cmd {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "TEMPORAL_") || strings.HasPrefix(setting, "TRANCHE_")
	})
	process := exec.CommandContext(t.ctx, line[0], line[1:]...)
	process.Env = slices.Concat(inherited, []string{"TEMPORAL_CONFIG_FILE=" + os.DevNull}, t.env)
	return process
}

// charge counts the CPU time and the memory of a process that has ended as the contestant's.
func (t *trial) charge(process *exec.Cmd) {
	state := process.ProcessState
	t.cpu += state.UserTime() + state.SystemTime()
	t.peak = max(t.peak, state.SysUsage().(*syscall.Rusage).Maxrss*1024)
}

// stderr is what the contestant has logged so far.
func (t *trial) stderr() string {
	text, _ := os.ReadFile(filepath.Join(t.dir, "stderr"))
	return string(text)
}

// trancheEnvironment gives Tranche a new data folder, and the flows their targets.
func (t *trial) trancheEnvironment() []string {
	return []string{
		"TRANCHE_DATA=" + filepath.Join(t.dir, "data"), "OUT=" + t.out,
		"EXCHANGE_URL=" + t.target.url, "EXCHANGE_TOKEN=" + token, "WAREHOUSE_URL=" + t.target.url,
	}
}

// storeUsage adds up the files and folders in Tranche's store.
func (t *trial) storeUsage() (entries int, bytes int64, err error) {
	err = filepath.WalkDir(filepath.Join(t.dir, "data", "store"), func(path string, entry fs.DirEntry, err error) error {
		entries++
		if err != nil || entry.IsDir() {
			return err
		}
		length, err := size(path)
		bytes += length
		return err
	})
	return entries, bytes, err
}
