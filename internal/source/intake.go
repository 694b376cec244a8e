package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/inspect"
)

// maxUploads is how many uploads are stored side by side. Further ones wait, and are not read meanwhile.
const maxUploads = 8

// httpIntake is a source that senders post documents to.
type httpIntake struct {
	Options
	uploads chan struct{}

	// reporting guards the incidents, and when they were last loaded.
	reporting sync.Mutex
	incidents *Incidents
	loaded    time.Time
}

// Listen serves a flow's HTTP intake until stop is called. Uploads that are under way then get two seconds to end.
func Listen(o Options) (address string, stop func(), err error) {
	listener, err := listen(o)
	if err != nil {
		return "", nil, web.Connector.OfSource(o.Flow.Source).At.Errorf("%v", err)
	}
	in := &httpIntake{Options: o, uploads: make(chan struct{}, maxUploads)}
	in.incidents = &Incidents{engine: o.Engine, flow: o.Flow, scope: "+intake", shared: true}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{$}", in.post)
	routes.HandleFunc("POST /documents", in.post)
	routes.HandleFunc("GET /documents/{id}", in.status)
	server := &http.Server{
		Handler: in.guard(routes), ReadHeaderTimeout: o.Flow.Source.Timeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(o.Engine.Logger.Handler(), slog.LevelDebug),
	}
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // A sender that is cut off has had no 202, and will send again.
		_ = server.Close()
	}, nil
}

func listen(o Options) (net.Listener, error) {
	settings := web.Connector.OfSource(o.Flow.Source)
	host, port, err := net.SplitHostPort(settings.Listen)
	switch {
	case err != nil || settings.URL.Given():
		return nil, errors.New("http as a source takes no url, and needs listen, such as 127.0.0.1:8080")
	case settings.Token == "" && host == "":
		host = "127.0.0.1"
	case settings.Token == "" && !isLoopback(host):
		return nil, fmt.Errorf("an intake on %s can be reached from other machines, so it needs a token", settings.Listen)
	}
	config, err := settings.TLS.Config()
	if err != nil {
		return nil, err
	}
	if settings.TLS != nil && config.Certificates == nil {
		return nil, errors.New("tls for an intake needs cert_file and key_file")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil || settings.TLS == nil {
		return listener, err
	}
	config.ClientCAs = config.RootCAs
	if config.ClientCAs != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return tls.NewListener(listener, config), nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// guard checks the token of each request. If the intake has no token, it keeps out the web pages that a browser on this
// machine has open.
func (in *httpIntake) guard(next http.Handler) http.Handler {
	token := web.Connector.OfSource(in.Flow.Source).Token
	wanted := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(offered))
		switch {
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], wanted[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "give the intake's token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		case token == "" && (r.Header.Get("Origin") != "" || !isLoopback((&url.URL{Host: r.Host}).Hostname())):
			http.Error(w, "an intake without a token answers only to localhost, and not to web pages", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (in *httpIntake) post(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	select {
	case in.uploads <- struct{}{}:
		defer func() { <-in.uploads }()
	case <-ctx.Done():
		return
	}
	open, err := in.Engine.OpenIDsOf(ctx, in.Flow.Name)
	if err == nil {
		in.reportBacklog(ctx, len(open))
	}
	if err != nil || len(open) >= maxBacklog {
		in.comeBack(w, err)
		return
	}
	body := &upload{ReadCloser: r.Body, connection: http.NewResponseController(w), timeout: in.Flow.Source.Timeout}
	r.Body = body
	reject := func(err error) {
		http.Error(w, "nothing is stored: "+cmp.Or(body.failure, err).Error(), http.StatusBadRequest)
	}
	arrival, err := arrivalOf(r)
	if err != nil {
		reject(err)
		return
	}
	taken, err := in.Take(ctx, arrival)
	switch {
	case taken.Document != nil:
		// Even if the document could not be started now, it is in the store, and a worker will start it.
		accept(w, r, taken)
	case err == nil:
		acceptPiece(w)
	case body.failure != nil || errors.Is(err, errForm):
		reject(err)
	default:
		in.comeBack(w, err)
	}
}

// reportBacklog raises an incident when the backlog is full, and resolves it when half of the backlog is done.
func (in *httpIntake) reportBacklog(ctx context.Context, open int) {
	if !in.reporting.TryLock() {
		return // Another upload is seeing to it.
	}
	defer in.reporting.Unlock()
	var err error
	if time.Since(in.loaded) > refreshEvery {
		in.loaded = time.Now()
		err = in.incidents.Load(ctx)
	}
	switch {
	case open >= maxBacklog:
		err = errors.Join(err, in.incidents.raiseFull(ctx, open))
	case open < maxBacklog/2:
		err = errors.Join(err, in.incidents.Resolve(ctx, full))
		in.incidents.Deliver(ctx)
	}
	if err != nil {
		in.Engine.ReportStall(err)
	}
}

// comeBack asks the sender to try again later. The cause is logged, if there is one.
func (in *httpIntake) comeBack(w http.ResponseWriter, cause error) {
	if cause != nil {
		in.Engine.ReportStall(cause)
	}
	w.Header().Set("Retry-After", "30")
	http.Error(w, "this cannot be done now; try again later", http.StatusServiceUnavailable)
}

func accept(w http.ResponseWriter, r *http.Request, taken Taken) {
	status := url.URL{Scheme: "http", Host: r.Host, Path: "/documents/" + taken.Document.ID}
	if r.TLS != nil {
		status.Scheme = "https"
	}
	w.Header().Set("Location", status.Path)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(w).Encode(struct {
		Document  string `json:"document"`
		StatusURL string `json:"status_url"`
		Duplicate bool   `json:"duplicate"`
	}{taken.Document.ID, status.String(), taken.Duplicate})
}

func acceptPiece(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	_, _ = io.WriteString(w, `{"piece":true}`+"\n")
}

func (in *httpIntake) status(w http.ResponseWriter, r *http.Request) {
	d, err := in.Engine.Document(r.Context(), r.PathValue("id"))
	if errors.Is(err, document.ErrUnknown) || err == nil && d.Flow != in.Flow.Name {
		http.Error(w, "this flow has no such document", http.StatusNotFound)
		return
	}
	if err != nil {
		in.comeBack(w, err)
		return
	}
	a, err := inspect.Acknowledgement(r.Context(), d)
	if err != nil {
		in.comeBack(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if a.Write(w, "json") != nil {
		panic(http.ErrAbortHandler) // This breaks the connection, so that half an acknowledgement cannot pass for a whole one.
	}
}
