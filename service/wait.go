package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/process/wait"
)

const (
	// superviseEvery is how often Wait makes sure that its document has a worker.
	superviseEvery = 500 * time.Millisecond
	// workerTimeout is how long a worker has to take on a document that this process cannot run.
	workerTimeout = 2*scanRemoteEvery + 2*time.Second
)

// Wait returns a document's acknowledgement once it is settled or held. If the process that does its work goes
// away, this one takes over.
func (s *Service) Wait(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	began := time.Now()
	watched := &supervisor{Service: s, document: d, hadWorker: began, checked: began}
	var supervised time.Time
	for {
		a, err := finalAcknowledgement(ctx, d)
		if err != nil {
			return nil, err
		}
		if a != nil {
			s.awaitClosed(ctx, d, a)
			return a, nil
		}
		if time.Since(supervised) > superviseEvery {
			supervised = time.Now()
			held := s.heldWithoutFlow(ctx, d)
			if held != nil {
				return held, nil
			}
			if err := watched.supervise(ctx); err != nil {
				return nil, err
			}
		}
		if err := wait.For(ctx, s.Engine.Pace(began)); err != nil {
			return nil, err
		}
	}
}

// finalAcknowledgement returns nil for as long as the document has work to do.
func finalAcknowledgement(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	open, err := d.IsOpen(ctx)
	if err != nil {
		return nil, err
	}
	if open {
		return nil, nil
	}
	a, err := inspect.Acknowledgement(ctx, d)
	if err != nil {
		return nil, err
	}
	if a.Status == ack.Running {
		return nil, nil
	}
	return a, nil
}

// supervisor keeps a document going while a command waits for it.
type supervisor struct {
	*Service
	document *document.Document
	// hadWorker is when the document last had a worker, and checked when it was last checked for lost workflows.
	hadWorker time.Time
	checked   time.Time
}

// supervise returns an error if the document has no worker and cannot be given one.
func (s *supervisor) supervise(ctx context.Context) error {
	d := s.document
	lackedWorker, err := s.ensureWorker(ctx, d)
	switch {
	case !lackedWorker:
		// An error here means only that the question could not be answered. The next call asks again.
		s.hadWorker = time.Now()
		if time.Since(s.checked) > checkEvery {
			s.checked = time.Now()
			s.reportUnlessStopping(ctx, s.resumeIfStuck(ctx, d))
		}
	case err == nil:
		s.reportUnlessStopping(ctx, s.Resume(ctx, d))
	case !errors.Is(err, flows.ErrNoMapper):
		return fmt.Errorf("%w. Nothing is lost: %s goes on in a worker or with starter resume, once that is mended", err, d.ID)
	case time.Since(s.hadWorker) > workerTimeout:
		return fmt.Errorf("no worker is running that has the Go mappers of flow %s. Nothing is lost: %s goes on once you start one", d.Flow, d.ID)
	}
	return nil
}

// awaitClosed gives this process's workflows the moment they need to close, so that the web UI shows them finished.
func (s *Service) awaitClosed(ctx context.Context, d *document.Document, a *ack.Acknowledgement) {
	if !s.serves(d.Queue) {
		return
	}
	ids := []string{activities.SettlerID(d.ID)}
	// The parent of a held document stays open, to wait for the release.
	if a.Status != ack.Held {
		ids = append(ids, d.ID)
	}
	s.display().AwaitClosed(ctx, ids...)
}

// heldWithoutFlow returns the acknowledgement of a document that is held because its stored flow is damaged, and
// otherwise nil.
func (s *Service) heldWithoutFlow(ctx context.Context, d *document.Document) *ack.Acknowledgement {
	if !s.Engine.Mend.LacksFlow(ctx, d) {
		return nil
	}
	a, err := inspect.Acknowledgement(ctx, d)
	if err != nil || a.Status == ack.Running {
		return nil
	}
	return a
}
