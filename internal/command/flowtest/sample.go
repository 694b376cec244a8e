package flowtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/changes"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/step/intake"
)

// session is the flow with an empty store. Each sample gets its own, so that none is a duplicate or a successor of another.
type session struct {
	*engine.Engine
	flow  *flows.Flow
	setup *setup
	// documents are those that the sample has made: one, or any number if it is a set of pieces.
	documents []*document.Document
	close     func()
}

func (t *tester) open() (*session, error) {
	e, remove, err := engine.NewScratch(engine.Options{Environment: t.setup.environment, Mappers: t.Mappers, Logger: t.Logger})
	if err != nil {
		return nil, err
	}
	f, err := e.Flows.Open(t.suite.flow, flows.ToTest)
	if err == nil {
		err = t.checkSetup(f.Flow)
	}
	if err != nil {
		remove()
		return nil, err
	}
	f.Pipeline.StandInLookups(t.setup.services())
	return &session{Engine: e, flow: f, setup: t.setup, close: remove}, nil
}

// run takes a sample through the steps of a dry run, and returns what would become of it.
func (t *tester) run(ctx context.Context, sample string) (*recording, error) {
	s, err := t.open()
	if err != nil {
		return nil, err
	}
	defer s.close()
	if reconcile.Of(s.flow.Flow) != nil {
		listing, err := t.suite.listingOf(sample)
		if err != nil {
			return nil, err
		}
		reconcile.UseSavedListing(s.flow.Flow, listing)
	}
	var held *collect.Set
	if isFolder(sample) {
		held, err = s.submitPieces(ctx, sample)
	} else {
		err = s.submitFile(ctx, sample)
	}
	if err != nil {
		return nil, err
	}
	r := newRecording(t.suite.flow)
	for _, d := range s.documents {
		if err := t.record(ctx, s, d, r); err != nil {
			return nil, err
		}
	}
	if held != nil {
		r.addHeldPieces(held.Acknowledgement())
	}
	return r, nil
}

// record adds a document's results to a recording, and its paths to the coverage.
func (t *tester) record(ctx context.Context, s *session, d *document.Document, r *recording) error {
	a, err := s.DryRun.Run(ctx, d, 0)
	if err != nil {
		return err
	}
	if err := r.addDocument(a); err != nil {
		return err
	}
	if err := s.DryRun.EachMessage(ctx, d, r.addMessage); err != nil {
		return err
	}
	if a.Status == ack.Refused {
		return nil
	}
	reader, err := input.Open(ctx, d, s.flow)
	if err != nil {
		return err
	}
	defer reader.Close()
	if reader.Transactions() == 0 {
		return nil
	}
	misses, err := reader.Misses(ctx)
	if err != nil {
		return fmt.Errorf("looking for the flow's paths: %w", err)
	}
	t.coverage.add(misses)
	return nil
}

func (s *session) submitFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = s.submit(ctx, intake.Submission{Name: filepath.Base(path), Content: file, HeadStart: true})
	return err
}

// submit makes a document whose id and time are fixed. A real id has a hash of the content, with which each edit of a
// sample would change the name of every message.
func (s *session) submit(ctx context.Context, submission intake.Submission) (*document.Document, error) {
	submission.Flow = s.flow
	submission.Folder = s.setup.Folder
	submission.Fanout = flow.FanoutPacked
	manifest, err := s.Intake.StoreUnique(ctx, submission)
	if err != nil {
		return nil, err
	}
	name := manifest.ID[:strings.LastIndexByte(manifest.ID, '-')]
	manifest.ID = fmt.Sprintf("%s-%012d", name, len(s.documents))
	manifest.Submitted = s.setup.Arrived.at
	polls := changes.Of(s.flow.Flow) != nil
	if polls {
		manifest.Polled = &document.Polled{}
	}
	d, _, err := s.Intake.Register(ctx, manifest)
	if err != nil {
		return nil, err
	}
	s.documents = append(s.documents, d)
	if polls {
		return d, changes.StateChanges(ctx, d, s.flow, s.setup.Changes)
	}
	return d, nil
}

// submitPieces joins the files of a folder, and returns the set of those that make no document, or nil. It uses a pool
// and not a collector, because a collector would send the flow's alert.
func (s *session) submitPieces(ctx context.Context, folder string) (*collect.Set, error) {
	if s.flow.Read.Format != flow.XML {
		return nil, fmt.Errorf("pieces are for XML, and the flow reads %s", s.flow.Read.Format)
	}
	pool := &collect.Pool{Engine: s.Engine, Flow: s.flow}
	pool.Submit = func(ctx context.Context, j collect.Joined) (*document.Document, error) {
		return s.submit(ctx, intake.Submission{Name: j.Name, Content: j.Content, Origin: j.Origin, Payloads: j.Payloads})
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var staged []collect.Arrival
	for _, entry := range entries {
		if notSample.MatchString(entry.Name()) {
			continue
		}
		piece, err := stagePiece(ctx, pool, filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		staged = append(staged, piece)
	}
	ids, err := pool.AddMissing(ctx, staged)
	if err != nil {
		return nil, err
	}
	held, err := pool.AttemptWith(ctx, ids)
	if err == nil && held == nil && len(s.documents) == 0 {
		return nil, errors.New("the folder is empty, or its pieces are; put the pieces of a document in it")
	}
	return held, err
}

func stagePiece(ctx context.Context, pool *collect.Pool, path string) (collect.Arrival, error) {
	file, err := os.Open(path)
	if err != nil {
		return collect.Arrival{}, err
	}
	defer func() { _ = file.Close() }()
	return pool.Stage(ctx, filepath.Base(path), nil, file)
}
