package world

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// Address is where the embedded server was last announced to listen.
type Address struct{ GRPC, UI string }

// Address reads it from the data folder.
func (w *World) Address() (address Address) {
	data, _ := os.ReadFile(w.Path("data/temporal/address.json"))
	_ = json.Unmarshal(data, &address) // it is empty between hosts
	return address
}

const keyFile = "data/temporal/key.pem"

// TemporalEnv returns the variables that starter env exports.
func (w *World) TemporalEnv() map[string]string {
	w.T.Helper()
	variables := map[string]string{}
	for line := range strings.Lines(w.Starter(0, "env").Stdout()) {
		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "export ")), "=")
		variables[name] = strings.Trim(value, "'")
	}
	return variables
}

// LoggedIn returns an HTTP client that the web UI lets in.
func (w *World) LoggedIn() *http.Client {
	w.T.Helper()
	link, err := url.Parse(strings.TrimSpace(w.Starter(0, "ui").Stdout()))
	require.NoError(w.T, err)
	return &http.Client{Transport: withToken(link.Query().Get("token"))}
}

// withToken calls as the web UI's own pages do.
type withToken string

func (token withToken) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Tranche-Token", string(token))
	return http.DefaultTransport.RoundTrip(request)
}

// Temporal is a client of the embedded server that one of the world's commands hosts.
type Temporal struct {
	client.Client
	w *World
}

// Temporal returns a client for the present host.
func (w *World) Temporal() Temporal {
	w.T.Helper()
	w.Await("a server is announced", func() bool { return w.Address().GRPC != "" })
	pair, err := tls.LoadX509KeyPair(w.Path(keyFile), w.Path(keyFile))
	require.NoError(w.T, err)
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	c, err := client.NewLazyClient(client.Options{
		HostPort: w.Address().GRPC,
		Logger:   log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{
			TLS:         &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: trusted},
			DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(withoutResourceID)},
		},
	})
	require.NoError(w.T, err)
	w.T.Cleanup(c.Close)
	return Temporal{c, w}
}

// withoutResourceID drops the header in which the SDK repeats a workflow's id, since gRPC allows only ASCII there.
func withoutResourceID(ctx context.Context, method string, request, reply any, c *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	headers, _ := metadata.FromOutgoingContext(ctx)
	headers.Delete("temporal-resource-id")
	return invoke(metadata.NewOutgoingContext(ctx, headers), method, request, reply, c, options...)
}

// Find returns what a visibility query finds.
func (t Temporal) Find(query string) (found []*workflow.WorkflowExecutionInfo, err error) {
	// The address may be that of a host that has just gone.
	ctx, cancel := context.WithTimeout(t.w.T.Context(), 20*time.Second)
	defer cancel()
	for request := (&workflowservice.ListWorkflowExecutionsRequest{Query: query}); ; {
		page, err := t.ListWorkflow(ctx, request)
		found = append(found, page.GetExecutions()...)
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return found, err
		}
	}
}

// Workflows is Find where the server must answer.
func (t Temporal) Workflows(query string) []*workflow.WorkflowExecutionInfo {
	t.w.T.Helper()
	found, err := t.Find(query)
	require.NoError(t.w.T, err)
	return found
}

// AwaitWorkflows waits until a query finds a number of workflows.
func (t Temporal) AwaitWorkflows(query string, count int) (found []*workflow.WorkflowExecutionInfo) {
	t.w.T.Helper()
	t.w.Await(query, func() bool { found = t.Workflows(query); return len(found) == count })
	return found
}

// History returns a run's events.
func (t Temporal) History(execution *common.WorkflowExecution) *history.History {
	t.w.T.Helper()
	var all history.History
	for events := t.GetWorkflowHistory(t.w.T.Context(), execution.WorkflowId, execution.RunId, false, 0); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t.w.T, err)
		all.Events = append(all.Events, event)
	}
	return &all
}

// Reset resets a workflow to its first task, as an operator would.
func (t Temporal) Reset(workflowID string) error {
	return t.ResetTo(workflowID, func(int) int { return 0 })
}

// ResetTo resets a workflow to one of its finished tasks, which pick chooses given their number.
func (t Temporal) ResetTo(workflowID string, pick func(tasks int) int) error {
	ctx, cancel := context.WithTimeout(t.w.T.Context(), 20*time.Second)
	defer cancel()
	var tasks []int64
	for events := t.GetWorkflowHistory(ctx, workflowID, "", false, 0); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return err
		}
		if event.EventType == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			tasks = append(tasks, event.EventId)
		}
	}
	if len(tasks) == 0 {
		return os.ErrNotExist
	}
	_, err := t.ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &common.WorkflowExecution{WorkflowId: workflowID},
		WorkflowTaskFinishEventId: tasks[pick(len(tasks))], RequestId: rand.Text(), Reason: "test",
	})
	return err
}
