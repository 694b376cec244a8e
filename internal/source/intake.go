package source

import (
	"bufio"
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
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/document"
)

// mostUploads are stored side by side. Others wait, unread.
const mostUploads = 8

// intake is a source that senders post documents to.
type intake struct {
	Options
	uploads chan struct{}

	// reporting guards the incidents, and when they were last loaded.
	reporting sync.Mutex
	incidents *Incidents
	loaded    time.Time
}

// Listen serves a flow's HTTP intake until stop, which gives uploads a moment to end.
func Listen(o Options) (address string, stop func(), err error) {
	listener, err := listen(o)
	if err != nil {
		return "", nil, web.Connector.OfSource(o.Flow.Source).At.Errorf("%v", err)
	}
	in := &intake{Options: o, uploads: make(chan struct{}, mostUploads)}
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
		_ = server.Shutdown(ctx) // a sender that is cut off has no 202, and sends again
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

// guard asks for the token. Without one, it keeps out the web pages that a browser on this machine has open.
func (in *intake) guard(next http.Handler) http.Handler {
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

func (in *intake) post(w http.ResponseWriter, r *http.Request) {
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
	if err != nil || len(open) >= mostBacklog {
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
	taken, err := in.submit(ctx, arrival)
	switch {
	case taken.Document != nil: // if it could not be started now, it is open in the store and a worker will start it
		accept(w, r, taken)
	case err == nil:
		acceptPiece(w)
	case body.failure != nil || errors.Is(err, errForm):
		reject(err)
	default:
		in.comeBack(w, err)
	}
}

// reportBacklog makes an incident of a full backlog, which lasts until half of it is done.
func (in *intake) reportBacklog(ctx context.Context, open int) {
	if !in.reporting.TryLock() {
		return // Another upload is seeing to it.
	}
	defer in.reporting.Unlock()
	var err error
	if time.Since(in.loaded) > refreshEvery {
		in.loaded = time.Now()
		err = in.incidents.load(ctx)
	}
	if open >= mostBacklog {
		err = errors.Join(err, in.incidents.raiseFull(ctx, open))
	} else if open < mostBacklog/2 {
		err = errors.Join(err, in.incidents.Resolve(ctx, full))
		in.incidents.deliver(ctx)
	}
	if err != nil {
		in.Engine.ReportStall(err)
	}
}

func (in *intake) comeBack(w http.ResponseWriter, cause error) {
	if cause != nil {
		in.Engine.ReportStall(cause)
	}
	w.Header().Set("Retry-After", "30")
	http.Error(w, "this cannot be done now; try again later", http.StatusServiceUnavailable)
}

// upload is a request's body, which may take any time as long as it does not stand still.
type upload struct {
	io.ReadCloser
	connection *http.ResponseController
	timeout    time.Duration
	failure    error
}

func (u *upload) Read(p []byte) (int, error) {
	_ = u.connection.SetReadDeadline(time.Now().Add(u.timeout))
	n, err := u.ReadCloser.Read(p)
	if err == io.EOF {
		_ = u.connection.SetReadDeadline(time.Time{})
	} else if err != nil {
		// The cause is not wrapped: to a decoder, io.ErrUnexpectedEOF means a damaged document and not a lost sender.
		u.failure = errors.New("the upload was cut off: " + err.Error())
		return n, u.failure
	}
	return n, err
}

var errForm = errors.New("a form must have exactly one field, which is the document")

// arrivalOf takes the body, or a form's one file.
func arrivalOf(r *http.Request) (Arrival, error) {
	a := Arrival{Name: r.URL.Query().Get("name"), Content: r.Body, Headers: map[string]string{}}
	for name := range r.Header {
		a.Headers[name] = r.Header.Get(name)
	}
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		a.Origin = fmt.Sprintf("request %.16x", sha256.Sum256([]byte(key)))
	}
	_, disposition, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	filename := disposition["filename"]
	if form, err := r.MultipartReader(); err == nil {
		part, err := form.NextPart()
		if err != nil {
			return a, errForm
		}
		end := sync.OnceValue(func() error { _, err := form.NextPart(); return err })
		filename, a.Content = part.FileName(), readerFunc(func(p []byte) (int, error) {
			n, err := part.Read(p)
			if err != nil && (err != io.EOF || end() != io.EOF) {
				err = errForm
			}
			return n, err
		})
	}
	content := bufio.NewReader(a.Content)
	a.Name = baseName(cmp.Or(a.Name, filename, unnamedUpload))
	a.Content = content
	_, err := content.Peek(1)
	if err == io.EOF {
		err = errors.New("the body is the document, and it is empty")
	}
	return a, err
}

// baseName makes a sender's name for a document a file's name.
func baseName(name string) string {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	return name[:min(len(name), 255)]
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

func (in *intake) status(w http.ResponseWriter, r *http.Request) {
	d, err := in.Engine.Document(r.Context(), r.PathValue("id"))
	if errors.Is(err, document.ErrUnknown) || err == nil && d.Flow != in.Flow.Name {
		http.Error(w, "this flow has no such document", http.StatusNotFound)
		return
	} else if err != nil {
		in.comeBack(w, err)
		return
	}
	a, err := d.Acknowledgement(r.Context())
	if err != nil {
		in.comeBack(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if a.Write(w, "json") != nil {
		panic(http.ErrAbortHandler) // half an acknowledgement must not pass for a whole one
	}
}
