package service

import (
	"context"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/source"
	"example.com/tranche/workflows"
)

// nothingToStop is the stop function of something that was not started.
func nothingToStop() {}

// serveFlow runs a flow's documents and its source. The function that it returns stops the source.
func (s *Service) serveFlow(ctx context.Context, f *flows.Flow) (stop func(), err error) {
	options := source.Options{Engine: s.Engine, Flow: f, Runner: s, Queue: FlowQueue(f)}
	if err := s.Serve(ctx, options.Queue); err != nil {
		return nil, err
	}
	stopCollector, err := s.serveCollector(ctx, &options)
	if err != nil {
		return nil, err
	}
	stopSource, err := s.serveSource(ctx, options)
	if err != nil {
		stopCollector()
		return nil, err
	}
	return func() {
		stopSource()
		stopCollector()
	}, nil
}

func (s *Service) serveSource(ctx context.Context, options source.Options) (stop func(), err error) {
	f := options.Flow
	if isPolled(f.Flow) {
		return s.servePolls(ctx, options)
	}
	// This deletes the schedule of an earlier version of the flow that was polled.
	if err := s.syncSchedule(ctx, f.Flow); err != nil {
		return nil, err
	}
	if f.Source == nil {
		return nothingToStop, nil
	}
	address, stop, err := source.Listen(options)
	if err != nil {
		return nil, err
	}
	s.Engine.Logger.Info("the intake is listening", "flow", f.Name, "address", address)
	return stop, nil
}

// servePolls schedules a flow's polls, and runs its share of them.
func (s *Service) servePolls(ctx context.Context, options source.Options) (stop func(), err error) {
	poller, err := source.New(options)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = poller.Close()
		}
	}()
	if err := s.syncSchedule(ctx, options.Flow.Flow); err != nil {
		return nil, err
	}
	queue := pollQueue(options.Flow.Name)
	w := s.backgroundWorker(queue)
	w.RegisterWorkflow(workflows.Poll)
	w.RegisterActivity(&activities.Polling{Poller: poller, Schedule: s.cluster.Client.ScheduleClient().GetHandle(ctx, queue)})
	if err := startWorker(w, queue); err != nil {
		return nil, err
	}
	return func() {
		w.Stop()
		_ = poller.Close()
	}, nil
}
