package document

import (
	"context"
	"fmt"
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// SmallUnit is the size up to which a unit is mapped in a moment.
const SmallUnit = 256 << 10

// mapJob is what a unit has to map in its current round.
type mapJob struct {
	unit   pipeline.Unit
	folded *ledger.Unit
	plan   *ledger.Plan
	flow   int
	// again has the transactions that a replay maps again. It is nil the first time.
	again map[int64]bool
}

func (j mapJob) idle() bool { return j.again != nil && len(j.again) == 0 }

func (d *Document) planAt(ctx context.Context, control Control) (*ledger.Plan, error) {
	revision, err := d.revisionAt(ctx, control.Flow)
	return &revision.Plan, err
}

func (d *Document) mapJob(ctx context.Context, control Control, unit pipeline.Unit) (job mapJob, err error) {
	job = mapJob{unit: unit, flow: control.Flow}
	job.plan, err = d.planAt(ctx, control)
	if err != nil {
		return job, err
	}
	listing, err := d.Ledger.List(ctx, unit.First)
	if listing.Published() {
		job.again = map[int64]bool{}
	}
	if err != nil || listing.PublishedThisRound() || !listing.Unmapped() {
		return job, err
	}
	job.folded, err = d.Ledger.Load(ctx, job.plan, listing)
	if err != nil || job.again == nil {
		return job, err
	}
	fixed, err := d.fixedIn(ctx, job)
	if err != nil {
		return job, err
	}
	for i, t := range job.folded.Transactions {
		for _, piece := range job.folded.Chunks(i) {
			// Invalid transactions are always tried again, since a Go mapper can be mended under the same flow.
			outdated := piece.Target == ledger.Problems || job.folded.Files[piece.File].Flow < job.flow && !fixed(t.Number, piece)
			if outdated && job.folded.Reopened(t.Number) {
				job.again[t.Number] = true
			}
		}
	}
	return job, nil
}

// fixedIn returns the test for whether the message that a piece belongs in must keep its bytes.
func (d *Document) fixedIn(ctx context.Context, job mapJob) (func(number int64, piece ledger.Chunk) bool, error) {
	whole, err := d.Ledger.Read(ctx, job.plan, ledger.Whole)
	return func(number int64, piece ledger.Chunk) bool {
		switch target := int(piece.Target); {
		case target == ledger.Problems:
			return false
		case job.plan.Targets[target].Batched():
			return whole.BatchOf(target, number) != 0
		default:
			return job.folded.MayHaveArrived(ledger.Output{Kind: ledger.Target, Target: target}, ledger.Address{Number: number, Part: job.plan.MessagePart(piece)})
		}
	}, err
}

// draftPattern has the unit's first transaction, the revision of the flow, the round and the slice.
const draftPattern = "%d-flow%d-round%d-%d"

func (d *Document) draftName(job mapJob, slice int) string {
	return d.Payloads + "/staged/" + fmt.Sprintf(draftPattern, job.unit.First, job.flow, job.folded.Round(), slice)
}

// Map validates and maps one slice of a unit, and stages each target's bytes. Nothing counts until Publish.
func (d *Document) Map(ctx context.Context, unit pipeline.Unit, slice int) error {
	control, err := d.recentControl(ctx, controlLag)
	if err != nil || control.Ended() {
		return err
	}
	if err := control.Halt(); err != nil {
		return err
	}
	job, err := d.mapJob(ctx, control, unit)
	if err != nil || job.idle() {
		return err
	}
	return d.mapSlice(ctx, job, slice)
}

func (d *Document) mapSlice(ctx context.Context, job mapJob, slice int) error {
	if job.unit.Bytes > SmallUnit {
		release, err := d.engine.takeCore(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	name := d.draftName(job, slice)
	if there, err := d.engine.Store.Exists(ctx, name); there || err != nil {
		return err
	}
	verdict, err := d.verdictsOf(ctx, job)
	if err != nil {
		return err
	}
	return store.FirstWins(store.Write(ctx, d.engine.Store, name, func(w io.Writer) error {
		draft := newDraft(w, int(job.unit.Count), len(job.plan.Targets), verdict.change)
		if err := d.mapInto(ctx, job, slice, verdict, draft); err != nil {
			return err
		}
		return draft.finish()
	}))
}

// verdicts gives what a comparison or a poll has found of each transaction. Past Delete, that is a fault of its key.
type verdicts func(number int64) ledger.Change

func (v verdicts) change(number int64) ledger.Change {
	if change := v(number); change <= ledger.Delete {
		return change
	}
	return ledger.NoChange
}

func (d *Document) verdictsOf(ctx context.Context, job mapJob) (verdicts, error) {
	f, err := d.flowAt(ctx, job.flow)
	if err != nil {
		return nil, err
	}
	return d.changesOf(ctx, f, job.unit)
}

func (d *Document) mapInto(ctx context.Context, job mapJob, slice int, verdict verdicts, stage pipeline.Stage) error {
	reader, err := d.reader(ctx, job.flow)
	if err != nil {
		return err
	}
	f, err := d.flowAt(ctx, job.flow)
	if err != nil {
		return err
	}
	work := pipeline.Work{Unit: job.unit, Slice: slice, Change: func(number int64) string { return verdict.change(number).String() }}
	if job.again != nil {
		work.Want = func(number int64) bool { return job.again[number] }
	}
	if f.Reconcile != nil {
		return d.mapCompared(ctx, reader, work, verdict, stage)
	}
	spared, err := d.sparedOf(ctx, job.unit)
	if err != nil {
		return err
	}
	return reader.Map(ctx, work, spared(stage))
}
