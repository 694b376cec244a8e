package embedded

import (
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/worker"

	"example.com/tranche/internal/testkit"
)

func TestMain(m *testing.M) {
	worker.SetBinaryChecksum("test")
	os.Exit(m.Run())
}

func start(t *testing.T, dataDir string, last Address) *Server {
	testkit.Slow(t)
	server, err := Start(dataDir, last)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

func get(t *testing.T, server *Server, host, path string) (*http.Response, string) {
	request, err := http.NewRequest(http.MethodGet, "http://"+server.Address.UI+path, nil)
	require.NoError(t, err)
	request.Host = host
	request.Header.Set(tokenHeader, server.Key.Token)
	return ask(t, request)
}

func ask(t *testing.T, request *http.Request) (*http.Response, string) {
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response, string(body)
}

// contents maps every file and folder under dir to what it holds.
func contents(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		found[path] = string(text)
		return err
	}))
	return found
}

func TestServer(t *testing.T) {
	dataDir := filepath.Join(t.TempDir(), "my data? 100%")
	server := start(t, dataDir, Address{})

	t.Run("is found", func(t *testing.T) {
		address, running := Find(dataDir)
		require.True(t, running)
		require.Equal(t, server.Address, address)
	})
	t.Run("is the only one", func(t *testing.T) {
		_, err := Start(dataDir, Address{})
		require.ErrorIs(t, err, ErrHosted)
	})
	t.Run("keeps its files private", func(t *testing.T) {
		require.NoError(t, filepath.Walk(dataDir, func(path string, info fs.FileInfo, err error) error {
			require.NoError(t, err)
			assert.Zero(t, info.Mode().Perm()&0o077, path)
			return nil
		}))
	})
	t.Run("answers only to loopback names", func(t *testing.T) {
		for host, status := range map[string]int{
			server.Address.UI: 200, "localhost:9000": 200, "LOCALHOST": 200, "[::1]:8233": 200,
			"example.com": 403, "localhost.example.com:8233": 403, "127.0.0.1.example.com": 403, "0.0.0.0:8233": 403,
		} {
			for _, path := range []string{"/", "/api/v1/namespaces"} {
				response, _ := get(t, server, host, path)
				assert.Equal(t, status, response.StatusCode, host+path)
			}
		}
	})
	t.Run("keeps its pages from calling out", func(t *testing.T) {
		response, _ := get(t, server, "localhost", "/")
		require.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'self'")
		_, settings := get(t, server, "localhost", "/api/v1/settings")
		require.Contains(t, settings, `"DisableNewsFetch":true`)
	})
	t.Run("keeps histories for 30 days", func(t *testing.T) {
		_, namespace := get(t, server, "localhost", "/api/v1/namespaces/default")
		require.Contains(t, namespace, `"2592000s"`)
	})
	t.Run("takes changes only from its own pages", func(t *testing.T) {
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		browser := &http.Client{Jar: jar}
		post := func(csrf, token string) *http.Response {
			request, err := http.NewRequest(http.MethodPost, "http://"+server.Address.UI+"/api/v1/namespaces/default/workflows/w",
				strings.NewReader(`{"workflowType": {"name": "W"}, "taskQueue": {"name": "q"}}`))
			require.NoError(t, err)
			request.Header.Set("X-CSRF-Token", csrf)
			request.Header.Set(tokenHeader, token)
			response, err := browser.Do(request)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			return response
		}
		page, err := browser.Get("http://" + server.Address.UI + "/")
		require.NoError(t, err)
		require.NoError(t, page.Body.Close())
		require.Equal(t, http.StatusForbidden, post("guessed", server.Key.Token).StatusCode)
		require.Equal(t, http.StatusUnauthorized, post(page.Cookies()[0].Value, "").StatusCode)
		require.Equal(t, http.StatusOK, post(page.Cookies()[0].Value, server.Key.Token).StatusCode)
	})
	t.Run("starts again elsewhere when its folder has moved and its ports are taken", func(t *testing.T) {
		server.Close()
		_, running := Find(dataDir)
		require.False(t, running)

		taken, err := net.Listen("tcp", loopback+":0")
		require.NoError(t, err)
		defer func() { _ = taken.Close() }()
		require.Eventually(t, func() bool { // the old server folds its logs into the files in the background
			logs, _ := fs.Glob(os.DirFS(folder(dataDir)), "db/*-wal")
			return len(logs) == 0
		}, time.Minute, 10*time.Millisecond)
		moved := filepath.Join(t.TempDir(), "moved")
		require.NoError(t, os.Rename(dataDir, moved))

		again := start(t, moved, Address{GRPC: taken.Addr().String(), UI: taken.Addr().String()})
		require.Empty(t, again.Rebuilt)
		require.Equal(t, server.Address.Database, again.Address.Database)
		response, body := get(t, again, "localhost", "/api/v1/namespaces/default/workflows/w")
		require.Equal(t, http.StatusOK, response.StatusCode, body)
	})
}

func TestAHalfMadeDatabaseIsMadeAgain(t *testing.T) {
	testkit.Slow(t)
	dataDir := t.TempDir()
	draft := filepath.Join(folder(dataDir), databaseFolder+".new")
	require.NoError(t, os.MkdirAll(draft, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(draft, historyFile), []byte("cut off"), 0o600))
	start(t, dataDir, Address{})
	require.NoDirExists(t, draft)
}

func TestServersStartTogetherOnPortsOfTheirOwn(t *testing.T) {
	testkit.Slow(t)
	var addresses sync.Map
	var starts sync.WaitGroup
	for range 6 {
		dataDir := t.TempDir()
		starts.Go(func() {
			server, err := Start(dataDir, Address{})
			if !assert.NoError(t, err) {
				return
			}
			t.Cleanup(server.Close)
			for _, address := range []string{server.Address.GRPC, server.Address.UI, server.Direct} {
				_, shared := addresses.LoadOrStore(address, true)
				assert.False(t, shared, address)
				assert.True(t, isLoopback(address), address)
			}
		})
	}
	starts.Wait()
}

func TestTheLogIsCapped(t *testing.T) {
	const maxBytes = maxLogMegabytes << 20
	dir := t.TempDir()
	path := filepath.Join(dir, "server.log")
	log := newServerLog(path, newDamageReport(dir))
	for range 40 {
		log.Warn(strings.Repeat("x", maxBytes/10))
	}
	log.Error("the last word")
	log.close()
	log.Error("too late")

	// Older logs are removed in the background.
	require.Eventually(t, func() bool {
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) == 2
	}, time.Minute, 10*time.Millisecond)
	files := contents(t, dir)
	require.Contains(t, files[path], "the last word")
	require.NotContains(t, files[path], "too late")
	for _, text := range files {
		require.LessOrEqual(t, len(text), maxBytes)
	}
}
