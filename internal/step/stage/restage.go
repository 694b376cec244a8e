package stage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// ErrUnrepeatable says that damaged bytes cannot be made again as they were.
var ErrUnrepeatable = errors.New("it cannot be made again")

const allSlices = -1

// RemakeDraft makes a damaged file of staged bytes again.
func (s *Step) RemakeDraft(ctx context.Context, d *document.Document, name string) error {
	var first int64
	var revision, round, slice int
	if _, err := fmt.Sscanf(path.Base(name), draftPattern, &first, &revision, &round, &slice); err != nil {
		return ErrUnrepeatable
	}
	return s.restage(ctx, d, name, first, slice)
}

// RemakeProblems makes a unit's damaged file of problems again.
func (s *Step) RemakeProblems(ctx context.Context, d *document.Document, name string, first int64) error {
	return s.restage(ctx, d, name, first, allSlices)
}

// restage maps the transactions that have chunks in a file again, under the flow that made it, and puts each chunk
// where the ledger has it. So the ledger stays as it is, and a message that was tried keeps its bytes and its key.
func (s *Step) restage(ctx context.Context, d *document.Document, name string, first int64, slice int) error {
	listing, err := list(ctx, d, first)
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
		return d.Store().Delete(ctx, name) // It is not yet published, and Publish maps what is missing.
	}
	unit, err := s.unitFrom(ctx, d, first)
	if err != nil {
		return err
	}
	to := newRefill(staged, int32(file))
	t := task{document: d, unit: unit, revision: staged.Files[file].Flow, again: to.numbers}
	if t.revision == 0 {
		t.revision = staged.Files[file-1].Flow // A file of problems follows the drafts that they came from.
	}
	if err := s.requireRepeatable(ctx, t, listing); err != nil {
		return err
	}
	if err := s.mapSlices(ctx, t, slice, to); err != nil {
		return err
	}
	if to.missing > 0 {
		return &problem.Permanent{Cause: name + " in the store is damaged, and mapping its transactions again gives other bytes"}
	}
	return d.Store().Replace(ctx, name, to.file)
}

func (s *Step) mapSlices(ctx context.Context, t task, wanted int, to pipeline.Stage) error {
	m, err := s.mapperFor(ctx, t)
	if err != nil {
		return err
	}
	for slice := range t.unit.Slices {
		if wanted != allSlices && wanted != slice {
			continue
		}
		if err := m.mapSlice(ctx, slice, to); err != nil {
			return err
		}
	}
	return nil
}

// requireRepeatable fails if a receiver may have bytes that mapping again need not give.
func (s *Step) requireRepeatable(ctx context.Context, t task, listing ledger.Listing) error {
	f, err := s.Flows.At(ctx, t.document, t.revision)
	if err != nil || f.Repeatable() {
		return err
	}
	plan := &f.Revision.Plan
	unit, err := t.document.Ledger.Load(ctx, plan, listing)
	if err != nil {
		return err
	}
	whole, err := t.document.Ledger.Read(ctx, plan, ledger.Whole)
	if err != nil {
		return err
	}
	fold := ledger.Fold{Whole: whole}
	for i := range unit.Transactions {
		for target := range plan.Targets {
			outcome, _ := fold.At(unit, i, target)
			if outcome != ledger.Sent && fold.Reached(unit, i, target) {
				return ErrUnrepeatable
			}
		}
	}
	return nil
}

func (s *Step) unitFrom(ctx context.Context, d *document.Document, first int64) (pipeline.Unit, error) {
	units, err := input.Units{Flows: s.Flows}.Read(ctx, d, first, 1)
	if err != nil {
		return pipeline.Unit{}, err
	}
	if len(units) == 0 {
		return pipeline.Unit{}, ErrUnrepeatable
	}
	return units[0], nil
}

// Republish makes a unit's first record of its transactions again, from its drafts.
func (s *Step) Republish(ctx context.Context, d *document.Document, first int64) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if state.Flow > 1 || state.Purged {
		return ErrUnrepeatable // Only the record said which flow had made the drafts.
	}
	unit, err := s.unitFrom(ctx, d, first)
	if err != nil {
		return err
	}
	t := task{document: d, unit: unit, folded: &ledger.Unit{}, plan: &d.Revision.Plan, revision: 1}
	if err := s.dropUnreadableDrafts(ctx, t); err != nil {
		return err
	}
	staged, err := s.gather(ctx, t)
	if err != nil {
		return err
	}
	return d.Ledger.Republish(ctx, first, staged)
}

// dropUnreadableDrafts removes the drafts that do not end in the record of their chunks, as one that was mended does
// not. Mapping them again gives the same bytes, if the flow is repeatable.
func (s *Step) dropUnreadableDrafts(ctx context.Context, t task) error {
	f, err := s.Flows.At(ctx, t.document, t.revision)
	if err != nil {
		return err
	}
	for slice := range t.unit.Slices {
		name := t.draftName(slice)
		_, err := readDraft(ctx, t.document.Store(), name)
		if err == nil {
			continue
		}
		if store.DamageIn(store.MustExist(name, err)) == nil {
			return err
		}
		if !f.Repeatable() {
			return ErrUnrepeatable
		}
		if err := t.document.Store().Delete(ctx, name); err != nil {
			return fmt.Errorf("removing a damaged draft: %w", err)
		}
	}
	return nil
}
