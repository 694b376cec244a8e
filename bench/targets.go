package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
)

func init() {
	workloads = append(workloads, workload{19, "targets", func(l *lab) (*match, error) {
		in, errInput := l.statements(3)
		many, errMany := l.manyTargets(in, 10*l.scaled(100))
		few, errFew := l.manyTargets(in, l.scaled(100))
		return &match{
			title:       "3 statements to many folders, of which half take a file for each, and half a batch",
			contestants: []*contestant{many, few},
			targets:     []target{noLonger(many, few, 11), noDearer(many, few, 11)},
		}, errors.Join(errInput, errMany, errFew)
	}})
}

func (l *lab) manyTargets(in input, count int) (*contestant, error) {
	kinds := []struct {
		per   string
		files int
	}{{"transaction", in.count}, {"document", 1}}
	targets := []byte("targets:\n")
	for i := range count {
		targets = fmt.Appendf(targets, "  t%d: {dir: \"${OUT}/%[1]d\", format: jsonl, per: %s}\n", i, kinds[i%2].per)
	}
	name := fmt.Sprint(count, " targets")
	flow, err := l.statementsFlow(name, string(targets))
	return l.tranche(name, flow, in, func(t *trial, in input) error {
		for i := range count {
			got, err := tallyFiles(filepath.Join(t.out, strconv.Itoa(i)), kinds[i%2].files)
			if err := errors.Join(err, got.expectedRecords(in)); err != nil {
				return fmt.Errorf("target %d: %w", i, err)
			}
		}
		return nil
	}), err
}
