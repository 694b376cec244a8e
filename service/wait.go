package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/process/wait"
)

// attend makes sure that some process does a document's work, and reports whether that has just fallen to this one.
func (s *Service) attend(ctx context.Context, d *document.Document) (adopted bool, err error) {
	if _, err := s.Cluster(ctx); err != nil {
		return false, err
	}
	if attended, err := s.attended(ctx, d.Queue); attended || err != nil {
		return false, err
	}
	if err := canRun(ctx, d); err != nil {
		return true, err
	}
	return true, s.Serve(ctx, d.Queue)
}

// attendOrLeave is attend, but leaves a flow with Go mappers to a worker, which looks for a document once it is open.
func (s *Service) attendOrLeave(ctx context.Context, d *document.Document) error {
	if _, err := s.attend(ctx, d); !errors.Is(err, document.ErrNoMapper) {
		return err
	}
	return nil
}

// workerGrace is how long a worker has to take on a document that this process cannot run.
const workerGrace = 2*lookRemoteEvery + 2*time.Second

// Wait returns a document's acknowledgement once it is settled or held. If the process that does its work goes
// away, this one takes over.
func (s *Service) Wait(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	var looked time.Time
	attended := time.Now()
	resumed := time.Now()
	for began := time.Now(); ; {
		open, err := d.IsOpen(ctx)
		if err != nil {
			return nil, err
		}
		if !open {
			if a, err := d.Acknowledgement(ctx); err != nil || a.Status != ack.Running {
				s.awaitClosed(ctx, d, a)
				return a, err
			}
		}
		if time.Since(looked) > 500*time.Millisecond {
			looked = time.Now()
			if a := d.HeldWithoutFlow(ctx); a != nil {
				return a, nil
			}
			switch adopted, err := s.attend(ctx, d); {
			case !adopted:
				attended = time.Now()
				if time.Since(resumed) > resumeEvery {
					resumed = time.Now()
					s.reportUnlessStopping(ctx, s.lookOver(ctx, d))
				}
			case err == nil:
				s.reportUnlessStopping(ctx, s.Resume(ctx, d))
			case !errors.Is(err, document.ErrNoMapper):
				return nil, fmt.Errorf("%w. Nothing is lost: %s goes on in a worker or with starter resume, once that is mended", err, d.ID)
			case time.Since(attended) > workerGrace:
				return nil, fmt.Errorf("no worker is running that has the Go mappers of flow %s. Nothing is lost: %s goes on once you start one", d.Flow, d.ID)
			}
		}
		if err := wait.For(ctx, s.Engine.Pace(began)); err != nil {
			return nil, err
		}
	}
}

func (s *Service) reportUnlessStopping(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.Engine.ReportStall(err)
	}
}

// awaitClosed gives this process's workflows the moment they need to close, so that the web UI shows them finished.
func (s *Service) awaitClosed(ctx context.Context, d *document.Document, a *ack.Acknowledgement) {
	if a == nil || !s.serves(d.Queue) {
		return
	}
	ids := []string{activities.SettlerID(d.ID), d.ID}
	if a.Status == ack.Held {
		ids = ids[:1]
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, id := range ids {
		for running, _ := s.isRunning(ctx, id); running && wait.For(ctx, 3*time.Millisecond) == nil; {
			running, _ = s.isRunning(ctx, id)
		}
	}
}
