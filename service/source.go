package service

import (
	"context"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/source"
	"example.com/tranche/workflows"
)

// serveFlow runs a flow's documents and its source. The function that it returns stops the source.
func (s *Service) serveFlow(ctx context.Context, f *document.Flow) (stop func(), err error) {
	options := source.Options{Engine: s.Engine, Flow: f, Runner: s, Queue: FlowQueue(f)}
	if err := s.Serve(ctx, options.Queue); err != nil {
		return nil, err
	}
	stopCollecting, err := s.serveCollector(ctx, &options)
	if err != nil {
		return nil, err
	}
	stopSource, err := s.serveSource(ctx, options)
	if err != nil {
		stopCollecting()
		return nil, err
	}
	return func() { stopSource(); stopCollecting() }, nil
}

func (s *Service) serveSource(ctx context.Context, options source.Options) (stop func(), err error) {
	f := options.Flow
	if !polled(f.Flow) {
		if err := s.schedule(ctx, f.Flow); err != nil || f.Source == nil {
			return func() {}, err
		}
		address, stop, err := source.Listen(options)
		if err == nil {
			s.Engine.Logger.Info("the intake is listening", "flow", f.Name, "address", address)
		}
		return stop, err
	}
	poller, err := source.New(options)
	if err != nil {
		return nil, err
	}
	queue := pollQueue(f.Name)
	w := s.upkeepWorker(queue)
	w.RegisterWorkflow(workflows.Poll)
	w.RegisterActivity(&activities.Polling{Poller: poller, Schedule: s.cluster.Client.ScheduleClient().GetHandle(ctx, queue)})
	err = s.schedule(ctx, f.Flow)
	if err == nil {
		err = w.Start()
	}
	if err != nil {
		_ = poller.Close()
		return nil, err
	}
	return func() { w.Stop(); _ = poller.Close() }, nil
}

// upkeepWorker returns a small worker for a schedule's queue.
func (s *Service) upkeepWorker(queue string) worker.Worker {
	return worker.New(s.cluster.Client, queue, worker.Options{
		Interceptors:                     []interceptor.WorkerInterceptor{s.guard},
		StickyScheduleToStartTimeout:     time.Second,
		DeadlockDetectionTimeout:         time.Minute,
		MaxConcurrentActivityTaskPollers: 1,
		// A poll that reports its own stop is taken over at once, and not after its heartbeat timeout.
		WorkerStopTimeout: time.Second,
	})
}
