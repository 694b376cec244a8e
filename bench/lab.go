package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/tranche/internal/testkit/sample"
)

// lab is where workloads get their files and programs.
type lab struct {
	// baseline is another build of starter that takes the place of the peers, or "".
	baseline string
	ctx      context.Context
	work     string
	scale    float64
	built    map[string]string // programs by the folder of their source
	dir      string            // the present workload's, removed after it
	// cleanups end what the present workload has started.
	cleanups []func()
}

// measure prepares, runs and reports one workload.
func (l *lab) measure(w workload, runs int) (verdicts []verdict, err error) {
	fmt.Printf("\n%d. %s\n", w.number, w.name)
	l.work, err = filepath.Abs(l.work)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(l.work, 0o755); err != nil {
		return nil, err
	}
	l.dir, err = os.MkdirTemp(l.work, w.name+"-")
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, cleanup := range slices.Backward(l.cleanups) {
			cleanup()
		}
		_ = os.RemoveAll(l.dir)
		l.cleanups = nil
	}()
	m, err := w.prepare(l)
	if err != nil {
		return nil, err
	}
	if l.baseline != "" {
		m.against(l.baseline)
	}
	fmt.Printf("  %s\n", m.title)
	// The contestants take turns, so that a slow spell of the machine hits them all alike.
	for range runs {
		for _, c := range m.contestants {
			if err := l.time(c); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return m.report(os.Stdout), nil
}

// scaled is a full-size count at the chosen scale.
func (l *lab) scaled(count int) int { return max(1, int(math.Round(float64(count)*l.scale))) }

// input is a generated document, and the file of the records that it must give.
type input struct {
	path, expected string
	count          int
	unchanged      int   // of the count, and so not to be sent
	bytes          int64 // before any compression
}

func (l *lab) generate(name string, count int, write func(document, expected io.Writer) error) (input, error) {
	in := input{path: filepath.Join(l.dir, name), expected: filepath.Join(l.dir, name+".expected"), count: count}
	err := create(in.path, func(document io.Writer) error {
		return create(in.expected, func(expected io.Writer) error { return write(document, expected) })
	})
	if err != nil {
		return in, err
	}
	in.bytes, err = size(in.path)
	return in, err
}

func (l *lab) statements(count int) (input, error) {
	return l.generate(fmt.Sprintf("batch%d.xml", count), count, sample.Statements{Count: count, Seed: 1}.Write)
}

func create(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func read(path string, use func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return use(file)
}

func size(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// goProgram builds a command of this module, once.
func (l *lab) goProgram(source string) (string, error) {
	program := filepath.Join(l.work, "bin", filepath.Base(source))
	return l.build(source, program, "go", "build", "-o", program, source)
}

// classPath builds the Java peers, once.
func (l *lab) classPath() (string, error) {
	const source = "bench/peers"
	path := source + "/target/classes" + string(os.PathListSeparator) + source + "/target/dependency/*"
	return l.build(source, path, "mvn", "--quiet", "--batch-mode", "--file", source, "compile")
}

func (l *lab) build(source, result string, command ...string) (string, error) {
	if l.built[source] == "" {
		if out, err := exec.CommandContext(l.ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s, from the repository's top folder: %w\n%s", source, err, out)
		}
		l.built[source] = result
	}
	return l.built[source], nil
}
