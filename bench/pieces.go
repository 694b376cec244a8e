package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	statementsPerMegabyte = 1085
	// fragmentsFlow is examples/fragments/flow.yaml with folders in place of the broker and the SFTP server.
	fragmentsFlow = `name: fragments
source:
  dir: inbox
  fragments: {%s}
read:
  transaction: /StatementBatch/Statement
  key: StatementHeader/StatementID
  schema: %q
  expect:
    count: /StatementBatch/Trailer/Count
    totals:
      - {of: StatementSummary/TotalAmount, equals: /StatementBatch/Trailer/Total}
targets:
  partner: {dir: "${OUT}", per: document, envelope: source}
`
)

func init() {
	workloads = append(workloads, workload{11, "pieces", func(l *lab) (*match, error) {
		m, joiners, err := l.fragments(60, 20)
		for _, j := range joiners {
			m.targets = append(m.targets, j.within("stored and ordered", &j.ordering, 1))
		}
		return m, err
	}}, workload{12, "shreds", func(l *lab) (*match, error) {
		m, joiners, err := l.fragments(1000, 350)
		for _, j := range joiners {
			m.targets = append(m.targets, j.within("ended", &j.seconds, 30))
		}
		return m, err
	}})
}

// joiner is `starter run --fragments`, which must deliver the original bytes or hold the pieces.
type joiner struct {
	*contestant
	// ordering is the seconds from the start of the process until the order was settled.
	ordering []float64
	outcome  string
}

func (l *lab) fragments(megabytes, count int) (*match, []*joiner, error) {
	in, err := l.statements(l.scaled(megabytes * statementsPerMegabyte))
	if err != nil {
		return nil, nil, err
	}
	pieces, errCut := l.cut(in, count)
	plain, errPlain := l.joiner("Tranche", "", in, pieces)
	hinted, errHinted := l.joiner("Tranche, keys ascend", "ascending: StatementHeader/StatementID", in, pieces)
	m := &match{title: fmt.Sprintf("%d statements in %d shuffled pieces", in.count, count), contestants: []*contestant{plain.contestant, hinted.contestant}}
	return m, []*joiner{plain, hinted}, errors.Join(errCut, errPlain, errHinted)
}

// cut makes pieces of about one size that end at arbitrary bytes, in an order and under names that tell nothing.
func (l *lab) cut(in input, count int) (paths []string, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	size := in.bytes / int64(count)
	err = read(in.path, func(document io.Reader) (err error) {
		for i, offset := int64(1), int64(0); i <= int64(count) && err == nil; i++ {
			end := i*size + random.Int64N(size/10+1)
			if i == int64(count) {
				end = in.bytes
			}
			paths = append(paths, filepath.Join(l.dir, fmt.Sprintf("m%016x", random.Uint64())))
			err = create(paths[i-1], func(piece io.Writer) error { _, err := io.CopyN(piece, document, end-offset); return err })
			offset = end
		}
		return err
	})
	slices.Sort(paths)
	return paths, err
}

func (l *lab) joiner(name, settings string, in input, pieces []string) (*joiner, error) {
	schema, errSchema := filepath.Abs(statementsSchema)
	flow := filepath.Join(l.dir, name+".yaml")
	errFlow := os.WriteFile(flow, fmt.Appendf(nil, fragmentsFlow, settings, schema), 0o600)
	first := in
	if len(pieces) > 0 {
		first.path = pieces[0]
		pieces = pieces[1:]
	}
	j := &joiner{contestant: l.tranche(name, flow, first, func(t *trial, _ input) error { return sameFile(t, in.path) }, append([]string{"--fragments"}, pieces...)...)}
	delivered := j.check
	j.check = func(t *trial, in input) error {
		var ack struct {
			Started   time.Time
			Fragments *struct{ Cause string }
		}
		if err := json.Unmarshal(t.stdout.Bytes(), &ack); err != nil {
			return err
		}
		if ack.Fragments == nil {
			j.ordering = append(j.ordering, ack.Started.Sub(t.began).Seconds())
			j.outcome = "joined"
			return delivered(t, in)
		}
		j.outcome = "held as " + ack.Fragments.Cause
		j.ordering = append(j.ordering, time.Since(t.began).Seconds())
		files, err := os.ReadDir(t.out)
		if err != nil || len(files) > 0 || ack.Fragments.Cause == "incomplete" {
			return fmt.Errorf("all pieces were there, and nothing may be delivered of held ones: %.2000s", &t.stdout)
		}
		return nil
	}
	j.mayHold = true
	return j, errors.Join(errSchema, errFlow)
}

func (j *joiner) within(what string, seconds *[]float64, limit float64) target {
	return func() verdict {
		took := median(*seconds)
		return verdict{fmt.Sprintf("%s: %s in %.2f s, %s (under %g s)", j.name, what, took, j.outcome, limit), took < limit}
	}
}
