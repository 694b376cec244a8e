package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/temporal/embedded"
)

const (
	// watchInterval is how soon a change of host is noticed.
	watchInterval = 20 * time.Millisecond
	// hostTimeout is how long to wait for another process's server, which may be frozen.
	hostTimeout = time.Minute
)

// localServer keeps the data folder's server running, here or in another process.
type localServer struct {
	dataDir string
	logger  *slog.Logger
	// hosted is the server while this process hosts it, and address the last address seen, whoever the host is.
	hosted  atomic.Pointer[embedded.Server]
	address atomic.Pointer[embedded.Address]

	stop    context.CancelFunc
	watcher sync.WaitGroup
}

func connectEmbedded(ctx context.Context, dataDir string, logger *slog.Logger, metrics client.MetricsHandler) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	local := &localServer{dataDir: dataDir, logger: logger}
	local.address.Store(&embedded.Address{})
	if err := local.await(ctx); err != nil {
		return nil, err
	}
	watchCtx, stop := context.WithCancel(context.Background())
	local.stop = stop
	local.watcher.Go(func() { local.watch(watchCtx) })

	temporal, err := dialThroughTakeover(ctx, client.Options{
		// The address is not used, since dial finds the present host for each connection.
		HostPort:       "passthrough:///localhost",
		Namespace:      embedded.Namespace,
		Logger:         log.NewStructuredLogger(logger),
		MetricsHandler: metrics,
		ConnectionOptions: client.ConnectionOptions{
			GrpcCompression:      &client.GrpcCompressionNone{},
			GetSystemInfoTimeout: hostTimeout,
			DialOptions: []grpc.DialOption{
				grpc.WithContextDialer(local.dial),
				grpc.WithChainUnaryInterceptor(escapeResourceHeader, local.callDirectly),
				// Calls wait out a takeover instead of failing and backing off.
				grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
				grpc.WithConnectParams(grpc.ConnectParams{
					Backoff:           backoff.Config{BaseDelay: watchInterval, MaxDelay: watchInterval, Multiplier: 1},
					MinConnectTimeout: hostTimeout,
				}),
			},
		},
	})
	if err != nil {
		local.close()
		return nil, noAnswer(dataDir, err)
	}
	return &Cluster{Client: temporal, Namespace: embedded.Namespace, Embedded: true, local: local}, nil
}

// dialThroughTakeover repeats the client's first call, which the SDK does not, if the server stops in the middle of it.
func dialThroughTakeover(ctx context.Context, options client.Options) (client.Client, error) {
	for {
		temporal, err := client.DialContext(ctx, options)
		_, stopped := errors.AsType[*serviceerror.Unavailable](err)
		if !stopped || wait.For(ctx, watchInterval) != nil {
			return temporal, err
		}
	}
}

func noAnswer(dataDir string, cause error) error {
	return fmt.Errorf("no answer from the Temporal server of %s; if the command that hosts it is suspended, resume or end it: %w", dataDir, cause)
}

// await returns once the data folder has a server, waiting for any other process that is starting one.
func (l *localServer) await(ctx context.Context) error {
	for {
		err := l.findOrHost()
		if !errors.Is(err, embedded.ErrHosted) {
			return err
		}
		if err := wait.For(ctx, watchInterval); err != nil {
			return noAnswer(l.dataDir, err)
		}
	}
}

// findOrHost returns embedded.ErrHosted while another process is starting a server.
func (l *localServer) findOrHost() error {
	address, running := embedded.Find(l.dataDir)
	if !running {
		return l.host()
	}
	if address == *l.address.Load() {
		return nil
	}
	if _, err := embedded.ReadKey(l.dataDir); err != nil {
		return fmt.Errorf("%w; restart the worker or command that hosts the server, which makes a new key", err)
	}
	l.address.Store(&address)
	return nil
}

func (l *localServer) host() error {
	server, err := embedded.Start(l.dataDir, *l.address.Load())
	if err != nil {
		return err
	}
	if server.Rebuilt != "" {
		l.logger.Error("the embedded server's database is set aside and rebuilt from the store; no document is lost", "cause", server.Rebuilt)
	}
	l.address.Store(&server.Address)
	l.hosted.Store(server)
	return nil
}

// watch takes over when the host is gone, and replaces this process's server when that meets damage.
func (l *localServer) watch(ctx context.Context) {
	for {
		server := l.hosted.Load()
		if server != nil {
			select {
			case <-ctx.Done():
				return
			case <-server.Damaged():
				l.hosted.Store(nil)
				server.Close()
			}
		}
		if wait.For(ctx, watchInterval) != nil {
			return
		}
		err := l.findOrHost()
		if err != nil && !errors.Is(err, embedded.ErrHosted) {
			l.logger.Error("cannot take over the embedded Temporal server; trying again", "error", err)
			_ = wait.For(ctx, 5*time.Second)
			continue
		}
		if l.hosted.Load() != nil {
			l.logger.Info("took over the embedded Temporal server", "address", l.address.Load().GRPC)
		}
	}
}

// callDirectly spares a call the wire while this process is the host.
func (l *localServer) callDirectly(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	server := l.hosted.Load()
	if server == nil {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	return server.Calls.CallFromOutside(ctx, method, request, reply, conn, invoke, options...)
}

var errNoServer = errors.New("the embedded Temporal server is changing hosts")

// dial connects to the present host. TLS is set up here and not by gRPC, because a new host may have a new key.
func (l *localServer) dial(ctx context.Context, _ string) (net.Conn, error) {
	server := l.hosted.Load()
	if server != nil {
		dialer := tls.Dialer{Config: server.Key.TLS}
		return dialer.DialContext(ctx, "tcp", server.Direct)
	}
	before, running := embedded.Find(l.dataDir)
	if !running {
		return nil, errNoServer
	}
	key, err := embedded.ReadKey(l.dataDir)
	if err != nil {
		return nil, err
	}
	dialer := tls.Dialer{Config: key.TLS}
	conn, err := dialer.DialContext(ctx, "tcp", before.GRPC)
	if err != nil {
		return nil, err
	}
	// If the host has ended meanwhile, the port may belong to some other program by now.
	after, _ := embedded.Find(l.dataDir)
	if after != before {
		_ = conn.Close()
		return nil, errNoServer
	}
	return conn, nil
}

func (l *localServer) close() {
	l.stop()
	l.watcher.Wait()
	server := l.hosted.Swap(nil)
	if server != nil {
		server.Close()
	}
}
