package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/uber-go/tally/v4"
	"github.com/uber-go/tally/v4/prometheus"
	"go.temporal.io/sdk/client"
	sdktally "go.temporal.io/sdk/contrib/tally"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store/stores"
)

// probeTimeout is how long a probe or a scrape waits for Temporal and the store.
const probeTimeout = 3 * time.Second

const errMonitorAddress = command.UsageError("--monitor and TRANCHE_MONITOR take a port or an address, such as 9464 or 0.0.0.0:9464")

// monitor answers Prometheus and an orchestrator's probes.
type monitor struct {
	*Service
	// ready is set from the end of the worker's start to the beginning of its stop.
	ready    atomic.Bool
	scraping sync.Mutex
}

// listen serves on an address. Call it before Temporal is reached, since the client takes its metrics handler then.
func (m *monitor) listen(address string) (stop func(), err error) {
	address, err = monitorAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--monitor: %w", err)
	}
	reporter := m.collectMetrics()

	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "alive") })
	routes.HandleFunc("GET /readyz", m.readiness)
	routes.HandleFunc("GET /metrics", m.scrape)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }()
	m.Engine.Logger.Info("serving /metrics, /healthz and /readyz", "address", listener.Addr().String())
	return func() {
		_ = server.Close()
		_ = reporter.Close()
	}, nil
}

// monitorAddress returns host:port for a port or an address. Without a host, it is on loopback.
func monitorAddress(given string) (string, error) {
	if !strings.Contains(given, ":") {
		given = ":" + given
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		return "", errMonitorAddress
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errMonitorAddress
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// collectMetrics adds the metrics of Go, the process and the Temporal SDK to Tranche's own.
func (m *monitor) collectMetrics() io.Closer {
	metrics.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reporter := prometheus.NewReporter(prometheus.Options{
		Registerer:       metrics.Registry,
		DefaultTimerType: prometheus.HistogramTimerType,
		OnRegisterError:  func(err error) { m.Engine.Logger.Debug("a metric of the Temporal SDK is left out", "error", err) },
	})
	scope, closer := tally.NewRootScope(tally.ScopeOptions{
		CachedReporter:         reporter,
		Separator:              prometheus.DefaultSeparator,
		SanitizeOptions:        &sdktally.PrometheusSanitizeOptions,
		OmitCardinalityMetrics: true,
	}, time.Second)
	m.sdkMetrics = sdktally.NewMetricsHandler(sdktally.NewPrometheusNamingScope(scope))
	return closer
}

// readiness names what is wrong and leaves the cause to the log, since anybody may ask.
func (m *monitor) readiness(w http.ResponseWriter, r *http.Request) {
	if !m.ready.Load() {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if _, err := m.cluster.Client.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		m.notReady(w, "Temporal does not answer", err)
		return
	}
	if err := m.checkStore(ctx); err != nil {
		m.notReady(w, "the store cannot be read", err)
		return
	}
	_, _ = fmt.Fprintln(w, "ready")
}

func (m *monitor) notReady(w http.ResponseWriter, trouble string, cause error) {
	m.Engine.Logger.Warn("the worker is not ready: "+trouble, "error", cause)
	http.Error(w, trouble, http.StatusServiceUnavailable)
}

// checkStore looks for the file that every store has.
func (m *monitor) checkStore(ctx context.Context) error {
	exists, err := m.Engine.Store.Exists(ctx, stores.StampName)
	if err != nil {
		return err
	}
	if !exists {
		return errors.New(stores.StampName + " is not in the store")
	}
	return nil
}

func (m *monitor) scrape(w http.ResponseWriter, r *http.Request) {
	m.scraping.Lock()
	defer m.scraping.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	m.reportUnlessStopping(r.Context(), m.Engine.MeasureBacklog(ctx))
	promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
