package document

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Publish commits what Map staged for all slices of a unit to the ledger, in the name of a workflow run. It maps any
// slice that is missing. A transaction is thus wholly staged or wholly invalid before any of it can be sent.
func (d *Document) Publish(ctx context.Context, unit pipeline.Unit, run string) error {
	control, err := d.Control(ctx)
	if err != nil || control.Ended() {
		return err
	}
	job, err := d.mapJob(ctx, control, unit)
	if err != nil || job.idle() {
		return err
	}
	staged, err := d.gather(ctx, job)
	if err != nil {
		return err
	}
	if err := d.keepProblems(ctx, unit.First, staged); err != nil {
		return err
	}
	if job.again != nil {
		fixed, err := d.fixedIn(ctx, job)
		if err != nil {
			return err
		}
		staged = amend(job, staged, fixed)
	}
	staged.Run = run
	defer staged.Release()
	return d.Ledger.Publish(ctx, unit.First, job.folded.Round(), staged)
}

// gather joins the drafts of a unit's slices, and leaves an invalid transaction only its problems.
func (d *Document) gather(ctx context.Context, job mapJob) (*ledger.Staged, error) {
	joined := &ledger.Staged{}
	for slice := range job.unit.Slices {
		name := d.draftName(job, slice)
		draft, err := readDraft(ctx, d.engine.Store, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = d.mapSlice(ctx, job, slice)
			if err == nil {
				draft, err = readDraft(ctx, d.engine.Store, name)
			}
		}
		if err != nil {
			return nil, err
		}
		if slice == 0 {
			joined = draft
		}
		joined.Files = append(joined.Files, ledger.File{Name: name, Flow: job.flow})
		for i := 0; slice > 0 && i < len(draft.AllChunks()); i++ {
			piece := draft.AllChunks()[i]
			piece.File = int32(slice)
			joined.AddChunk(piece)
		}
	}
	if job.again == nil && int64(len(joined.Transactions)) != job.unit.Count {
		return nil, fmt.Errorf("%d transactions from number %d were staged as %d", job.unit.Count, job.unit.First, len(joined.Transactions))
	}
	for i := range joined.Transactions {
		job.plan.Sort(joined.Chunks(i))
	}
	if !slices.ContainsFunc(joined.AllChunks(), isProblem) {
		return joined, nil
	}
	clean := &ledger.Staged{Files: joined.Files}
	for i, t := range joined.Transactions {
		clean.Add(t, joined.Key(i))
		for _, piece := range joined.Chunks(i) {
			if isProblem(piece) || !joined.Invalid(i) {
				clean.AddChunk(piece)
			}
		}
	}
	return clean, nil
}

func isProblem(piece ledger.Chunk) bool { return piece.Target == ledger.Problems }

// keepProblems moves problems from the drafts to the ledger, where they outlive a purge.
func (d *Document) keepProblems(ctx context.Context, first int64, staged *ledger.Staged) error {
	pieces := staged.AllChunks()
	if !slices.ContainsFunc(pieces, isProblem) {
		return nil
	}
	reader := pieceReader{store: d.engine.Store}
	defer reader.close()
	file := int32(len(staged.Files))
	name := d.Ledger.ProblemsFile(first)
	staged.Files = append(staged.Files, ledger.File{Name: name})
	return store.Write(ctx, d.engine.Store, name, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		offset := int64(0)
		for i := range pieces {
			if !isProblem(pieces[i]) {
				continue
			}
			data, err := reader.read(ctx, staged, pieces[i])
			if err != nil {
				return err
			}
			_, _ = out.Write(data) // Flush reports it
			pieces[i].File, pieces[i].Offset, offset = file, offset, offset+int64(len(data))
		}
		return out.Flush()
	})
}

// amend lays what a replay mapped over what was published before. Messages that are fixed keep their bytes, and a
// transaction that has one stays valid.
func amend(job mapJob, fresh *ledger.Staged, fixed func(int64, ledger.Chunk) bool) *ledger.Staged {
	old := job.folded.Staged
	amended := &ledger.Staged{Files: slices.Concat(old.Files, fresh.Files)}
	message := func(p ledger.Chunk) [2]int { return [2]int{int(p.Target), job.plan.MessagePart(p)} }
	next := 0
	stays := map[[2]int]bool{}
	for i, t := range old.Transactions {
		pieces := old.Chunks(i)
		if next < len(fresh.Transactions) && fresh.Transactions[next].Number == t.Number {
			kept := slices.DeleteFunc(slices.Clone(pieces), func(p ledger.Chunk) bool { return !fixed(t.Number, p) })
			if len(kept) == 0 || !fresh.Invalid(next) {
				t = fresh.Transactions[next]
				pieces = kept
				clear(stays)
				for _, piece := range kept {
					stays[message(piece)] = true
				}
				for _, piece := range fresh.Chunks(next) {
					piece.File += int32(len(old.Files))
					if !stays[message(piece)] {
						pieces = append(pieces, piece)
					}
				}
				job.plan.Sort(pieces)
			}
			next++
		}
		amended.Add(t, old.Key(i))
		for _, piece := range pieces {
			amended.AddChunk(piece)
		}
	}
	return amended
}
