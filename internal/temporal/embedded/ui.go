package embedded

import (
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/csrf"
	"github.com/temporalio/ui-server/v2/server/headers"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/server/rpc"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
)

// ownOriginOnly is a content security policy that stops the pages from calling any other server. It need not limit
// their scripts, which their own policy does.
const ownOriginOnly = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

// serveUI serves Temporal's web UI, which costs nothing until the first request.
func serveUI(listener net.Listener, frontend string, key Key) (stop func()) {
	pages := sync.OnceValues(func() (http.Handler, error) { return newUI(frontend, key) })
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// A page elsewhere can point its own name at 127.0.0.1, but cannot forge the Host header.
			if !isLoopback(r.Host) {
				http.Error(w, "This web UI answers only as localhost or 127.0.0.1.", http.StatusForbidden)
				return
			}
			handler, err := pages()
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			handler.ServeHTTP(w, r)
		}),
	}
	go func() { _ = server.Serve(listener) }()
	return func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have begun, and then does not know the listener.
	}
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// newUI puts the UI together from its routes, because its own server takes neither a listener nor a Host check.
func newUI(frontend string, key Key) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: frontend,
		EnableUI:            true,
		DefaultNamespace:    Namespace,
		DisableNewsFetch:    true,
		CORS:                config.CORS{CookieInsecure: true},
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	assets, err = fs.Sub(assets, "local")
	if err != nil {
		return nil, err
	}

	e := echo.New()
	e.Logger.SetOutput(io.Discard)
	secure := middleware.DefaultSecureConfig
	secure.ContentSecurityPolicy = ownOriginOnly
	secure.ReferrerPolicy = "strict-origin" // The first address has the token.
	e.Use(middleware.SecureWithConfig(secure))
	e.Use(csrf.EnsureTokenCookie(false))
	e.Use(middleware.CSRFWithConfig(csrf.MiddlewareConfig(settings, false)))

	// These are the routes of route.SetAPIRoutes, which prints to the terminal when it is given a certificate.
	conn, err := rpc.Dial(frontend, key.TLS)
	if err != nil {
		return nil, fmt.Errorf("connect the web UI to the server: %w", err)
	}
	calls := e.Group("/api/v1", requireToken(key.Token))
	calls.GET("/settings", api.GetSettings(settings))
	calls.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	calls.Any("/*", api.TemporalAPIHandler(settings, []api.Middleware{headers.WithForwardHeaders([]string{"Caller-Type"})}, conn))
	route.SetRenderRoute(e, "")
	if err := route.SetUIRoutes(e, "", assets); err != nil {
		return nil, err
	}
	page, err := pageWithLogin(assets)
	if err != nil {
		return nil, err
	}
	e.GET("/*", page) // This replaces the UI's own route for the page.
	return e, nil
}
