package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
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
	// drive, if set, gives work to a command that serves until it is stopped. The command is stopped when drive returns.
	drive func(*trial) error
	check check

	seconds, cpu []float64
	peak         int64 // bytes, the most of any run
}

// check says what is wrong with a finished trial's output.
type check func(*trial, input) error

// withBuild is the same contestant on another build of Tranche, which is named by its starter.
func (c *contestant) withBuild(name, starter string) *contestant {
	other := *c
	other.name = name
	other.ours = false
	other.command = func(t *trial) ([]string, error) {
		line, err := c.command(t)
		if err != nil {
			return nil, err
		}
		line[0] = starter
		if c.drive != nil {
			line[0] = beside(starter, "worker")
		}
		return line, nil
	}
	return &other
}

// tranche is `starter run` on a new data folder. It must also acknowledge every transaction that differs as sent.
func (l *lab) tranche(name, flow string, in input, output check, flags ...string) *contestant {
	return &contestant{
		name: name, input: in, ours: true,
		command: func(t *trial) ([]string, error) {
			t.env = t.trancheEnvironment()
			starter, err := l.goProgram("./starter")
			return slices.Concat([]string{starter, "run", flow, in.path}, in.others, []string{"--json"}, flags), err
		},
		check: func(t *trial, in input) error {
			if err := allSent(t.stdout.Bytes(), in); err != nil {
				return err
			}
			return output(t, in)
		},
	}
}

// allSent wants an acknowledgement for each document, and that they account for every transaction.
func allSent(acknowledgements []byte, in input) error {
	type acknowledgement struct {
		Status string
		Sent   int
	}
	var complete, sent int
	err := decodeEach(json.NewDecoder(bytes.NewReader(acknowledgements)).Decode, func(ack acknowledgement) error {
		if ack.Status == "complete" {
			complete++
		}
		sent += ack.Sent
		return nil
	})
	if err != nil || complete != 1+len(in.others) || sent != in.count-in.unchanged {
		return fmt.Errorf("want %d sent, but the acknowledgement is %.2000s", in.count-in.unchanged, acknowledgements)
	}
	return nil
}

// java is a main class of bench/peers with its arguments.
func (l *lab) java(name string, in input, output check, arguments func(*trial) []string) *contestant {
	return &contestant{name: name, input: in, check: output, command: func(t *trial) ([]string, error) {
		classPath, err := l.classPath()
		return append([]string{"java", "-XX:+UseParallelGC", "-Dfile.encoding=UTF-8", "-cp", classPath}, arguments(t)...), err
	}}
}
