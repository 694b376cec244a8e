package cluster_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"example.com/tranche/internal/temporal/cluster"
	"example.com/tranche/internal/temporal/embedded"
	"example.com/tranche/internal/testkit"
)

const hostVariable = "CLUSTER_TEST_HOST"

// TestMain doubles as another command on the same data folder, which runs until its input ends.
func TestMain(m *testing.M) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TEMPORAL_") || name == "TRANCHE_UI_URL" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull)
	dataDir := os.Getenv(hostVariable)
	if dataDir == "" {
		os.Exit(m.Run())
	}
	c, err := cluster.Connect(context.Background(), cluster.Options{DataDir: dataDir})
	if err != nil {
		panic(err)
	}
	fmt.Println(c.Hosting())
	_, _ = io.Copy(io.Discard, os.Stdin)
	c.Close()
}

type process struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
	errors bytes.Buffer
}

func spawn(t *testing.T, dataDir string) *process {
	testkit.Slow(t)
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0])}
	p.Env = append(os.Environ(), hostVariable+"="+dataDir)
	p.Stderr = &p.errors
	var err error
	p.input, err = p.StdinPipe()
	require.NoError(t, err)
	output, err := p.StdoutPipe()
	require.NoError(t, err)
	p.output = bufio.NewReader(output)
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

// hosts waits until the process is connected.
func (p *process) hosts(t *testing.T) bool {
	line, err := p.output.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, []string{"true\n", "false\n"}, line)
	return line == "true\n"
}

func (p *process) kill(t *testing.T) {
	require.NoError(t, p.Process.Kill())
	require.Error(t, p.Wait())
}

func (p *process) exit(t *testing.T) {
	require.NoError(t, p.input.Close())
	rest, _ := io.ReadAll(p.output)
	require.NoError(t, p.Wait())
	require.Empty(t, string(rest)+p.errors.String(), "the server prints nothing")
}

func connect(t *testing.T, dataDir string) *cluster.Cluster {
	testkit.Slow(t)
	c, err := cluster.Connect(t.Context(), cluster.Options{DataDir: dataDir})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func echo(ctx workflow.Context) (word string, err error) {
	workflow.GetSignalChannel(ctx, "word").Receive(ctx, &word)
	err = workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, 3*time.Second), upper, word).Get(ctx, &word)
	return word, err
}

func upper(_ context.Context, word string) (string, error) { return strings.ToUpper(word), nil }

func work(t *testing.T, c *cluster.Cluster) {
	w := worker.New(c.Client, "queue", worker.Options{})
	w.RegisterWorkflow(echo)
	w.RegisterActivity(upper)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
}

func begin(t *testing.T, c *cluster.Cluster) {
	var attributes []temporal.SearchAttributeUpdate
	for _, name := range embedded.SearchAttributes {
		attributes = append(attributes, temporal.NewSearchAttributeKeyKeyword(name).ValueSet("a "+name))
	}
	_, err := c.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
		ID: "echo", TaskQueue: "queue", WorkflowTaskTimeout: 2 * time.Second, TypedSearchAttributes: temporal.NewSearchAttributes(attributes...),
	}, echo)
	require.NoError(t, err)
}

func finish(t *testing.T, c *cluster.Cluster) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	require.NoError(t, c.Client.SignalWorkflow(ctx, "echo", "", "word", "hello"))
	var word string
	require.NoError(t, c.Client.GetWorkflow(ctx, "echo", "").Get(ctx, &word))
	require.Equal(t, "HELLO", word)
	require.Eventually(t, func() bool {
		found, err := c.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
			Query: "Flow = 'a Flow' AND Document = 'a Document' AND BusinessKey = 'a BusinessKey' AND Outcome = 'a Outcome' AND ExecutionStatus = 'Completed'",
		})
		return err == nil && found.Count == 1
	}, time.Minute, 20*time.Millisecond)
}

func TestAClientAndItsWorkerOutliveTheHost(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for name, end := range map[string]func(*process, *testing.T){"killed": (*process).kill, "exits": (*process).exit} {
		t.Run(name, func(t *testing.T) {
			dataDir := t.TempDir()
			host := spawn(t, dataDir)
			require.True(t, host.hosts(t))
			c := connect(t, dataDir)
			require.True(t, c.Embedded)
			require.False(t, c.Hosting())
			work(t, c)
			begin(t, c)

			end(host, t)
			finish(t, c)
			require.Eventually(t, c.Hosting, time.Minute, time.Millisecond)
		})
	}
}

func TestOfCommandsThatStartTogetherOneHosts(t *testing.T) {
	dataDir := t.TempDir()
	var hosts []*process
	for _, p := range []*process{spawn(t, dataDir), spawn(t, dataDir), spawn(t, dataDir)} {
		if p.hosts(t) {
			hosts = append(hosts, p)
		}
	}
	require.Len(t, hosts, 1)

	c := connect(t, dataDir)
	work(t, c)
	begin(t, c)
	hosts[0].kill(t)
	finish(t, c)
}

func TestClosingHandsOverWithinOneProcess(t *testing.T) {
	dataDir := t.TempDir()
	first := connect(t, dataDir)
	second := connect(t, dataDir)
	work(t, second)
	begin(t, first)
	first.Close()
	finish(t, second)
}

func TestADeadHostsAddressIsNotTrusted(t *testing.T) {
	dataDir := t.TempDir()
	host := spawn(t, dataDir)
	require.True(t, host.hosts(t))
	host.kill(t)

	strangerDir := t.TempDir()
	begin(t, connect(t, strangerDir))
	// As if the other folder's server had been given the dead one's ports.
	stale, err := os.ReadFile(filepath.Join(strangerDir, "temporal", "address.json"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dataDir, "temporal", "address.json"), stale, 0o600))
	require.True(t, cluster.FindUI(dataDir).Down)

	c := connect(t, dataDir)
	require.True(t, c.Hosting())
	_, err = c.Client.DescribeWorkflowExecution(t.Context(), "echo", "")
	require.ErrorContains(t, err, "not found")
}

func TestAServerThatMeetsDamageIsReplaced(t *testing.T) {
	dataDir := t.TempDir()
	first := connect(t, dataDir)
	_, err := first.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "spoilt", TaskQueue: "nobody"}, "Readable")
	require.NoError(t, err)
	first.Close()
	path := filepath.Join(dataDir, "temporal", "db", "history.db")
	require.Eventually(t, func() bool {
		_, err := os.Stat(path + "-wal")
		return err != nil
	}, time.Minute, 10*time.Millisecond)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte("Readable"), []byte("\xffeadable")), 0o600))

	c := connect(t, dataDir)
	require.Eventually(t, func() bool {
		_, err := c.Client.DescribeWorkflowExecution(t.Context(), "spoilt", "")
		return err != nil && strings.Contains(err.Error(), "not found")
	}, time.Minute, 10*time.Millisecond)
	require.DirExists(t, filepath.Join(dataDir, "temporal", "db.set-aside"))
	work(t, c)
	begin(t, c)
	finish(t, c)
}

func TestLinks(t *testing.T) {
	dataDir := filepath.Join(t.TempDir(), "data")
	require.True(t, cluster.FindUI(dataDir).Down)
	require.Equal(t, "http://127.0.0.1:8233/namespaces/default/workflows/w", cluster.FindUI(dataDir).Link("w"))
	require.NoDirExists(t, dataDir)

	c := connect(t, dataDir)
	require.Equal(t, c.UI().URL+"/namespaces/default/workflows/a%2Fb%20%3F%23", c.UI().SharedLink("a/b ?#"))
	key, err := embedded.ReadKey(dataDir)
	require.NoError(t, err)
	require.Equal(t, c.UI().SharedLink("w")+"?token="+key.Token, c.UI().Link("w"))
	require.Equal(t, c.UI(), cluster.FindUI(dataDir))

	t.Setenv("TEMPORAL_ADDRESS", "temporal.invalid:7233")
	t.Setenv("TEMPORAL_NAMESPACE", "books")
	require.False(t, cluster.FindUI(dataDir).Down)
	require.Empty(t, cluster.FindUI(dataDir).Link("w"))
	t.Setenv("TRANCHE_UI_URL", "https://temporal.invalid/")
	require.Equal(t, "https://temporal.invalid/namespaces/books/workflows/w", cluster.FindUI(dataDir).Link("w"))
}

func export(t *testing.T, dataDir string) {
	variables, err := cluster.Environment(dataDir)
	require.NoError(t, err)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestTheExportedSettingsStillMeanTheEmbeddedServer(t *testing.T) {
	dataDir := t.TempDir()
	first := connect(t, dataDir)
	export(t, dataDir)
	first.Close()
	_, err := cluster.Environment(dataDir)
	require.ErrorIs(t, err, cluster.ErrDown)
	require.True(t, connect(t, dataDir).Hosting())

	t.Setenv("TEMPORAL_ADDRESS", "temporal.invalid:7233")
	variables, err := cluster.Environment(dataDir)
	require.NoError(t, err)
	require.Empty(t, variables, "a cluster that is named afterwards is not passed over")
}

func TestAnExternalClusterGetsTheSearchAttributes(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	serverDir := t.TempDir()
	dataDir := filepath.Join(t.TempDir(), "unused")
	_, err := connect(t, serverDir).Client.OperatorService().RemoveSearchAttributes(t.Context(),
		&operatorservice.RemoveSearchAttributesRequest{Namespace: embedded.Namespace, SearchAttributes: []string{"BusinessKey", "Outcome"}})
	require.NoError(t, err)
	export(t, serverDir)
	plain, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	require.NoError(t, err)
	defer plain.Close()
	require.Eventually(t, func() bool {
		_, err := plain.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "Outcome = 'x'"})
		return err != nil
	}, time.Minute, 50*time.Millisecond)

	c := connect(t, dataDir)
	require.False(t, c.Embedded)
	require.False(t, c.Hosting())
	require.Empty(t, c.UI().Link("echo"))
	require.NoDirExists(t, dataDir)
	work(t, c)
	begin(t, c)
	finish(t, c)
}

// lockedCluster lacks the attribute Outcome, and lets nobody add it.
type lockedCluster struct {
	workflowservice.UnimplementedWorkflowServiceServer
	operatorservice.UnimplementedOperatorServiceServer
}

func (*lockedCluster) GetSystemInfo(context.Context, *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func (*lockedCluster) ListWorkflowExecutions(_ context.Context, request *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	if strings.Contains(request.Query, "Outcome") {
		return nil, status.Error(codes.InvalidArgument, "invalid search attribute")
	}
	return &workflowservice.ListWorkflowExecutionsResponse{}, nil
}

func (*lockedCluster) AddSearchAttributes(context.Context, *operatorservice.AddSearchAttributesRequest) (*operatorservice.AddSearchAttributesResponse, error) {
	return nil, status.Error(codes.PermissionDenied, "Request unauthorized")
}

func TestAClusterThatRefusesTheSearchAttributesIsExplained(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, &lockedCluster{})
	operatorservice.RegisterOperatorServiceServer(server, &lockedCluster{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	t.Setenv("TEMPORAL_ADDRESS", listener.Addr().String())
	_, err = cluster.Connect(t.Context(), cluster.Options{})
	require.ErrorContains(t, err, "lacks the search attributes Outcome,")
	require.ErrorContains(t, err, "search-attribute create --namespace default --type Keyword --name Outcome")
}

func TestClusterSettingsWithoutAnAddressAreRefused(t *testing.T) {
	t.Setenv("TEMPORAL_API_KEY", "hunter2")
	_, err := cluster.Connect(t.Context(), cluster.Options{DataDir: t.TempDir()})
	require.ErrorContains(t, err, "set TEMPORAL_ADDRESS")
	require.NotContains(t, err.Error(), "hunter2")
}
