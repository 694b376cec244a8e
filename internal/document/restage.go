package document

import (
	"context"
	"fmt"
	"path"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

const allSlices = -1

// remakeDraft makes a file of staged bytes again.
func (d *Document) remakeDraft(ctx context.Context, name string) error {
	var first int64
	var flow, round, slice int
	if _, err := fmt.Sscanf(path.Base(name), draftPattern, &first, &flow, &round, &slice); err != nil {
		return errBeyondMending
	}
	return d.restage(ctx, name, first, slice)
}

// restage maps the transactions that have pieces in a file again, under the flow that made it, and puts each piece
// where the ledger has it. So the ledger stays as it is, and a message that was tried keeps its bytes and its key.
func (d *Document) restage(ctx context.Context, name string, first int64, slice int) error {
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return err
	}
	staged, err := d.Ledger.Staged(ctx, listing)
	if err != nil {
		return err
	}
	file := -1
	if staged != nil {
		file = slices.IndexFunc(staged.Files, func(f ledger.File) bool { return f.Name == name })
	}
	if file < 0 {
		return d.engine.Store.Delete(ctx, name) // It is not yet published, and Publish maps what is missing.
	}
	unit, err := d.unitFrom(ctx, first)
	if err != nil {
		return err
	}
	refill := newRefill(staged, int32(file))
	job := mapJob{unit: unit, flow: staged.Files[file].Flow, again: refill.numbers}
	if job.flow == 0 {
		job.flow = staged.Files[file-1].Flow // A file of problems follows the drafts that they came from.
	}
	if err := d.requireRepeatable(ctx, job, listing); err != nil {
		return err
	}
	verdict, err := d.verdictsOf(ctx, job)
	if err != nil {
		return err
	}
	for each := range unit.Slices {
		if slice != allSlices && slice != each {
			continue
		}
		if err := d.mapInto(ctx, job, each, verdict, refill); err != nil {
			return err
		}
	}
	if refill.missing > 0 {
		return &problem.Permanent{Cause: name + " in the store is damaged, and mapping its transactions again gives other bytes"}
	}
	return d.engine.Store.Replace(ctx, name, refill.file)
}

// requireRepeatable fails if a receiver may have bytes that mapping again need not give.
func (d *Document) requireRepeatable(ctx context.Context, job mapJob, listing ledger.Listing) error {
	f, err := d.flowAt(ctx, job.flow)
	if err != nil || f.Repeatable() {
		return err
	}
	plan := &f.revision.Plan
	unit, err := d.Ledger.Load(ctx, plan, listing)
	if err != nil {
		return err
	}
	whole, err := d.Ledger.Read(ctx, plan, ledger.Whole)
	if err != nil {
		return err
	}
	fold := ledger.Fold{Whole: whole}
	for i := range unit.Transactions {
		for target := range plan.Targets {
			if outcome, _ := fold.At(unit, i, target); outcome != ledger.Sent && fold.Reached(unit, i, target) {
				return errBeyondMending
			}
		}
	}
	return nil
}

func (d *Document) unitFrom(ctx context.Context, first int64) (pipeline.Unit, error) {
	units, err := d.units(ctx, first, 1)
	if err != nil {
		return pipeline.Unit{}, err
	}
	if len(units) == 0 {
		return pipeline.Unit{}, errBeyondMending
	}
	return units[0], nil
}

// republish makes a unit's first record of its transactions again, from its drafts.
func (d *Document) republish(ctx context.Context, first int64) error {
	control, err := d.Control(ctx)
	if err != nil {
		return err
	}
	if control.Flow > 1 || control.Purged() {
		return errBeyondMending // Only the record said which flow had made the drafts.
	}
	job := mapJob{folded: &ledger.Unit{}, plan: &d.Revision.Plan, flow: 1}
	job.unit, err = d.unitFrom(ctx, first)
	if err != nil {
		return err
	}
	if err := d.dropUnreadableDrafts(ctx, job); err != nil {
		return err
	}
	staged, err := d.gather(ctx, job)
	if err != nil {
		return err
	}
	if err := d.keepProblems(ctx, first, staged); err != nil {
		return err
	}
	return d.Ledger.Republish(ctx, first, staged)
}

// dropUnreadableDrafts removes the drafts that do not end in the record of their pieces, as one that was mended does
// not. Mapping them again gives the same bytes, if the flow is repeatable.
func (d *Document) dropUnreadableDrafts(ctx context.Context, job mapJob) error {
	f, err := d.flowAt(ctx, job.flow)
	if err != nil {
		return err
	}
	for slice := range job.unit.Slices {
		name := d.draftName(job, slice)
		_, err := readDraft(ctx, d.engine.Store, name)
		if err == nil {
			continue
		}
		if store.DamageIn(store.MustExist(name, err)) == nil {
			return err
		}
		if !f.Repeatable() {
			return errBeyondMending
		}
		if err := d.engine.Store.Delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// refill is a stage that writes pieces to the places that a published record gives them.
type refill struct {
	file    []byte
	places  map[pieceID][]ledger.Chunk // in the order in which they were staged
	numbers map[int64]bool
	missing int
	number  int64 // of the transaction in hand
}

type pieceID struct {
	number                int64
	target, section, part int
}

func newRefill(staged *ledger.Staged, file int32) *refill {
	r := &refill{places: map[pieceID][]ledger.Chunk{}, numbers: map[int64]bool{}}
	var size int64
	for i, t := range staged.Transactions {
		for _, piece := range staged.Chunks(i) {
			if piece.File != file {
				continue
			}
			id := pieceID{t.Number, int(piece.Target), int(piece.Section), int(piece.Part)}
			r.places[id] = append(r.places[id], piece)
			r.numbers[t.Number] = true
			r.missing++
			size = max(size, piece.Offset+int64(piece.Length))
		}
	}
	r.file = make([]byte, size)
	return r
}

func (r *refill) Transaction(number int64, _ []byte, _ int64, _ int) error {
	r.number = number
	return nil
}

func (r *refill) Piece(target, section, part int, data []byte) error {
	id := pieceID{r.number, target, section, part}
	places := r.places[id]
	if len(places) == 0 {
		return nil
	}
	r.places[id] = places[1:]
	if int(places[0].Length) == len(data) {
		copy(r.file[places[0].Offset:], data)
		r.missing--
	}
	return nil
}

func (r *refill) Invalid(problems []problem.Problem) error {
	return r.Piece(ledger.Problems, 0, 0, ledger.AppendProblems(nil, problems))
}
