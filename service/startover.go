package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/step/replay"
)

// startOver submits the stored input of a document again under a corrected flow, provided that nothing of it was sent.
// The old document is withdrawn only once the copy is safe, so a failure before that leaves it as it was. After
// a crash between the withdrawal and the new document, replayCancelled comes back here.
func (s *Service) startOver(ctx context.Context, old *document.Document, state document.State, f *flows.Flow) (*document.Document, error) {
	if state.Refused {
		successor, err := s.successorOf(ctx, old)
		if err != nil {
			return nil, err
		}
		if successor != nil {
			return s.goOnWith(ctx, old, successor, f)
		}
	}
	input, err := old.OpenInput(ctx)
	if err != nil {
		return nil, fmt.Errorf("the input is not in the store; submit the file again: %w", err)
	}
	defer func() { _ = input.Close() }()

	// The store has the input as UTF-8, so it is turned back into the bytes that were submitted.
	original, writer := io.Pipe()
	defer func() { _ = original.Close() }()
	go func() {
		encoder := old.Encoding.Encode(writer)
		_, err := io.CopyBuffer(encoder, io.NewSectionReader(input, 0, input.Size()), make([]byte, 4<<20))
		_ = writer.CloseWithError(errors.Join(err, encoder.Close()))
	}()

	queue := old.Queue
	if isFlowQueue(queue) || len(f.GoMappers()) > 0 {
		queue = FlowQueue(f)
	}
	submission := intake.Submission{Flow: f, Name: old.Name, Folder: old.Folder, Content: original, Queue: queue, Origin: successorOrigin(old.ID), Corrects: old.Corrects}
	if state.Refused {
		// The file may have been submitted again since, and that document then stands for this one.
		submission.Replaces = old
	} else {
		// Any later document with the same content was meant as a further one, so this one needs a successor of its own.
		submission.Again = true
		submission.Stored = func(ctx context.Context) error { return s.withdraw(ctx, old, state) }
	}
	d, _, err := s.Engine.Intake.Submit(ctx, submission)
	if err != nil {
		return nil, err
	}
	s.Engine.Logger.Warn("nothing of "+old.ID+" was sent, so it starts over under the corrected flow", "as", d.ID)
	return d, s.Start(ctx, d)
}

// withdraw cancels a document, and makes sure that nothing of it was sent.
func (s *Service) withdraw(ctx context.Context, d *document.Document, before document.State) error {
	if err := d.Withdraw(ctx); err != nil {
		return err
	}
	if err := s.restart(ctx, d, withoutChildren); err != nil {
		return err
	}
	_, waitErr := s.Wait(ctx, d)
	status, err := d.LoadStatus(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	// Once the cancellation is acknowledged, the wait was only for a receiver to hear of it, and the successor can go on.
	acknowledged := status.Ack != before.Ack
	if waitErr != nil && !acknowledged {
		return fmt.Errorf("%s is cancelled, and nothing runs in its place; run the same command again: %w", d.ID, waitErr)
	}
	if status.Phase() != ack.Cancelled || status.Tried() {
		return fmt.Errorf("%s began to send before it could be withdrawn, and is now cancelled", d.ID)
	}
	end, err := d.End(context.WithoutCancel(ctx), ledger.Cancelled)
	if err == nil && !end.Withdrawn {
		return errCancelled(d)
	}
	return err
}

func errCancelled(d *document.Document) error {
	return fmt.Errorf("%s was cancelled, which is final; run --again sends all of it anew", d.ID)
}

// replayCancelled finishes a start-over that was cut short, or returns the document that came of it. Any other
// cancellation is final.
func (s *Service) replayCancelled(ctx context.Context, d *document.Document, state document.State, f *flows.Flow) (*document.Document, error) {
	withdrawn, err := wasWithdrawn(ctx, d, state)
	if err != nil {
		return nil, err
	}
	if !withdrawn {
		return nil, errCancelled(d)
	}
	successor, err := s.successorOf(ctx, d)
	switch {
	case err != nil:
		return nil, err
	case f == nil && successor != nil:
		return nil, fmt.Errorf("%s was cancelled, and started over as %s; replay that one", d.ID, successor.ID)
	case f == nil:
		return nil, fmt.Errorf("%s was cancelled in order to start over, which was cut short; replay it with --flow again", d.ID)
	}
	if err := replay.RequireSameName(d, f); err != nil {
		return nil, err
	}
	switch {
	case successor != nil:
		return s.goOnWith(ctx, d, successor, f)
	case state.Purged || state.Superseded():
		// Its input is gone, or starting over would make an old file the newest.
		return nil, errCancelled(d)
	default:
		return s.startOver(ctx, d, state, f)
	}
}

// goOnWith resumes the document that an earlier start-over has made. If that was refused or withdrawn in its turn, it is
// the one to start over.
func (s *Service) goOnWith(ctx context.Context, old, successor *document.Document, f *flows.Flow) (*document.Document, error) {
	state, err := successor.State(ctx)
	if err != nil {
		return nil, err
	}
	s.Engine.Logger.Warn(old.ID+" has started over already", "as", successor.ID)
	if state.Refused || state.Ending == ledger.Cancelled {
		return s.Replay(ctx, successor, ReplayOptions{Flow: f})
	}
	return successor, s.Launch(ctx, successor, false)
}

// IsStartingOver reports whether a replay has withdrawn a document, and its successor is yet to be made or to end.
func (s *Service) IsStartingOver(ctx context.Context, d *document.Document, state document.State) (bool, error) {
	withdrawn, err := wasWithdrawn(ctx, d, state)
	if err != nil || !withdrawn {
		return false, err
	}
	successor, err := s.successorOf(ctx, d)
	if err != nil {
		return false, err
	}
	if successor == nil {
		return !state.Purged && !state.Superseded(), nil
	}
	return successor.IsOpen(ctx)
}

// wasWithdrawn reports whether a replay has cancelled a document, before it sent anything.
func wasWithdrawn(ctx context.Context, d *document.Document, state document.State) (bool, error) {
	if state.Ending != ledger.Cancelled {
		return false, nil
	}
	end, err := d.End(ctx, ledger.Cancelled)
	if err != nil || !end.Withdrawn {
		return false, err
	}
	status, err := d.ListStatus(ctx)
	if err != nil {
		return false, err
	}
	return !status.Tried(), nil
}

// successorOrigin names a start-over as an arrival, so that it makes one document however often it is tried.
func successorOrigin(id string) string { return "start over " + id }

// successorOf returns the document that a start-over has made of this one, or nil. It finishes that document's
// registration, which a crash may have cut short.
func (s *Service) successorOf(ctx context.Context, d *document.Document) (*document.Document, error) {
	latest, err := s.Engine.Occurrences(ctx, d.Identity)
	if err != nil {
		return nil, err
	}
	end, err := d.End(ctx, ledger.Cancelled)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for number := d.Occurrence + 1; number <= latest; number++ {
		manifest, err := s.Engine.ClaimOf(ctx, d.Identity, number)
		if err != nil {
			return nil, err
		}
		// After a crash, a person may have made up for the missing successor with run --again.
		byHand := end.Withdrawn && manifest.Origin == "" && manifest.Submitted.After(end.At)
		if manifest.Origin == successorOrigin(d.ID) || byHand {
			successor, _, err := s.Engine.Intake.Register(ctx, manifest)
			return successor, err
		}
	}
	return nil, nil
}
