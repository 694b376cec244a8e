package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/recent"
)

// This file runs the real steps of one child in several workers and runs, with a stand-in for Temporal.

type receiverKind string

const (
	takesRequests receiverKind = "requests"
	refusesOnce   receiverKind = "a refusal"
	takesFiles    receiverKind = "files"
)

const firstRun = "run 0"

// scene is a document of one transaction, its receiver, and as much of Temporal as a child's steps ask.
type scene struct {
	*enginetest.Site
	client.Client
	document *document.Document
	in       UnitInput
	flow     string
	resets   atomic.Int32

	mutex    sync.Mutex
	refuses  bool
	received []string
}

func newScene(t *testing.T, kind receiverKind) *scene {
	s := &scene{Site: enginetest.New(t), refuses: kind == refusesOnce}
	target := "dir: '${OUT}'"
	if kind != takesFiles {
		receiver := httptest.NewServer(s)
		t.Cleanup(receiver.Close)
		target = fmt.Sprintf("http: {url: %q}", receiver.URL)
	}
	s.flow = "name: pay\nread: {transaction: /b/t}\ntargets: {out: {format: json, " + target + "}}\n"
	s.document = s.Submit(s.Flow(s.flow+"map: {amount: a}"), "<b><t><a>1</a></t></b>")
	s.Admit(s.document)
	s.in = UnitInput{Ref: Ref{Document: s.document.ID, Flow: s.document.Flow}, Unit: s.UnitsOf(s.document)[0]}
	return s
}

func (s *scene) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.refuses {
		s.refuses = false
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.received = append(s.received, r.Header.Get("Idempotency-Key")+" "+string(body))
}

func (s *scene) stopRefusing() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refuses = false
}

// taken returns all that the receiver has had. It takes files away as a consumer would, so that a second one shows.
func (s *scene) taken() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	files, _ := filepath.Glob(filepath.Join(s.Dir, "out", "*.json"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		assert.NoError(s.T, errors.Join(err, os.Remove(file)))
		s.received = append(s.received, string(content))
	}
	return slices.Clone(s.received)
}

// reset ends the present run, and returns the id of the next.
func (s *scene) reset() string { return fmt.Sprint("run ", s.resets.Add(1)) }

func (s *scene) DescribeWorkflowExecution(_ context.Context, _, run string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	info := &workflow.WorkflowExecutionInfo{Status: enums.WORKFLOW_EXECUTION_STATUS_TERMINATED}
	if run == fmt.Sprint("run ", s.resets.Load()) {
		info.Status = enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	}
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: info}, nil
}

func (*scene) SignalWithStartWorkflow(context.Context, string, string, any, client.StartWorkflowOptions, any, ...any) (client.WorkflowRun, error) {
	return nil, nil
}

// testWorker is one process, which takes the store for a remote one.
type testWorker struct {
	*Activities
	T         *testing.T
	scene     *scene
	in        UnitInput
	store     *freezingStore
	document  *document.Document
	corrected *flows.Flow
}

func (s *scene) newWorker() *testWorker {
	freezing := &freezingStore{Store: s.Store}
	site := s.RestartOn(recent.New(freezing))
	site.Remote = true
	return &testWorker{
		Activities: &Activities{Engine: site.Engine, Client: s},
		T:          s.T, scene: s, in: s.in, store: freezing,
		document:  site.Open(s.document),
		corrected: site.Flow(s.flow + "map: {sum: a}"),
	}
}

func (w *testWorker) reset() string { return w.scene.reset() }

// child takes the steps of the workflow Transaction.
func (w *testWorker) child(run string) error {
	mapStep := func(ctx context.Context, in MapInput) (struct{}, error) { return struct{}{}, w.Map(ctx, in) }
	if _, err := call(w, run, mapStep, MapInput{UnitInput: w.in, To: 1}); err != nil {
		return err
	}
	result, err := call(w, run, w.Publish, w.in)
	if err != nil {
		return err
	}
	return w.sendAll(run, result)
}

func (w *testWorker) send(ctx context.Context, in SendInput) (struct{}, error) {
	return struct{}{}, w.Send(ctx, in)
}

func (w *testWorker) sendAll(run string, result UnitResult) (err error) {
	for len(result.Routes) > 0 && err == nil {
		if _, err := call(w, run, w.send, SendInput{UnitInput: w.in, Route: result.Routes[0]}); err != nil {
			return err
		}
		result, err = call(w, run, w.Report, w.in)
	}
	return err
}

// errHalted ends a run that is over, or that Temporal would keep waiting.
var errHalted = errors.New("the run goes no further")

// call runs a step as an activity of a run, and tries it again as Temporal would.
func call[In, Out any](w *testWorker, run string, step func(context.Context, In) (Out, error), in In) (out Out, err error) {
	for {
		env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
		env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{&asRun{run: run}}})
		env.RegisterActivityWithOptions(func(ctx context.Context) error {
			out, err = step(ctx, in)
			return nil
		}, activity.RegisterOptions{Name: "Step"})
		if _, err := env.ExecuteActivity("Step"); err != nil {
			return out, err
		}
		later, waits := errors.AsType[*delivery.Later](err)
		switch {
		case errors.Is(err, errRunOver), waits && strings.HasSuffix(later.Reason, "paused"):
			return out, errHalted
		case !waits && !errors.Is(err, ledger.ErrOvertaken):
			return out, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// asRun gives an activity the id of a run.
type asRun struct {
	interceptor.WorkerInterceptorBase
	run string
}

func (r *asRun) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &asRunInbound{interceptor.ActivityInboundInterceptorBase{Next: next}, r.run}
}

type asRunInbound struct {
	interceptor.ActivityInboundInterceptorBase
	run string
}

func (r *asRunInbound) Init(next interceptor.ActivityOutboundInterceptor) error {
	return r.Next.Init(&asRunOutbound{interceptor.ActivityOutboundInterceptorBase{Next: next}, r.run})
}

type asRunOutbound struct {
	interceptor.ActivityOutboundInterceptorBase
	run string
}

func (r *asRunOutbound) GetInfo(ctx context.Context) activity.Info {
	info := r.Next.GetInfo(ctx)
	info.WorkflowExecution.RunID = r.run
	return info
}

// arrival says how a rival has met a frozen child.
type arrival struct {
	reached bool
	// whileFrozen says that the rival was done before the child went on. It is not if it had to wait for the child.
	whileFrozen bool
	// begun says that the child had begun its log, and inFlight that it had also listed the unit for the last time before
	// it would send, and had yet to record the result.
	begun, inFlight bool
	result          chan error
}

// longestFreeze is longer than a new attempt waits for an old one.
const longestFreeze = 1500 * time.Millisecond

// freezeAt has a rival run before one of the worker's calls to the store.
func (w *testWorker) freezeAt(point int, rival func() error) *arrival {
	came := &arrival{result: make(chan error, 1)}
	w.store.countdown.Store(int32(point) + 1)
	w.store.frozen = func() {
		came.reached = true
		came.begun = w.store.begun.Load()
		came.inFlight = w.store.inFlight.Load()
		w.scene.taken()
		done := make(chan struct{})
		go func() {
			came.result <- rival()
			close(done)
		}()
		select {
		case <-done:
			came.whileFrozen = true
			w.scene.taken()
		case <-time.After(longestFreeze):
		}
	}
	return came
}

// freezingStore counts down the calls that read or change a ledger or a state.
type freezingStore struct {
	store.Store
	countdown                 atomic.Int32
	frozen                    func()
	begun, inFlight, recorded atomic.Bool
}

func (s *freezingStore) thaw() { s.countdown.Store(0) }

func (s *freezingStore) count() {
	if s.countdown.Add(-1) == 0 {
		s.frozen()
	}
}

func (s *freezingStore) List(ctx context.Context, folder string) ([]store.Entry, error) {
	s.count()
	s.inFlight.Store(s.begun.Load() && !s.recorded.Load())
	return s.Store.List(ctx, folder)
}

func (s *freezingStore) Children(ctx context.Context, folder string) ([]string, error) {
	s.count()
	return s.Store.Children(ctx, folder)
}

func (s *freezingStore) Exists(ctx context.Context, name string) (bool, error) {
	s.count()
	return s.Store.Exists(ctx, name)
}

func (s *freezingStore) Create(ctx context.Context, name string) (store.Writer, error) {
	s.count()
	return s.Store.Create(ctx, name)
}

func (s *freezingStore) CreateLog(ctx context.Context, name string) (store.Log, error) {
	s.count()
	log, err := s.Store.CreateLog(ctx, name)
	s.begun.Store(true)
	return &freezingLog{log, s}, err
}

type freezingLog struct {
	store.Log
	store *freezingStore
}

func (l *freezingLog) Append(ctx context.Context, data []byte) error {
	l.store.count()
	l.store.recorded.Store(true)
	l.store.inFlight.Store(false)
	return l.Log.Append(ctx, data)
}
