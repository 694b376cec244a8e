// Package document is every step in the life of a stored document, from submission to acknowledgement, without
// Temporal. Each step can be repeated, or run beside an older attempt at itself, because it does only what the ledger
// shows open. In the store:
//
//	flows/HASH                 a flow as submitted
//	identities/HASH/N          the manifest of a content's Nth occurrence; writing it is what submits a document
//	documents/ID/manifest      the same, by id
//	documents/ID/marks/        verdicts, controls, corrected flows and acknowledgements
//	documents/ID/keys/FIRST    the key and line of each transaction
//	documents/ID/ledger/       see package ledger
//	documents/ID/letters/      acknowledgements and alerts as they are delivered
//	open/FLOW/TIME-ID          documents with work to do, in order of arrival
//	latest/FLOW                the newest document of a flow whose documents supersede each other
//	sender-ids/HASH/N          the document that a sender's own id stands for
//	sites/, documents/ID/sites/ where targets' folders were found, so that no other is taken for them
//	stalls/FLOW/ID             why a step keeps failing
//	faults/HASH                the text of an error that may not go into Temporal's history
//	polls/FLOW/                the polls of a database that found something, in turn, and their notes
//	payloads/RANDOM/           input, index, staged bytes and the document's identity: all that a purge removes
package document

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// Options is what an engine works with.
type Options struct {
	Store store.Store
	// Remote says that each look at the store is a request, which takes time and may be paid for.
	Remote      bool
	Environment flow.Environment
	Mappers     map[string]mapping.GoMapper
	Logger      *slog.Logger
	// Link may be nil.
	Link Link
}

// Engine is one process's view of a store. It is safe for concurrent use.
type Engine struct {
	Options
	documents *expirable.LRU[string, *Document]
	// cores bounds the packs being mapped, and with them memory.
	cores chan struct{}
	// use is what stored flows are compiled for.
	use       Use
	inspector func() *Engine

	// arrivals lets the documents of ordered flows join their queue one at a time.
	arrivals sync.Mutex

	mutex sync.Mutex
	flows map[string]*Flow // by hash
}

// mostCores keeps memory in bounds on a large machine, where more workers can be started instead.
const mostCores = 8

// NewEngine returns an engine.
func NewEngine(options Options) *Engine { return newEngine(options, ToRun) }

func newEngine(options Options, use Use) *Engine {
	return &Engine{
		use:       use,
		inspector: sync.OnceValue(func() *Engine { return newEngine(options, ToHandOver) }),
		Options:   options,
		documents: expirable.NewLRU[string, *Document](64, nil, 10*time.Minute),
		cores:     make(chan struct{}, min(runtime.GOMAXPROCS(0), runtime.NumCPU(), mostCores)),
		flows:     map[string]*Flow{},
	}
}

// Pace is the pause between looks at the store for something that has been waited for since a time.
func (e *Engine) Pace(since time.Time) time.Duration {
	if e.Remote {
		return min(max(time.Since(since)/20, 100*time.Millisecond), 5*time.Second)
	}
	return min(max(time.Since(since)/100, 5*time.Millisecond), 100*time.Millisecond)
}

// Close closes the connections to all sinks.
func (e *Engine) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var faults []error
	for _, f := range e.flows {
		faults = append(faults, f.close())
	}
	return errors.Join(faults...)
}

func (e *Engine) takeCore(ctx context.Context) (release func(), err error) {
	return func() { <-e.cores }, wait.Slot(ctx, e.cores)
}
