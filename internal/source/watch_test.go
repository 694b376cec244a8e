package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
)

// watched is a store, a target that can be down, and the receiver of alerts.
type watched struct {
	*testing.T
	dir, url string
	down     atomic.Bool

	mutex  sync.Mutex
	alerts []string
}

func newWatched(t *testing.T) *watched {
	usual := alertAfter
	alertAfter = 0
	t.Cleanup(func() { alertAfter = usual })
	w := &watched{T: t, dir: t.TempDir()}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *watched) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if r.URL.Path == "/alerts" {
		w.alerts = append(w.alerts, string(body))
	} else if w.down.Load() {
		reply.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (w *watched) told() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.alerts
}

// process opens the store and the flow, as a further worker would.
func (w *watched) process() (*Watch, *flows.Flow) {
	opened, err := stores.Open(w.Context(), filepath.Join(w.dir, "store"))
	require.NoError(w, err)
	e := engine.New(engine.Options{Store: opened, Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler)})
	w.Cleanup(func() { require.NoError(w, e.Close()) })
	path := filepath.Join(w.dir, "flow.yaml")
	text := fmt.Sprintf("name: f\nread: {transaction: /all/tx}\ntargets: {web: {http: {url: '%s/web'}}}\nalert: {http: {url: '%[1]s/alerts'}}", w.url)
	require.NoError(w, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToRun)
	require.NoError(w, err)
	return &Watch{Engine: e}, f
}

func (w *watched) submit(e *engine.Engine, f *flows.Flow, number int) *document.Document {
	content := strings.NewReader(fmt.Sprintf("<all><tx>%d</tx></all>", number))
	d, _, err := e.Intake.Submit(w.Context(), intake.Submission{Flow: f, Name: "a.xml", Content: content})
	require.NoError(w, err)
	return d
}

// sendOne makes one try at a new document's message, and then lets the watch look twice.
func (w *watched) sendOne(watch *Watch, f *flows.Flow, number int) {
	ctx := w.Context()
	d := w.submit(watch.Engine, f, number)
	require.NoError(w, watch.Engine.Split.Split(ctx, d, nil))
	require.NoError(w, watch.Engine.Units.Each(ctx, d, func(unit pipeline.Unit) error {
		require.NoError(w, (&enginetest.Site{Engine: watch.Engine, T: w.T}).Publish(d, unit))
		require.Equal(w, w.down.Load(), watch.Engine.Send.Unit(ctx, d, unit, ledger.Output{Kind: ledger.Target}, nil) != nil)
		return nil
	}))
	require.NoError(w, watch.Look(ctx, nil))
	require.NoError(w, watch.Look(ctx, nil))
}

func TestAnOutageAlertsOnceHoweverManyWorkersAndDocumentsMeetIt(t *testing.T) {
	w := newWatched(t)
	first, firstFlow := w.process()
	second, secondFlow := w.process()
	w.sendOne(first, firstFlow, 1)
	require.Empty(t, w.told())

	w.down.Store(true)
	w.sendOne(first, firstFlow, 2)
	w.sendOne(first, firstFlow, 3)
	w.sendOne(second, secondFlow, 4)
	require.Len(t, w.told(), 1)
	require.Contains(t, w.told()[0], "f: web is down")
	require.Contains(t, w.told()[0], "503")

	w.down.Store(false)
	w.sendOne(second, secondFlow, 5)
	w.sendOne(first, firstFlow, 6)
	require.Len(t, w.told(), 1)
	w.down.Store(true)
	w.sendOne(first, firstFlow, 7)
	require.Len(t, w.told(), 2, "a new outage")
}

// awayStore fails at everything that an incident needs.
type awayStore struct{ store.Store }

var errAway = errors.New("the store is away")

func (awayStore) Create(context.Context, string) (store.Writer, error) { return nil, errAway }
func (awayStore) Replace(context.Context, string, []byte) error        { return errAway }
func (awayStore) Children(context.Context, string) ([]string, error)   { return nil, errAway }

func TestAStepThatKeepsFailingAlertsOnceEvenIfTheStoreIsWhatFails(t *testing.T) {
	w := newWatched(t)
	watch, _ := w.process()
	working := watch.Engine.Store
	stalls := []Stall{{Document: "a-1", Flow: "f", Reason: "Send fails", Failing: time.Minute}}

	watch.Engine.Store = awayStore{working}
	require.ErrorIs(t, watch.Look(t.Context(), stalls), errAway)
	require.NoError(t, watch.Look(t.Context(), stalls))
	require.Len(t, w.told(), 1)
	require.Contains(t, w.told()[0], "a-1: Send fails")

	watch.Engine.Store = working
	require.NoError(t, watch.Look(t.Context(), nil))
	require.Len(t, w.told(), 1)
	require.NoError(t, watch.Look(t.Context(), stalls))
	require.Len(t, w.told(), 2, "a new incident")
}

func TestAStopOfIntakeAlertsOnce(t *testing.T) {
	w := newWatched(t)
	watch, f := w.process()
	poll := &Poll{Options: Options{Engine: watch.Engine, Flow: f}, Incidents: &Incidents{engine: watch.Engine, flow: f}, backlog: &backlog{}}
	require.NoError(t, poll.Load(t.Context()))
	for number := range maxOpen {
		require.NoError(t, poll.AwaitRoom(t.Context()))
		w.submit(watch.Engine, f, number)
	}
	require.Empty(t, w.told())

	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- poll.AwaitRoom(ctx) }()
	require.Eventually(t, func() bool { return len(w.told()) > 0 }, time.Minute, time.Millisecond)
	time.Sleep(100 * time.Millisecond)
	cancel()
	require.ErrorIs(t, <-stopped, context.Canceled)
	require.Len(t, w.told(), 1)
	require.Contains(t, w.told()[0], "no more documents are taken")
}
