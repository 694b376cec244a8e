package document

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
)

// Flow is a flow that is ready to run in this process's environment.
type Flow struct {
	*flow.Flow
	Pipeline *pipeline.Pipeline

	revision Revision
	stored   *flow.Bundle
	gates    map[ledger.Output]*delivery.Limiter
	used     time.Time // when a flow from the store was last asked for; zero in one that was opened from a file
}

// Revision is a flow as a document knows it.
type Revision struct {
	Hash string
	Plan ledger.Plan
	// Splitting changes with any key that decides what the transactions and parts are.
	Splitting string
}

func hashOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Use says what a flow is opened for, and so which of its environment variables must be set.
type Use int

// The uses.
const (
	// ToRun works on documents in this process.
	ToRun Use = iota
	// ToServe also reads the flow's source.
	ToServe
	// ToTry sends nothing.
	ToTry
	// ToHandOver leaves the work, the environment and the Go mappers to a worker.
	ToHandOver
)

// OpenFlow reads and compiles a flow file.
func (e *Engine) OpenFlow(path string, use Use) (*Flow, error) {
	parsed, err := flow.Open(path, e.Environment)
	if err != nil {
		return nil, err
	}
	f, err := e.compile(parsed, use)
	if err != nil {
		return nil, err
	}
	bundle, err := parsed.Storable()
	if err != nil {
		return nil, err
	}
	if use == ToRun || use == ToServe {
		bundle.Overridden = parsed.Overridden("source")
	}
	hash := sha256.New()
	if err := bundle.WriteJSON(hash); err != nil {
		return nil, err
	}
	f.stored = bundle
	f.revision = Revision{Hash: hex.EncodeToString(hash.Sum(nil)), Plan: ledger.PlanOf(parsed), Splitting: hashOf(parsed.Read.Splitting() + parsed.Records.Matching)}
	if use != ToHandOver {
		e.remember(f)
	}
	return f, nil
}

func (e *Engine) compile(parsed *flow.Flow, use Use) (f *Flow, err error) {
	// The ledger knows targets by their place, which must survive a corrected flow that lists them differently.
	slices.SortFunc(parsed.Targets, func(a, b flow.Target) int { return strings.Compare(a.Key, b.Key) })
	f = &Flow{Flow: parsed, gates: map[ledger.Output]*delivery.Limiter{}}
	f.Pipeline, err = pipeline.Compile(parsed, e.withStandIns(parsed))
	if err != nil {
		return nil, err
	}
	if _, err := fragments.OptionsFor(parsed, f.Pipeline); err != nil {
		return nil, err
	}
	if use != ToHandOver && len(e.lacking(parsed)) > 0 {
		_, err = pipeline.Compile(parsed, e.Mappers) // to learn the line
		return nil, noMapperError{err}
	}
	switch use {
	case ToHandOver:
		return f, nil
	case ToTry:
		err = parsed.RequireEnvironment("source", "targets", "rejects", "acknowledge", "notify", "alert")
	case ToRun:
		err = parsed.RequireEnvironment("source")
	default:
		err = parsed.RequireEnvironment()
	}
	if err == nil {
		err = reconcile.Check(parsed)
	}
	if err != nil || use == ToTry {
		return f, err
	}
	plan := ledger.PlanOf(parsed)
	for _, lane := range append(plan.Outputs(), plan.Notifications()...) {
		sink, err := connector.NewSink(f.outlet(lane))
		if err != nil {
			return nil, err
		}
		f.gates[lane] = delivery.NewLimiter(f.outlet(lane), sink, plan.Ordered(lane))
	}
	return f, nil
}

func (f *Flow) outlet(lane ledger.Output) *flow.Outlet {
	switch lane.Kind {
	case ledger.Target:
		return &f.Targets[lane.Target].Outlet
	case ledger.Archive:
		return f.Targets[lane.Target].Archive
	case ledger.Rejects:
		return f.Rejects
	case ledger.Notify:
		return f.Notify
	case ledger.Acknowledge:
		return &f.Acknowledge.Outlet
	default:
		return f.Alert
	}
}

func (f *Flow) close() (err error) {
	for _, gate := range f.gates {
		err = errors.Join(err, gate.Close())
	}
	return errors.Join(err, f.Pipeline.Close())
}
