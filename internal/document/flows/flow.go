// Package flows compiles flows, from their files or from the store, and keeps those that are in use together with their
// connections. A document runs under the stored copy of its flow, so editing the file never changes one that has begun.
package flows

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/step/delivery"
)

// Flow is a flow that is ready for one Use in this process's environment.
type Flow struct {
	*flow.Flow
	Pipeline *pipeline.Pipeline
	// Annotator is the part that the flow's job has in mapping.
	Annotator annotation.Annotator
	// Revision identifies the flow as it is written now.
	Revision document.Revision
	Use      Use

	// bundle is what is stored of a flow that was opened from a file, and nil in one from the store.
	bundle   *flow.Bundle
	limiters map[ledger.Output]*delivery.Limiter
	// used is when the flow was last asked for. It is zero as long as a flow from a file must not be forgotten.
	used time.Time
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
	// ToTest reaches no other system, so the caller must give the flow a stand-in for each one that it would ask.
	ToTest
)

var checks []func(*Flow) error

// RegisterCheck adds a job's check, for what can be told only of a compiled flow. It is called for every flow and use.
// Call RegisterCheck while the package is initialised.
func RegisterCheck(check func(*Flow) error) { checks = append(checks, check) }

// Open reads and compiles a flow file.
func (c *Cache) Open(path string, use Use) (*Flow, error) {
	parsed, err := flow.Open(path, c.options.Environment)
	if err != nil {
		return nil, err
	}
	f, err := c.compile(parsed, use)
	if err != nil {
		return nil, err
	}
	f.bundle, err = parsed.Storable()
	if err != nil {
		return nil, err
	}
	if use == ToRun || use == ToServe {
		f.bundle.Overridden = parsed.Overridden("source")
	}
	hash := sha256.New()
	if err := f.bundle.WriteJSON(hash); err != nil {
		return nil, fmt.Errorf("hashing the flow %s: %w", path, err)
	}
	f.Revision = RevisionOf(parsed, hex.EncodeToString(hash.Sum(nil)))
	if use != ToHandOver {
		c.remember(f)
	}
	return f, nil
}

// RevisionOf describes a compiled flow that is stored under a hash.
func RevisionOf(f *flow.Flow, hash string) document.Revision {
	return document.Revision{Hash: hash, Plan: ledger.PlanOf(f), Splitting: document.Hash(f.Read.Splitting() + f.Records.Matching)}
}

func (c *Cache) compile(parsed *flow.Flow, use Use) (*Flow, error) {
	// The ledger knows targets by their position, which must survive a corrected flow that lists them differently.
	slices.SortFunc(parsed.Targets, func(a, b flow.Target) int { return strings.Compare(a.Key, b.Key) })
	compiled, err := c.compilePipeline(parsed, use)
	if err != nil {
		return nil, err
	}
	if err := requireEnvironment(parsed, use); err != nil {
		return nil, err
	}
	f := &Flow{Flow: parsed, Pipeline: compiled, Annotator: annotation.For(parsed), Use: use}
	for _, check := range checks {
		if err := check(f); err != nil {
			return nil, err
		}
	}
	if err := f.start(); err != nil {
		_ = f.close() // Nothing has been used, so only the first error matters.
		return nil, err
	}
	return f, nil
}

// start makes the lookup services and the sinks that the flow's use needs.
func (f *Flow) start() error {
	if f.Use == ToHandOver || f.Use == ToTest {
		return nil
	}
	if err := f.Pipeline.StartLookups(); err != nil {
		return err
	}
	if f.Use == ToTry {
		return nil
	}
	return f.openOutputs()
}

func requireEnvironment(parsed *flow.Flow, use Use) error {
	switch use {
	case ToHandOver, ToTest:
		return nil
	case ToTry:
		return parsed.RequireEnvironment("source", "targets", "rejects", "acknowledge", "notify", "alert")
	case ToRun:
		return parsed.RequireEnvironment("source")
	default:
		return parsed.RequireEnvironment()
	}
}

func (f *Flow) openOutputs() error {
	f.limiters = map[ledger.Output]*delivery.Limiter{}
	plan := ledger.PlanOf(f.Flow)
	for _, output := range append(plan.Outputs(), plan.Notifications()...) {
		sink, err := connector.NewSink(f.Outlet(output))
		if err != nil {
			return err
		}
		f.limiters[output] = delivery.NewLimiter(f.Outlet(output), sink, plan.Ordered(output))
	}
	return nil
}

// Limiter returns what sends an output's messages, or nil if the flow has no such output or is not opened to send.
func (f *Flow) Limiter(output ledger.Output) *delivery.Limiter { return f.limiters[output] }

// Outlet returns the flow's keys for one of its outputs.
func (f *Flow) Outlet(output ledger.Output) *flow.Outlet {
	switch output.Kind {
	case ledger.Target:
		return &f.Targets[output.Target].Outlet
	case ledger.Archive:
		return f.Targets[output.Target].Archive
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

// FileName is the template of the names of an output's files. An archive without one has that of its target.
func (f *Flow) FileName(output ledger.Output) flow.Template {
	name := f.Outlet(output).Name
	if name.Given() || output.Kind != ledger.Archive {
		return name
	}
	return f.Targets[output.Target].Name
}

func (f *Flow) inUse() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.limiters)), (*delivery.Limiter).InUse)
}

func (f *Flow) close() error {
	var faults []error
	for _, limiter := range f.limiters {
		faults = append(faults, limiter.Close())
	}
	return errors.Join(append(faults, f.Pipeline.Close())...)
}
