// Package service is what the starter and worker commands share: it opens the store, connects to Temporal, runs
// workers, and starts, resumes and replays documents. A module with Go mappers of its own calls RunWorker with them.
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
	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/temporal/cluster"
)

// Mapper is a Go function that a flow can call with {go: name}.
type Mapper = mapping.GoMapper

// Options says how to open the service. TRANCHE_DATA, TRANCHE_STORE and Temporal's standard settings do the rest.
type Options struct {
	Mappers map[string]Mapper
	Logger  *slog.Logger
}

// Service is one process's part in running documents.
type Service struct {
	Engine  *document.Engine
	DataDir string
	// Location is the store's.
	Location string

	guard      *activities.Guard
	sdkMetrics client.MetricsHandler

	connecting sync.Once
	cluster    *cluster.Cluster
	noCluster  error

	mutex  sync.Mutex
	served map[string]*servedQueue
}

// Open opens the store. Temporal is not reached until something needs it.
func Open(ctx context.Context, options Options) (*Service, error) {
	dataDir, err := privateDataDir()
	if err != nil {
		return nil, err
	}
	location := cmp.Or(os.Getenv("TRANCHE_STORE"), storeIn(dataDir))
	s, err := stores.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	engine := document.NewEngine(document.Options{
		Store: s, Remote: stores.IsRemote(location), Environment: os.LookupEnv, Link: linksOf(dataDir),
		Mappers: options.Mappers, Logger: cmp.Or(options.Logger, slog.Default()),
	})
	return &Service{Engine: engine, DataDir: dataDir, Location: location, guard: &activities.Guard{Engine: engine}, served: map[string]*servedQueue{}}, nil
}

// cachedWorkflows is enough for a few windows of children. The default of 10,000 would take most of the memory.
const cachedWorkflows = 512

// Cluster connects to Temporal, hosting it if need be. Only the first call does so; the others wait for it.
func (s *Service) Cluster(ctx context.Context) (*cluster.Cluster, error) {
	s.connecting.Do(func() {
		s.noCluster = s.watchRoom(ctx)
		if s.noCluster != nil {
			return
		}
		worker.SetStickyWorkflowCacheSize(cachedWorkflows)
		s.cluster, s.noCluster = cluster.Connect(ctx, cluster.Options{DataDir: s.DataDir, Logger: temporalLogger(s.Engine.Logger), Metrics: s.sdkMetrics})
	})
	return s.cluster, s.noCluster
}

func (s *Service) ref(d *document.Document) activities.Ref {
	return activities.Ref{Document: d.ID, Flow: d.Flow, Embedded: s.cluster.Embedded}
}

var errClosed = errors.New("the service is closed")

// stopGrace is a little more than messages in flight are given to finish and be recorded.
const stopGrace = 3500 * time.Millisecond

// Close stops the work, loses none of it, and hands the embedded server to any other process that needs it.
func (s *Service) Close() error {
	s.connecting.Do(func() { s.noCluster = errClosed })
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var stopping sync.WaitGroup
	for _, queue := range s.served {
		stopping.Go(queue.stop)
	}
	stopped := make(chan struct{})
	go func() { stopping.Wait(); close(stopped) }()
	deadline := time.Now().Add(stopGrace)
	select {
	case <-stopped:
	case <-time.After(stopGrace):
	}
	for !s.guard.Idle() && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	s.served = nil
	if s.cluster != nil {
		s.cluster.Close()
	}
	return s.Engine.Close()
}
