package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const millisecondsPerDocument = 25

func init() {
	workloads = append(workloads, workload{16, "small", func(l *lab) (*match, error) {
		documents := l.scaled(1000)
		in, err := l.batches(documents, 25)
		var entries int
		ours := &contestant{
			name: "Tranche", input: in, ours: true,
			command: func(t *trial) ([]string, error) {
				t.env = t.trancheEnvironment()
				_, errStarter := l.goProgram("./starter")
				worker, err := l.goProgram("./worker")
				return []string{worker}, errors.Join(errStarter, err)
			},
			drive: func(t *trial) error { return submitAll(t, in) },
			check: func(t *trial, in input) (err error) {
				entries, _, err = t.storeUsage()
				got, errFiles := tallyFiles(t.out, documents)
				return errors.Join(err, t.allListed(in), errFiles, got.expectedRecords(in))
			},
		}
		cheap := func() verdict {
			each := median(ours.cpu) * 1000 / float64(documents)
			return verdict{fmt.Sprintf("each document: %.1f ms of CPU (at most %d), and %.1f store entries",
				each, millisecondsPerDocument, float64(entries)/float64(documents)), each <= millisecondsPerDocument}
		}
		return &match{
			title:       fmt.Sprintf("%d documents of 25 statements, packed, through a worker", documents),
			contestants: []*contestant{ours},
			targets:     []target{cheap},
		}, err
	}})
}

// submitAll hands the documents to the trial's worker, and waits until it has no more to do.
func submitAll(t *trial, in input) error {
	if err := t.await("the worker to start", func() bool { return strings.Contains(t.stderr(), "the worker is ready") }); err != nil {
		return err
	}
	line := []string{beside(t.program, "starter"), "run", examples + "flow.yaml", "--detach", "--fanout", "packed", in.path}
	submit := t.command(slices.Concat(line, in.others)...)
	if out, err := submit.CombinedOutput(); err != nil {
		return fmt.Errorf("submit: %w\n%.2000s", err, out)
	}
	t.charge(submit)
	// The files are watched first, because asking the worker's server would add to its CPU time.
	err := t.await("the files", func() bool {
		delivered, _ := files(t.out)
		return len(delivered) > len(in.others)
	})
	if err != nil {
		return err
	}
	return t.await("the documents to end", func() bool { return t.allListed(in) == nil })
}

// allListed wants `starter list` to show every document as complete.
func (t *trial) allListed(in input) error {
	listed, err := t.command(beside(t.program, "starter"), "list", "--json").Output()
	return errors.Join(err, allSent(listed, in))
}

func (t *trial) await(what string, done func() bool) error {
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if t.ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}
