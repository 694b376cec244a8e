package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/testkit/sample"
)

// lab is where workloads get their files and programs.
type lab struct {
	// baseline is another build of starter that takes the place of the peers, or "".
	baseline string
	// release is a starter of the release, or "" to build one.
	release string
	ctx     context.Context
	work    string
	scale   float64
	built   map[string]string // programs by the folder of their source
	dir     string            // the present workload's, removed after it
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
	if m.once {
		runs = 1
	}
	for range runs {
		if err := l.round(m); err != nil {
			return nil, err
		}
	}
	return m.report(os.Stdout), nil
}

// round runs each contestant once. They take turns, so that a slow spell of the machine hits them all alike.
func (l *lab) round(m *match) error {
	var running errgroup.Group
	for _, c := range m.contestants {
		running.Go(func() error {
			if err := l.time(c); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			return nil
		})
		if m.stagger > 0 {
			time.Sleep(m.stagger)
		} else if err := running.Wait(); err != nil {
			return err
		}
	}
	return running.Wait()
}

// scaled is a full-size count at the chosen scale.
func (l *lab) scaled(count int) int { return max(1, int(math.Round(float64(count)*l.scale))) }

// input is a generated document, and the file of the records that it must give.
type input struct {
	path, expected string
	// others are further documents. The rest of the fields then cover them too.
	others    []string
	count     int
	unchanged int   // of the count, and so not to be sent
	bytes     int64 // before any compression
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

// batches writes many different documents of one size.
func (l *lab) batches(documents, each int) (input, error) {
	in := input{expected: filepath.Join(l.dir, "batches.expected"), count: documents * each}
	paths := make([]string, documents)
	err := create(in.expected, func(expected io.Writer) error {
		for i := range paths {
			var text bytes.Buffer
			paths[i] = filepath.Join(l.dir, fmt.Sprintf("batch%d.xml", i+1))
			err := sample.Statements{Count: each, Seed: int64(i)}.Write(&text, expected)
			if err := errors.Join(err, os.WriteFile(paths[i], text.Bytes(), 0o644)); err != nil {
				return err
			}
			in.bytes += int64(text.Len())
		}
		return nil
	})
	in.path = paths[0]
	in.others = paths[1:]
	return in, err
}

// statementsFlow writes the example flow of workload 1 with another ending, which begins at one of its top-level keys.
func (l *lab) statementsFlow(name, ending string) (string, error) {
	flow, errFlow := os.ReadFile(examples + "flow.yaml")
	schema, errSchema := os.ReadFile(statementsSchema)
	key, _, _ := strings.Cut(ending, ":")
	beginning, _, _ := strings.Cut(string(flow), "\n"+key+":")
	path := filepath.Join(l.dir, name+".yaml")
	return path, errors.Join(errFlow, errSchema,
		os.WriteFile(filepath.Join(l.dir, filepath.Base(statementsSchema)), schema, 0o644),
		os.WriteFile(path, []byte(beginning+"\n"+ending), 0o644))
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
