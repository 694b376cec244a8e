package service

import (
	"context"
	"time"

	"go.temporal.io/api/workflow/v1"

	"example.com/tranche/internal/process/wait"
)

const (
	// A cluster is asked less often, since many workers share its search.
	terminationsEvery          = 500 * time.Millisecond
	terminationsOnClusterEvery = 3 * time.Second
	// terminationsBack is how far back the search goes. It covers a slow search index and clocks that differ. An earlier
	// termination is noticed when its workflow is about to be started again.
	terminationsBack = 5 * time.Minute
)

// startWatchingTerminations runs watchTerminations until Close, unless that is under way. The caller holds the mutex.
func (s *Service) startWatchingTerminations() {
	if s.stopWatching == nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.stopWatching = cancel
		go s.watchTerminations(ctx)
	}
}

// watchTerminations carries out each termination of a document, transaction or pack, until ctx ends.
func (s *Service) watchTerminations(ctx context.Context) {
	every := terminationsOnClusterEvery
	if s.cluster.Embedded {
		every = terminationsEvery
	}
	var done map[string]bool
	for wait.For(ctx, every) == nil {
		runs, err := s.display().Terminated(ctx, time.Now().Add(-terminationsBack))
		if err != nil {
			s.Engine.Logger.Debug("terminated workflows cannot be looked for", "error", err)
			continue
		}
		before := done
		done = map[string]bool{}
		for _, run := range runs {
			id := run.GetExecution().GetRunId()
			err = nil
			if !before[id] {
				err = s.obeyTermination(ctx, run)
			}
			s.reportUnlessStopping(ctx, err)
			done[id] = err == nil
		}
	}
}

func (s *Service) obeyTermination(ctx context.Context, run *workflow.WorkflowExecutionInfo) error {
	display := s.display()
	d, found := display.DocumentOf(ctx, run)
	if !found {
		return nil
	}
	if id := run.GetExecution().GetWorkflowId(); id != d.ID {
		return display.StopIfTerminated(ctx, d, id)
	}
	terminated, err := display.CancelIfTerminated(ctx, d)
	if err != nil || !terminated {
		return err
	}
	// Even a document that had just finished needs its settler, which gives it a run that says so.
	return s.restart(ctx, d, withoutChildren)
}
