package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/step/intake"
)

// startOver submits the stored input of a document again under a corrected flow, provided that nothing of it was sent.
// The old document is withdrawn only once the copy is safe, so a failure before that leaves it as it was.
func (s *Service) startOver(ctx context.Context, old *document.Document, state document.State, f *flows.Flow) (*document.Document, error) {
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
	submission := intake.Submission{Flow: f, Name: old.Name, Content: original, Queue: queue, Replaces: old}
	if !state.Refused {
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
	if err := s.Cancel(ctx, d); err != nil {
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
		return fmt.Errorf("%s is cancelled, and nothing runs in its place; submit its file with run --again: %w", d.ID, waitErr)
	}
	if status.Phase() != ack.Cancelled || status.Tried() {
		return fmt.Errorf("%s began to send before it could be withdrawn, and is now cancelled", d.ID)
	}
	return nil
}
