// Package stage validates and maps a unit's transactions, and stores each target's bytes for them. Map writes a draft
// for each slice of the unit, and Publish commits the drafts to the ledger in one write.
//
// It promises that a transaction is wholly staged or wholly invalid before any of it can be sent, and that a message
// which a receiver may have keeps its bytes through every replay.
package stage

import (
	"context"
	"fmt"
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/store"
)

// Step stages units.
type Step struct {
	Flows *flows.Cache
	Cores cores.Pool
}

// SmallUnit is the size up to which a unit is mapped in a moment.
const SmallUnit = 256 << 10

// task is what a unit has to map in its present round.
type task struct {
	document *document.Document
	unit     pipeline.Unit
	folded   *ledger.Unit
	plan     *ledger.Plan
	// revision is the number of the flow to map under.
	revision int
	// again has the transactions that a replay maps again. It is nil the first time.
	again map[int64]bool
}

func (t task) idle() bool { return t.again != nil && len(t.again) == 0 }

// draftPattern has the unit's first transaction, the revision of the flow, the round and the slice.
const draftPattern = "%d-flow%d-round%d-%d"

func (t task) draftName(slice int) string {
	return t.document.Payloads.Drafts() + fmt.Sprintf(draftPattern, t.unit.First, t.revision, t.folded.Round(), slice)
}

func newTask(ctx context.Context, d *document.Document, state document.State, unit pipeline.Unit, round ledger.Listing) (task, error) {
	plan, err := d.PlanIn(ctx, state)
	if err != nil {
		return task{}, err
	}
	t := task{document: d, unit: unit, plan: plan, revision: state.Flow}
	if round.Published() {
		t.again = map[int64]bool{}
	}
	if round.PublishedThisRound() || !round.Unmapped() {
		return t, nil
	}
	t.folded, err = d.Ledger.Load(ctx, plan, round)
	if err != nil {
		return task{}, err
	}
	if t.again == nil {
		return t, nil
	}
	return t, t.findOutdated(ctx)
}

// findOutdated fills in the transactions that a replay has to map again.
func (t task) findOutdated(ctx context.Context) error {
	fixed, err := t.fixedChunks(ctx)
	if err != nil {
		return err
	}
	for i, transaction := range t.folded.Transactions {
		for _, chunk := range t.folded.Chunks(i) {
			// Invalid transactions are always tried again, since a Go mapper can be mended under the same flow.
			outdated := isProblem(chunk) || t.folded.Files[chunk.File].Flow < t.revision && !fixed(transaction.Number, chunk)
			if outdated && t.folded.Reopened(transaction.Number) {
				t.again[transaction.Number] = true
			}
		}
	}
	return nil
}

// fixedChunks returns the test for whether the message that a chunk belongs in must keep its bytes.
func (t task) fixedChunks(ctx context.Context) (func(number int64, chunk ledger.Chunk) bool, error) {
	whole, err := t.document.Ledger.Read(ctx, t.plan, ledger.Whole)
	if err != nil {
		return nil, err
	}
	return func(number int64, chunk ledger.Chunk) bool {
		target := int(chunk.Target)
		switch {
		case isProblem(chunk):
			return false
		case t.plan.Targets[target].Batched():
			return whole.BatchOf(target, number) != 0
		default:
			output := ledger.Output{Kind: ledger.Target, Target: target}
			return t.folded.MayHaveArrived(output, ledger.Address{Number: number, Part: t.plan.MessagePart(chunk)})
		}
	}, nil
}

// Map validates and maps one slice of a unit, in the round that Enter has returned. Nothing counts until Publish.
func (s *Step) Map(ctx context.Context, d *document.Document, unit pipeline.Unit, round ledger.Listing, slice int) error {
	state, err := d.RecentState(ctx, document.StateLag)
	if err != nil || state.Ended() {
		return err
	}
	if err := state.Halt(); err != nil {
		return err
	}
	release, err := awaitRoom(ctx, unit, round)
	if err != nil {
		return err
	}
	defer release()
	t, err := newTask(ctx, d, state, unit, round)
	if err != nil || t.idle() {
		return err
	}
	return s.writeDraft(ctx, t, slice)
}

// largeDrafts bounds the large drafts that are open, and so their buffers. There are a few more than cores, because a
// draft that waits to become durable needs none.
var largeDrafts = make(cores.Pool, cores.Count()+2)

func (s *Step) writeDraft(ctx context.Context, t task, slice int) error {
	large := t.unit.Bytes > SmallUnit
	if large {
		if err := largeDrafts.Take(ctx); err != nil {
			return err
		}
		defer largeDrafts.Release()
	}
	name := t.draftName(slice)
	// One small transaction is seldom mapped twice, and the write finds that out too.
	if t.unit.Count > 1 || large {
		written, err := t.document.Store().Exists(ctx, name)
		if err != nil || written {
			return err
		}
	}
	return store.FirstWins(store.Write(ctx, t.document.Store(), name, func(w io.Writer) error {
		if large {
			if err := s.Cores.Take(ctx); err != nil {
				return err
			}
			defer s.Cores.Release()
		}
		m, err := s.mapperFor(ctx, t)
		if err != nil {
			return err
		}
		to := newDraft(w, len(t.plan.Targets), m.annotations.Change)
		if err := m.mapSlice(ctx, slice, to); err != nil {
			return err
		}
		return to.finish()
	}))
}

// mapper maps the slices of one task.
type mapper struct {
	reader      *pipeline.Document
	annotations annotation.Annotations
	work        pipeline.Work
}

func (s *Step) mapperFor(ctx context.Context, t task) (mapper, error) {
	f, err := s.Flows.At(ctx, t.document, t.revision)
	if err != nil {
		return mapper{}, err
	}
	reader, err := input.Shared(ctx, t.document, f)
	if err != nil {
		return mapper{}, err
	}
	annotations, err := f.Annotator.Annotate(ctx, t.document, reader, t.unit)
	if err != nil {
		return mapper{}, err
	}
	work := pipeline.Work{Unit: t.unit}
	if t.again != nil {
		work.Want = func(number int64) bool { return t.again[number] }
	}
	return mapper{reader: reader, annotations: annotations, work: work}, nil
}

func (m mapper) mapSlice(ctx context.Context, slice int, to pipeline.Stage) error {
	m.work.Slice = slice
	return m.annotations.Map(ctx, m.reader, m.work, to)
}
