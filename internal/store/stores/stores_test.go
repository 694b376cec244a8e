//go:build unix

package stores_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
	_ "example.com/tranche/internal/store/s3" // for the locations that begin with s3://
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/testkit/servers"
)

func TestFolder(t *testing.T) {
	contract(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "new", "store") })
}

func TestFolderIsPrivate(t *testing.T) {
	dir := t.TempDir()
	s, err := stores.Open(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, store.Put(t.Context(), s, "a/b/c", nil))
	require.NoError(t, s.Replace(t.Context(), "a/d", nil))
	log, err := s.CreateLog(t.Context(), "e/f")
	require.NoError(t, err)
	require.NoError(t, log.Close())
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))
}

func TestOtherSchemesAreRefused(t *testing.T) {
	_, err := stores.Open(t.Context(), "gs://bucket/prefix")
	require.ErrorContains(t, err, "a folder or s3://bucket/prefix")
}

func TestS3(t *testing.T) {
	server := servers.StartSeaweedFS(t)
	servers.Setenv(t, server.Environment())
	location := func(t *testing.T) string { return "s3://" + servers.Bucket + "/" + t.Name() }
	contract(t, location)

	// through puts a handler between the store and the server.
	through := func(t *testing.T, handle func(http.ResponseWriter, *http.Request, http.Handler)) {
		target, err := url.Parse(server.Endpoint)
		require.NoError(t, err)
		next := httputil.NewSingleHostReverseProxy(target)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
		t.Cleanup(proxy.Close)
		servers.Setenv(t, servers.AWSEnvironment(proxy.URL))
	}
	t.Run("a writer whose reply is lost knows its own object", func(t *testing.T) {
		var lose atomic.Bool
		through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("If-None-Match") != "" && lose.Swap(false) {
				next.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
		s, err := stores.Open(t.Context(), location(t))
		require.NoError(t, err)
		for name, data := range map[string][]byte{"small": noise(10), "large": noise(5 << 20)} {
			lose.Store(true)
			require.NoError(t, store.Put(t.Context(), s, name, data))
			require.False(t, lose.Load())
			requireObject(t, s, name, data)
		}
	})
	t.Run("a server that ignores conditions is refused", func(t *testing.T) {
		through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodPut {
				next.ServeHTTP(w, r)
			}
		})
		_, err := stores.Open(t.Context(), location(t))
		require.ErrorContains(t, err, "ignores If-None-Match")
	})
	t.Run("a missing bucket is not an empty store", func(t *testing.T) {
		_, err := stores.Open(t.Context(), "s3://absent/x")
		require.ErrorContains(t, err, "NoSuchBucket")
	})
	t.Run("restart", func(t *testing.T) {
		s, err := stores.Open(t.Context(), location(t))
		require.NoError(t, err)
		log, err := s.CreateLog(t.Context(), "log")
		require.NoError(t, err)
		require.NoError(t, log.Append(t.Context(), []byte("a")))
		server.Stop()
		require.Error(t, log.Append(t.Context(), []byte("b")))
		_, err = s.Exists(t.Context(), "log")
		require.Error(t, err)
		require.NotContains(t, err.Error(), servers.SecretAccessKey)
		server.Start()
		require.NoError(t, log.Append(t.Context(), []byte("c")))
		data, err := s.ReadLog(t.Context(), "log")
		require.NoError(t, err)
		require.Equal(t, "ac", string(data))
	})
}
