package mend

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/step/split"
	"example.com/tranche/internal/step/stage"
	"example.com/tranche/internal/store"
)

var errBeyondMending = stage.ErrUnrepeatable

// remake writes an object anew from what it once came of.
func (s *Step) remake(ctx context.Context, d *document.Document, name string) error {
	switch {
	case name == d.Revision.Name():
		return s.remakeFlow(ctx, d)
	case name == d.Payloads.Repeats():
		return s.remakeRepeats(ctx, d)
	case strings.HasPrefix(name, d.Payloads.Drafts()):
		return s.Stage.RemakeDraft(ctx, d, name)
	case strings.HasPrefix(name, d.Payloads.Indexes()):
		return s.remakeIndex(ctx, d, name)
	case strings.HasPrefix(name, d.Payloads.Name("")):
		// Somebody may put the input back, and an open reader would go on seeing the damaged one.
		input.Forget(d)
		return errBeyondMending
	case strings.HasPrefix(name, d.RecordName("")):
		return s.remakeRecord(ctx, d, name)
	default:
		return errBeyondMending
	}
}

func (s *Step) remakeRecord(ctx context.Context, d *document.Document, name string) error {
	folder, rest, _ := strings.Cut(strings.TrimPrefix(name, d.RecordName("")), "/")
	switch folder {
	case document.FlagsFolder:
		return s.remakeFlag(ctx, d, document.Flag(rest))
	case document.NotificationsFolder:
		// Its name is KIND.REVISION.DIGEST, and the next revision brings a new one.
		_, rest, _ = strings.Cut(rest, ".")
		revision, _, _ := strings.Cut(rest, ".")
		return s.remakeFlag(ctx, d, document.FlagAck+"."+document.Flag(revision))
	case document.KeysFolder:
		return s.remakeKeys(ctx, d, name)
	case document.LedgerFolder:
		return s.remakeInLedger(ctx, d, name)
	default:
		return errBeyondMending
	}
}

// remakeFlow stores a flow again, if this process has opened it from its file.
func (s *Step) remakeFlow(ctx context.Context, d *document.Document) error {
	f := s.Flows.FromFile(d.Revision)
	if f == nil {
		return errBeyondMending
	}
	return s.Flows.Replace(ctx, f)
}

func (s *Step) remakeRepeats(ctx context.Context, d *document.Document) error {
	f, err := s.Flows.Current(ctx, d)
	if err != nil {
		return err
	}
	if err := d.Store().Delete(ctx, d.Payloads.Repeats()); err != nil {
		return fmt.Errorf("removing the damaged list of repeated keys: %w", err)
	}
	return input.FindRepeats(ctx, d, f)
}

func (s *Step) remakeIndex(ctx context.Context, d *document.Document, name string) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	f, err := s.flowOfIndex(ctx, d, state, name)
	if err != nil {
		return err
	}
	if err := table.Discard(ctx, d.Store(), name); err != nil {
		return fmt.Errorf("removing the damaged part of the index: %w", err)
	}
	if f == nil || !state.Split {
		return nil // Split goes on from the checkpoint before, and meets whatever is wrong with the input.
	}
	return input.Index(ctx, d, f, nil)
}

// flowOfIndex returns the revision of the flow whose index has an object, or nil.
func (s *Step) flowOfIndex(ctx context.Context, d *document.Document, state document.State, name string) (*flows.Flow, error) {
	for number := state.Flow; number > 0; number-- {
		f, err := s.Flows.At(ctx, d, number)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, d.Payloads.Index(f.Revision)+"/") {
			return f, nil
		}
	}
	return nil, nil
}

// remakeFlag gives a flag a record that will do. Its name is what steps obey.
func (s *Step) remakeFlag(ctx context.Context, d *document.Document, flag document.Flag) error {
	name := d.FlagName(flag)
	kind, detail := flag.Cut()
	switch kind {
	case document.FlagSummary:
		return s.remakeSummary(ctx, d, name)
	case document.FlagFindings:
		return s.remakeFindings(ctx, d, name)
	case document.FlagCleared, document.FlagPacked:
		return store.ReplaceJSON(ctx, d.Store(), name, true)
	case document.FlagAck:
		// A blank revision agrees with no state of the ledger, so the settler issues a further one.
		var blank document.Issued
		blank.Revision, _ = strconv.Atoi(detail)
		return errors.Join(d.MarkOpen(ctx), store.ReplaceJSON(ctx, d.Store(), name, blank))
	case document.FlagHold, document.FlagRefused, document.FlagRefusalGist, document.FlagUnlinked:
		return store.ReplaceJSON(ctx, d.Store(), name, "the record of the reason was damaged; the worker's log or the alert has it")
	case document.FlagCancel, document.FlagSuperseded:
		return store.ReplaceJSON(ctx, d.Store(), name, document.End{At: time.Now(), By: "a newer document"})
	default:
		return errBeyondMending
	}
}

func (s *Step) remakeSummary(ctx context.Context, d *document.Document, name string) error {
	f, err := s.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	summary, err := split.Summarise(ctx, d, f, nil)
	if err != nil {
		return err
	}
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	summary.Packed = state.PackedForBacklog()
	return store.ReplaceJSON(ctx, d.Store(), name, summary)
}

func (s *Step) remakeFindings(ctx context.Context, d *document.Document, name string) error {
	f, err := s.Flows.Readable(ctx, d)
	if err != nil {
		return err
	}
	if f.Annotator.Findings == nil {
		return errBeyondMending
	}
	findings, err := f.Annotator.Findings(ctx, d)
	if err != nil {
		return store.MustExist(annotation.ChangesName(d.Payloads), err)
	}
	return store.ReplaceJSON(ctx, d.Store(), name, findings)
}

func (s *Step) remakeKeys(ctx context.Context, d *document.Document, name string) error {
	if path.Base(name) != "1" {
		return errBeyondMending // It lists transactions that a job has added.
	}
	f, err := s.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	// The old list stays unless there is an input to make a new one of.
	if _, err := input.Shared(ctx, d, f); err != nil {
		return err
	}
	if err := d.Store().Delete(ctx, name); err != nil {
		return fmt.Errorf("removing the damaged list of keys: %w", err)
	}
	return split.WriteKeys(ctx, d, f)
}

func (s *Step) remakeInLedger(ctx context.Context, d *document.Document, name string) error {
	record := ledger.RecordNamed(name)
	switch {
	case record.HoldsProblems():
		return s.Stage.RemakeProblems(ctx, d, name, record.First)
	case record.IsFirstStaged():
		return s.Stage.Republish(ctx, d, record.First)
	case record.IsDispensable():
		return store.ReplaceJSON(ctx, d.Store(), name, struct{}{})
	default:
		return errBeyondMending
	}
}
