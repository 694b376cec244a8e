package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

const checkTime = 3 * time.Second

// monitor answers Prometheus and an orchestrator's probes.
type monitor struct {
	*Service
	// ready is set from the end of the worker's start to the beginning of its stop.
	ready    atomic.Bool
	scraping sync.Mutex
}

// listen serves on an address, which is on loopback unless it has a host. Call it before Temporal is reached.
func (m *monitor) listen(address string) (stop func(), err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil {
		return nil, command.UsageError("--monitor and TRANCHE_MONITOR take a port or an address, such as 9464 or 0.0.0.0:9464")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("--monitor: %w", err)
	}
	metrics.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scope, reporting := tally.NewRootScope(tally.ScopeOptions{
		Separator: prometheus.DefaultSeparator, SanitizeOptions: &sdktally.PrometheusSanitizeOptions, OmitCardinalityMetrics: true,
		CachedReporter: prometheus.NewReporter(prometheus.Options{
			Registerer: metrics.Registry, DefaultTimerType: prometheus.HistogramTimerType,
			OnRegisterError: func(err error) { m.Engine.Logger.Debug("a metric of the Temporal SDK is left out", "error", err) },
		}),
	}, time.Second)
	m.sdkMetrics = sdktally.NewMetricsHandler(sdktally.NewPrometheusNamingScope(scope))

	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "alive") })
	routes.HandleFunc("GET /readyz", m.readiness)
	routes.HandleFunc("GET /metrics", m.scrape)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }()
	m.Engine.Logger.Info("serving /metrics, /healthz and /readyz", "address", listener.Addr().String())
	return func() { _ = server.Close(); _ = reporting.Close() }, nil
}

// readiness names what is wrong and leaves the cause to the log, since anybody may ask.
func (m *monitor) readiness(w http.ResponseWriter, r *http.Request) {
	if !m.ready.Load() {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), checkTime)
	defer cancel()
	trouble := "Temporal does not answer"
	_, err := m.cluster.Client.CheckHealth(ctx, &client.CheckHealthRequest{})
	if err == nil {
		trouble = "the store cannot be read"
		err = m.findStamp(ctx)
	}
	if err != nil {
		m.Engine.Logger.Warn("the worker is not ready: "+trouble, "error", err)
		http.Error(w, trouble, http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ready")
}

func (m *monitor) findStamp(ctx context.Context) error {
	there, err := m.Engine.Store.Exists(ctx, stores.StampName)
	if err == nil && !there {
		return errors.New(stores.StampName + " is not in the store")
	}
	return err
}

func (m *monitor) scrape(w http.ResponseWriter, r *http.Request) {
	m.scraping.Lock()
	defer m.scraping.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), checkTime)
	defer cancel()
	m.reportUnlessStopping(r.Context(), m.Engine.MeasureBacklog(ctx))
	promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
