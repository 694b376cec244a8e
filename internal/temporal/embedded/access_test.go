package embedded

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// visit asks the web UI for one address.
func visit(t *testing.T, server *Server, method, path, token string) (*http.Response, string) {
	request, err := http.NewRequest(method, "http://"+server.Address.UI+path, nil)
	require.NoError(t, err)
	request.Header.Set(tokenHeader, token)
	return ask(t, request)
}

func TestOnlyTheOwnerGetsIn(t *testing.T) {
	server := start(t, t.TempDir(), Address{})
	otherKey, err := ensureKey(t.TempDir())
	require.NoError(t, err)

	t.Run("at each gRPC port", func(t *testing.T) {
		answers := func(address string, transport credentials.TransportCredentials) bool {
			conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport))
			require.NoError(t, err)
			defer func() { _ = conn.Close() }()
			_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
			return status.Code(err) != codes.Unavailable
		}
		trusted := server.Key.TLS.RootCAs
		require.Len(t, server.services, 4)
		for _, address := range append(server.services, server.Address.GRPC) {
			require.True(t, answers(address, credentials.NewTLS(server.Key.TLS)), address)
			require.False(t, answers(address, insecure.NewCredentials()), address)
			require.False(t, answers(address, credentials.NewTLS(&tls.Config{RootCAs: trusted})), address)
			require.False(t, answers(address, credentials.NewTLS(&tls.Config{RootCAs: trusted, Certificates: otherKey.TLS.Certificates})), address)
		}
	})
	t.Run("at the web UI", func(t *testing.T) {
		for _, path := range []string{"/api/v1/settings", "/api/v1/namespaces"} {
			response, _ := visit(t, server, http.MethodGet, path, server.Key.Token)
			require.Equal(t, http.StatusOK, response.StatusCode, path)
		}
		history := "/api/v1/namespaces/default/workflows/w/run/r/history.json"
		for _, path := range []string{"/api/v1/settings", "/api/v1/namespaces", history} {
			for _, token := range []string{"", otherKey.Token} {
				response, _ := visit(t, server, http.MethodGet, path, token)
				require.Equal(t, http.StatusUnauthorized, response.StatusCode, path)
			}
		}
	})
	t.Run("and neither the page nor a cookie has the token", func(t *testing.T) {
		response, page := visit(t, server, http.MethodGet, "/workflows?token="+server.Key.Token, "")
		require.Equal(t, http.StatusOK, response.StatusCode)
		require.NotContains(t, fmt.Sprint(response.Header, page), server.Key.Token)
	})
}

func TestTheKeyStaysUnlessItIsDamaged(t *testing.T) {
	dataDir := t.TempDir()
	require.NoError(t, os.Mkdir(folder(dataDir), 0o700))
	token := func() string {
		key, err := ensureKey(folder(dataDir))
		require.NoError(t, err)
		return key.Token
	}
	first := token()
	require.Equal(t, first, token())
	require.NoError(t, os.Truncate(KeyPath(dataDir), 100))
	require.NotEqual(t, first, token())
}
