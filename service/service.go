// Package service is what the starter and worker commands share: it opens the store, connects to Temporal, runs
// workers, and starts, resumes and replays documents. A module with Go mappers of its own calls [RunWorker] with them.
//
// The store says what a document still needs, and Temporal only runs it. So any process may stop at any moment: a worker
// or a waiting command finds the open document, serves its task queue, and starts again whichever workflows it lacks.
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/activities"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/temporal/cluster"
)

// Mapper is a Go function that a flow can call with {go: name}.
type Mapper = mapping.GoMapper

// Options says how to open the service. TRANCHE_DATA, TRANCHE_STORE and Temporal's standard settings do the rest.
type Options struct {
	// Mappers are the Go functions that flows can call, by name.
	Mappers map[string]Mapper
	// Logger receives warnings and errors. If it is nil, slog's default logger does.
	Logger *slog.Logger
}

// Service is one process's part in running documents.
type Service struct {
	// Engine submits and finds documents.
	Engine *engine.Engine
	// DataDir is the absolute path of the data folder.
	DataDir string
	// Location is the store's folder or URL.
	Location string

	guard      *activities.Guard
	sdkMetrics client.MetricsHandler

	connecting sync.Once
	cluster    *cluster.Cluster
	connectErr error

	// mutex guards served, which has this process's task queues by name, and is nil once the service is closed.
	mutex  sync.Mutex
	served map[string]*servedQueue
	// stopWatching ends watchTerminations, which runs from the first Serve on.
	stopWatching func()
}

// Open opens the store. Temporal is not reached until something needs it.
func Open(ctx context.Context, options Options) (*Service, error) {
	dataDir, err := privateDataDir()
	if err != nil {
		return nil, err
	}
	location := cmp.Or(os.Getenv("TRANCHE_STORE"), storeIn(dataDir))
	store, err := stores.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	e := engine.New(engine.Options{
		Store:       store,
		Remote:      stores.IsRemote(location),
		Environment: os.LookupEnv,
		Link:        linksOf(dataDir),
		Mappers:     options.Mappers,
		Logger:      cmp.Or(options.Logger, slog.Default()),
	})
	return &Service{
		Engine:   e,
		DataDir:  dataDir,
		Location: location,
		guard:    &activities.Guard{Engine: e},
		served:   map[string]*servedQueue{},
	}, nil
}

// cachedWorkflows is enough for a few windows of children. The default of 10,000 would take most of the memory.
const cachedWorkflows = 512

// Cluster connects to Temporal, hosting it if need be. Only the first call does so; the others wait for it.
func (s *Service) Cluster(ctx context.Context) (*cluster.Cluster, error) {
	s.connecting.Do(func() { s.cluster, s.connectErr = s.connect(ctx) })
	return s.cluster, s.connectErr
}

func (s *Service) connect(ctx context.Context) (*cluster.Cluster, error) {
	if err := s.awaitRoom(ctx); err != nil {
		return nil, err
	}
	go s.watchRoom(ctx)
	worker.SetStickyWorkflowCacheSize(cachedWorkflows)
	return cluster.Connect(ctx, cluster.Options{DataDir: s.DataDir, Logger: temporalLogger(s.Engine.Logger), Metrics: s.sdkMetrics})
}

// reportUnlessStopping logs an error of work that is tried again anyway. One that comes of stopping is of no interest.
func (s *Service) reportUnlessStopping(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.Engine.ReportStall(err)
	}
}

var errClosed = errors.New("the service is closed")

// stopTimeout is a little more than the time that messages in flight are given to finish and be recorded.
const stopTimeout = 3500 * time.Millisecond

// Close stops the work, loses none of it, and hands the embedded server to any other process that needs it.
func (s *Service) Close() error {
	// This waits for a connection that is being made, and prevents a later one.
	s.connecting.Do(func() { s.connectErr = errClosed })
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stopWatching != nil {
		s.stopWatching()
	}
	s.stopWorkers()
	s.served = nil
	if s.cluster != nil {
		s.cluster.Close()
	}
	return s.Engine.Close()
}

// stopWorkers waits until the workers and their steps have stopped, or for stopTimeout. The caller holds the mutex.
func (s *Service) stopWorkers() {
	deadline := time.Now().Add(stopTimeout)
	var stopping sync.WaitGroup
	for _, queue := range s.served {
		stopping.Go(queue.stop)
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
	}
	// A stopped worker has cancelled its steps, but has not waited for them.
	for !s.guard.Idle() && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}
