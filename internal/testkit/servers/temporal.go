//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/types/known/durationpb"

	"example.com/tranche/internal/testkit"
)

// TemporalNamespace is the namespace of a Temporal server, which has no search attributes yet.
const TemporalNamespace = "tranche"

// Temporal is a Temporal server on PostgreSQL. It cannot be started again.
type Temporal struct{ Address string }

// StartTemporal builds the server from its module, and gives it the settings of docker-compose.yml.
func StartTemporal(t testing.TB, postgres *SQL) *Temporal {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	program := filepath.Join(cache, "tranche-test", "temporalserver")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", program, "./internal/testkit/temporalserver")
	build.Dir = testkit.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))

	d := newDaemon(t)
	port := FreePort(t)
	host, databasePort, _ := strings.Cut(postgres.Address, ":")
	environment := []string{
		"DB=postgres12", "POSTGRES_SEEDS=" + host, "DB_PORT=" + databasePort, "POSTGRES_USER=tranche", "POSTGRES_PWD=" + DatabasePassword,
		"NUM_HISTORY_SHARDS=16", "SQL_MAX_CONNS=10", "SQL_MAX_IDLE_CONNS=10", "LOG_LEVEL=warn", "BIND_ON_IP=127.0.0.1",
		"DYNAMIC_CONFIG_FILE_PATH=" + filepath.Join(testkit.Root(), "deploy", "temporal.yaml"), fmt.Sprint("FRONTEND_GRPC_PORT=", port),
	}
	for _, name := range []string{"FRONTEND_HTTP", "FRONTEND_MEMBERSHIP", "MATCHING_GRPC", "MATCHING_MEMBERSHIP", "HISTORY_GRPC", "HISTORY_MEMBERSHIP", "WORKER_GRPC", "WORKER_MEMBERSHIP"} {
		environment = append(environment, fmt.Sprintf("%s_PORT=%d", name, FreePort(t)))
	}
	d.command = func() *exec.Cmd {
		command := exec.Command(program)
		command.Env = environment
		return command
	}
	server := &Temporal{Address: loopback(port)}
	d.ready = server.register
	d.Start()
	return server
}

// register succeeds once the namespace exists and can be used.
func (s *Temporal) register() error {
	if err := listening(s.Address); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, client.Options{HostPort: s.Address, Namespace: TemporalNamespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: TemporalNamespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	_, there := errors.AsType[*serviceerror.NamespaceAlreadyExists](err)
	if err != nil && !there {
		return err
	}
	_, err = c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{})
	return err
}

// Environment points Tranche at this server, as NAME=value.
func (s *Temporal) Environment() []string {
	return []string{"TEMPORAL_ADDRESS=" + s.Address, "TEMPORAL_NAMESPACE=" + TemporalNamespace}
}
