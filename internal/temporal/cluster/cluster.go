// Package cluster connects a command to Temporal: to the cluster that the SDK's standard settings name, or else to
// the data folder's embedded server, which the process hosts whenever no other does.
//
// When the hosting process ends, another takes the server over, and every client goes on without an error. A client
// never reaches the server of another data folder.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/temporal/embedded"
)

// Options says how to connect.
type Options struct {
	// DataDir is the data folder. An external cluster does not use it.
	DataDir string
	// Logger receives the SDK's log, and news of a takeover. Nil discards them.
	Logger *slog.Logger
	// Metrics receives the SDK's metrics. It may be nil.
	Metrics client.MetricsHandler
}

// Cluster is a connection to Temporal, in a namespace that has Tranche's search attributes.
type Cluster struct {
	Client    client.Client
	Namespace string
	// Embedded is true for the data folder's own server, whichever process hosts it.
	Embedded bool

	local *localServer // nil unless Embedded
}

// Connect returns once Temporal answers. The context bounds only that wait.
func Connect(ctx context.Context, options Options) (*Cluster, error) {
	settings, err := loadSettings(options.DataDir)
	if err != nil {
		return nil, err
	}
	nameBuild()
	logger := options.Logger
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	if settings.HostPort == "" {
		return connectEmbedded(ctx, options.DataDir, logger, options.Metrics)
	}
	settings.Logger = log.NewStructuredLogger(logger)
	settings.MetricsHandler = options.Metrics
	return connectExternal(ctx, settings)
}

// nameBuild gives the SDK a build id. Otherwise the first worker, which may be the server's own, would spend 0.2 s
// on hashing the executable for one.
func nameBuild() {
	name := "tranche"
	if build, ok := debug.ReadBuildInfo(); ok {
		name += " " + build.Main.Version
	}
	worker.SetBinaryChecksum(name)
}

// loadSettings reads the SDK's standard settings. It leaves HostPort empty where the embedded server is meant.
func loadSettings(dataDir string) (client.Options, error) {
	if inOwnEnvironment(dataDir) {
		return client.Options{Namespace: embedded.Namespace}, nil
	}
	settings, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return settings, fmt.Errorf("read the Temporal settings (TEMPORAL_* and %s): %w", envconfig.DefaultConfigFilePath(), err)
	}
	if settings.Namespace == "" {
		settings.Namespace = client.DefaultNamespace
	}
	// Work meant for a cluster must not quietly run on this machine instead.
	meantForCluster := settings.Namespace != embedded.Namespace || settings.Credentials != nil || settings.ConnectionOptions.TLS != nil
	if meantForCluster && settings.HostPort == "" {
		return settings, errors.New("the Temporal settings give a namespace, API key or TLS but no address: " +
			"set TEMPORAL_ADDRESS, or remove them to use the embedded server")
	}
	return settings, nil
}

// Hosting reports whether the embedded server runs in this process at the moment.
func (c *Cluster) Hosting() bool { return c.Embedded && c.local.hosted.Load() != nil }

// UntilRebuilt returns a context that also ends when the embedded server's database is replaced by an empty one.
func (c *Cluster) UntilRebuilt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if !c.Embedded {
		return ctx, cancel
	}
	database := c.local.address.Load().Database
	go func() {
		defer cancel()
		for wait.For(ctx, 10*watchInterval) == nil {
			if c.local.address.Load().Database != database {
				return
			}
		}
	}()
	return ctx, cancel
}

// Close ends the connection within milliseconds. If this process hosts the server, another takes over.
func (c *Cluster) Close() {
	c.Client.Close()
	if c.Embedded {
		c.local.close()
	}
}
