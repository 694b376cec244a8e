// Package engine wires the steps of one process to its store. It has no logic of its own, and knows nothing of Temporal.
//
// A document goes through the steps in the order of Engine's fields. Each step can be repeated, or run beside an older
// attempt at itself, because it does only what the ledger shows open.
package engine

import (
	"log/slog"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/inspect/dryrun"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/step/correction"
	"example.com/tranche/internal/step/gate"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/step/mend"
	"example.com/tranche/internal/step/replay"
	"example.com/tranche/internal/step/resend"
	"example.com/tranche/internal/step/retention"
	"example.com/tranche/internal/step/send"
	"example.com/tranche/internal/step/settle"
	"example.com/tranche/internal/step/split"
	"example.com/tranche/internal/step/stage"
	"example.com/tranche/internal/store"
)

// Options is what an engine works with.
type Options struct {
	Store store.Store
	// Remote says that each call of the store is a request, which takes time and may be paid for.
	Remote      bool
	Environment flow.Environment
	Mappers     map[string]mapping.GoMapper
	Logger      *slog.Logger
	// Link may be nil.
	Link inspect.Link
}

// Engine is one process's view of a store. It is safe for concurrent use.
type Engine struct {
	*document.Catalog
	Flows *flows.Cache

	Intake    *intake.Step
	Split     *split.Step
	Gates     *gate.Step
	Units     input.Units
	Stage     *stage.Step
	Send      *send.Step
	Settle    *settle.Step
	Replay    *replay.Step
	Resend    *resend.Step
	Retention *retention.Step

	Corrections *correction.Step
	Mend        *mend.Step
	Inspect     *inspect.Inspector
	DryRun      *dryrun.Runner
}

// New returns an engine.
func New(options Options) *Engine {
	documents := document.NewCatalog(options.Store, options.Logger)
	documents.Remote = options.Remote
	cache := flows.NewCache(flows.Options{Store: options.Store, Environment: options.Environment, Mappers: options.Mappers})
	pool := cores.NewPool()

	e := &Engine{Catalog: documents, Flows: cache, Units: input.Units{Flows: cache}}
	e.Stage = &stage.Step{Flows: cache, Cores: pool}
	e.Mend = &mend.Step{Documents: documents, Flows: cache, Stage: e.Stage}
	documents.Recover = e.Mend.RecoverReading
	e.Inspect = &inspect.Inspector{Documents: documents, Flows: cache.ReadOnly(), Link: options.Link, Mend: e.Mend.Mend}
	e.Intake = &intake.Step{Documents: documents, Flows: cache, Mend: e.Mend}
	e.Gates = &gate.Step{Documents: documents, Flows: cache, Stage: e.Stage, Cores: pool}
	e.Split = &split.Step{Documents: documents, Flows: cache, Gates: e.Gates}
	e.Send = &send.Step{Documents: documents, Flows: cache}
	e.Settle = &settle.Step{Flows: cache, Inspect: e.Inspect}
	e.Replay = &replay.Step{Flows: cache}
	e.Resend = &resend.Step{Documents: documents, Flows: cache, Inspect: e.Inspect, Send: e.Send}
	e.Corrections = &correction.Step{Documents: documents, Flows: cache, Inspect: e.Inspect, Unfinished: e.Replay.Unfinished}
	e.Gates.Corrections = e.Corrections
	e.Retention = &retention.Step{Documents: documents}
	e.DryRun = &dryrun.Runner{Flows: cache, Split: e.Split, Gates: e.Gates, Stage: e.Stage, Settle: e.Settle}
	return e
}

// Close closes the connections to all receivers.
func (e *Engine) Close() error { return e.Flows.Close() }
