package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	examples         = "examples/statements/"
	statementsSchema = examples + "statements.xsd"
	exitHeld         = 3
)

// contestant is one program on one input.
type contestant struct {
	name  string
	input input
	// ours holds the contestant to the memory target.
	ours bool
	// mayHold lets it end with the exit status of a held document.
	mayHold bool
	// command gives the command line for a trial, and may add to its environment.
	command func(*trial) ([]string, error)
	check   check

	seconds []float64
	peak    int64 // bytes, the most of any run
}

// trial is one run of a contestant, in a new folder.
type trial struct {
	dir    string
	out    string // for the files that the contestant delivers
	env    []string
	target *recorder // for its requests
	stdout bytes.Buffer
	began  time.Time
}

// check says what is wrong with a finished trial's output.
type check func(*trial, input) error

// time runs the contestant from process start to exit, and then checks what it made.
func (l *lab) time(c *contestant) error {
	t := &trial{dir: filepath.Join(l.dir, "trial"), out: filepath.Join(l.dir, "trial", "out")}
	defer func() { _ = os.RemoveAll(t.dir) }()
	err := os.MkdirAll(t.out, 0o755)
	if err != nil {
		return err
	}
	t.target, err = newRecorder(filepath.Join(t.dir, "requests"))
	if err != nil {
		return err
	}
	defer t.target.close()
	line, err := c.command(t)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	process := exec.CommandContext(l.ctx, line[0], line[1:]...)
	process.Env = append(plainEnvironment(), t.env...)
	process.Stdout = &t.stdout
	process.Stderr = &stderr

	syscall.Sync() // No contestant is to pay for the writes of the one before.
	t.began = time.Now()
	err = process.Run()
	seconds := time.Since(t.began).Seconds()
	if err != nil && (!c.mayHold || process.ProcessState.ExitCode() != exitHeld) {
		return fmt.Errorf("%w\n%.2000s%.2000s", err, &stderr, &t.stdout)
	}
	if err := c.check(t, c.input); err != nil {
		return fmt.Errorf("wrong output: %w", err)
	}
	c.seconds = append(c.seconds, seconds)
	c.peak = max(c.peak, process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024)
	return nil
}

// plainEnvironment leaves every contestant with its default settings.
func plainEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "TEMPORAL_") || strings.HasPrefix(setting, "TRANCHE_")
	})
	return append(env, "TEMPORAL_CONFIG_FILE="+os.DevNull)
}

// tranche is `starter run` on a new data folder. It must also acknowledge every transaction that differs as sent.
func (l *lab) tranche(name, flow string, in input, output check, flags ...string) *contestant {
	return &contestant{
		name: name, input: in, ours: true,
		command: func(t *trial) ([]string, error) {
			t.env = []string{
				"TRANCHE_DATA=" + filepath.Join(t.dir, "data"), "OUT=" + t.out,
				"EXCHANGE_URL=" + t.target.url, "EXCHANGE_TOKEN=" + token, "WAREHOUSE_URL=" + t.target.url,
			}
			starter, err := l.goProgram("./starter")
			return append([]string{starter, "run", flow, in.path, "--json"}, flags...), err
		},
		check: func(t *trial, in input) error {
			var ack struct {
				Status string
				Sent   int
			}
			err := json.Unmarshal(t.stdout.Bytes(), &ack)
			if err != nil || ack.Status != "complete" || ack.Sent != in.count-in.unchanged {
				return fmt.Errorf("want %d sent, but the acknowledgement is %.2000s", in.count-in.unchanged, &t.stdout)
			}
			return output(t, in)
		},
	}
}

// java is a main class of bench/peers with its arguments.
func (l *lab) java(name string, in input, output check, arguments func(*trial) []string) *contestant {
	return &contestant{name: name, input: in, check: output, command: func(t *trial) ([]string, error) {
		classPath, err := l.classPath()
		return append([]string{"java", "-XX:+UseParallelGC", "-Dfile.encoding=UTF-8", "-cp", classPath}, arguments(t)...), err
	}}
}
