package stage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/store"
)

// Publish commits the drafts of a unit to the ledger, in the round that Enter has returned and in the name of a workflow
// run. It maps any slice that has no draft yet.
func (s *Step) Publish(ctx context.Context, d *document.Document, unit pipeline.Unit, round ledger.Listing, run string) error {
	_, err := s.PublishAndList(ctx, d, unit, round, run)
	return err
}

// PublishAndList is Publish that also returns the unit's listing, if this call is the first ever to publish the unit.
func (s *Step) PublishAndList(ctx context.Context, d *document.Document, unit pipeline.Unit, round ledger.Listing, run string) (*ledger.Listing, error) {
	if round.PublishedThisRound() || !round.Unmapped() {
		return nil, nil
	}
	release, err := awaitRoom(ctx, unit, round)
	if err != nil {
		return nil, err
	}
	defer release()
	// A replay must see the flow that was corrected just before it.
	readState := d.State
	if round.IsNew() {
		readState = d.SharedState
	}
	state, err := readState(ctx)
	if err != nil || state.Ended() {
		return nil, err
	}
	t, err := newTask(ctx, d, state, unit, round)
	if err != nil || t.idle() {
		return nil, err
	}
	staged, err := s.gather(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.again != nil {
		staged, err = t.amend(ctx, staged.Expand())
		if err != nil {
			return nil, err
		}
	}
	staged.Runs.Run = run
	if round.IsNew() {
		return d.Ledger.PublishFirst(ctx, round, staged)
	}
	return nil, d.Ledger.Publish(ctx, unit.First, t.folded.Round(), staged)
}

// PublishAll maps and publishes every unit in this process.
func (s *Step) PublishAll(ctx context.Context, d *document.Document) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * cores.Count())
	err := input.Units{Flows: s.Flows}.Each(ctx, d, func(unit pipeline.Unit) error {
		group.Go(func() error {
			round, err := list(ctx, d, unit.First)
			if err != nil {
				return err
			}
			return s.Publish(ctx, d, unit, round, "")
		})
		return ctx.Err()
	})
	// The first error of the group is the cause of any other.
	return cmp.Or(group.Wait(), err)
}

// gather returns the record of all that a task stages. In it an invalid transaction has only its problems.
func (s *Step) gather(ctx context.Context, t task) (*ledger.Compact, error) {
	staged, err := s.joinDrafts(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.again == nil && staged.Count() != t.unit.Count {
		return nil, fmt.Errorf("%d transactions from number %d were staged as %d", t.unit.Count, t.unit.First, staged.Count())
	}
	// What follows changes only runs of one transaction, since the chunks of any other are valid and in order.
	runs := staged.Runs
	for i := range runs.Transactions {
		t.plan.Sort(runs.Chunks(i))
	}
	if !slices.ContainsFunc(runs.AllChunks(), isProblem) {
		return staged, nil
	}
	clean := &ledger.Staged{Files: runs.Files}
	for i, transaction := range runs.Transactions {
		clean.Add(transaction, runs.Key(i))
		for _, chunk := range runs.Chunks(i) {
			if isProblem(chunk) || !runs.Invalid(i) {
				clean.AddChunk(chunk)
			}
		}
	}
	if err := t.keepProblems(ctx, clean); err != nil {
		return nil, fmt.Errorf("storing why transactions are invalid: %w", err)
	}
	staged.Runs = clean
	return staged, nil
}

// joinDrafts joins the drafts of a unit's slices. A unit with several slices is one transaction.
func (s *Step) joinDrafts(ctx context.Context, t task) (*ledger.Compact, error) {
	joined := ledger.NewCompactor().Finish()
	for slice := range t.unit.Slices {
		draft, err := s.draftOf(ctx, t, slice)
		if err != nil {
			return nil, err
		}
		if slice == 0 {
			joined = draft
		} else {
			for _, chunk := range draft.Runs.AllChunks() {
				chunk.File = int32(slice)
				joined.Runs.AddChunk(chunk)
			}
		}
		joined.Runs.Files = append(joined.Runs.Files, ledger.File{Name: t.draftName(slice), Flow: t.revision})
	}
	return joined, nil
}

func (s *Step) draftOf(ctx context.Context, t task, slice int) (*ledger.Compact, error) {
	draft, err := readDraft(ctx, t.document.Store(), t.draftName(slice))
	if !errors.Is(err, fs.ErrNotExist) {
		return draft, err
	}
	if err := s.writeDraft(ctx, t, slice); err != nil {
		return nil, err
	}
	return readDraft(ctx, t.document.Store(), t.draftName(slice))
}

func isProblem(chunk ledger.Chunk) bool { return chunk.Target == ledger.Problems }

// keepProblems moves problems from the drafts to the ledger, where they outlive a purge.
func (t task) keepProblems(ctx context.Context, staged *ledger.Staged) error {
	reader := chunks.Reader{Store: t.document.Store()}
	defer reader.Close()
	file := int32(len(staged.Files))
	name := t.document.Ledger.ProblemsFile(t.unit.First)
	staged.Files = append(staged.Files, ledger.File{Name: name})
	return store.Write(ctx, t.document.Store(), name, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		offset := int64(0)
		all := staged.AllChunks()
		for i := range all {
			if !isProblem(all[i]) {
				continue
			}
			data, err := reader.Read(ctx, staged, all[i])
			if err != nil {
				return err
			}
			_, _ = out.Write(data) // Flush reports the error.
			all[i].File = file
			all[i].Offset = offset
			offset += int64(len(data))
		}
		return out.Flush()
	})
}

// amend lays what a replay has mapped over what was published before. Messages that are fixed keep their bytes, and a
// transaction that has one stays valid. An invalid one that has a correction stays invalid, or both would be sent.
func (t task) amend(ctx context.Context, fresh *ledger.Staged) (*ledger.Compact, error) {
	fixed, err := t.fixedChunks(ctx)
	if err != nil {
		return nil, err
	}
	// The corrections are listed anew: one that this misses will find the round open, and wait for its end.
	listing, err := list(ctx, t.document, t.unit.First)
	if err != nil {
		return nil, err
	}
	corrections, err := t.document.Ledger.Corrections(ctx, listing)
	if err != nil {
		return nil, err
	}
	old := t.folded.Staged
	amended := ledger.NewCompactor()
	next := 0 // in fresh
	for i, transaction := range old.Transactions {
		result := old.Chunks(i)
		if next < len(fresh.Transactions) && fresh.Transactions[next].Number == transaction.Number {
			kept := slices.DeleteFunc(slices.Clone(result), func(chunk ledger.Chunk) bool { return !fixed(transaction.Number, chunk) })
			corrected := old.Invalid(i) && corrections.Taken(transaction.Number)
			if !corrected && (len(kept) == 0 || !fresh.Invalid(next)) {
				transaction = fresh.Transactions[next]
				result = t.merge(kept, fresh.Chunks(next), int32(len(old.Files)))
			}
			next++
		}
		amended.Add(transaction, old.Key(i))
		for _, chunk := range result {
			amended.AddChunk(chunk)
		}
	}
	staged := amended.Finish()
	staged.Runs.Files = slices.Concat(old.Files, fresh.Files)
	return staged, nil
}

// merge adds to the kept chunks of a transaction the fresh ones of its other messages, whose files follow the old ones.
func (t task) merge(kept, fresh []ledger.Chunk, oldFiles int32) []ledger.Chunk {
	type message struct{ target, part int }
	messageOf := func(chunk ledger.Chunk) message { return message{int(chunk.Target), t.plan.MessagePart(chunk)} }
	stays := map[message]bool{}
	for _, chunk := range kept {
		stays[messageOf(chunk)] = true
	}
	for _, chunk := range fresh {
		chunk.File += oldFiles
		if !stays[messageOf(chunk)] {
			kept = append(kept, chunk)
		}
	}
	t.plan.Sort(kept)
	return kept
}
