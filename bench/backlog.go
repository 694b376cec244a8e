package main

import (
	"errors"
	"fmt"
	"time"
)

// postEach is the ending of a flow that posts each statement, with the default retries.
const postEach = `targets:
  books: {http: {url: "${EXCHANGE_URL}/statements"}, format: json}
`

func init() {
	workloads = append(workloads, workload{20, "backlog", func(l *lab) (*match, error) {
		documents := l.scaled(40)
		outage := time.Duration(l.scaled(75)) * time.Second
		in, errInput := l.batches(documents, 500)
		flow, errFlow := l.statementsFlow("posts", postEach)
		_, errBuild := l.goProgram("./starter") // A build must not use up the stagger.
		packed := l.duringOutage("packed", flow, in, outage)
		auto := l.duringOutage("auto", flow, in, outage)
		return &match{
			title:       fmt.Sprintf("%d documents of 500 statements, with the target down for %s", documents, outage),
			contestants: []*contestant{packed, auto},
			targets:     []target{noDearer(auto, packed, 2)},
			once:        true,
			// The packed run works for a few seconds at its start and at its end, and this lets it do so ahead of the other.
			stagger: outage / 7,
		}, errors.Join(errInput, errFlow, errBuild)
	}})
}

// duringOutage is Tranche with a target that is down when it starts. Every statement must arrive, and only once.
func (l *lab) duringOutage(fanout, flow string, in input, outage time.Duration) *contestant {
	c := l.tranche(fanout, flow, in, func(t *trial, in input) error {
		if t.target.refused.Load() == 0 {
			return errors.New("nothing was tried while the target was down")
		}
		return oneRecordEach(t, in)
	}, "--fanout", fanout)
	run := c.command
	c.command = func(t *trial) ([]string, error) {
		line, err := run(t)
		t.target.down.Store(true)
		time.AfterFunc(outage, func() { t.target.down.Store(false) })
		return line, err
	}
	return c
}
