//go:build unix

package contract

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/servers"
)

// checkFolder is what a folder promises, here or on a server.
func checkFolder(t *testing.T, open func(*testing.T) receiver) {
	var r receiver
	var p connector.Locator
	var token string
	run := func(name string, check func(*testing.T, *connector.Message)) {
		t.Run(name, func(t *testing.T) {
			r = open(t)
			p = sinkOf(t, r.endpoint, generous).(connector.Locator)
			site, err := p.Locate(t.Context(), connector.Site{}, true)
			require.NoError(t, err)
			m := message("m", []byte("mine"))
			m.Names = []string{"sub/m.bin"}
			m.Site = &site
			token, err = p.Prepare(t.Context(), m, 1)
			require.NoError(t, err)
			m.Untried = ""
			check(t, m)
		})
	}
	run("a folder that is away is waited for, and not made anew", func(t *testing.T, m *connector.Message) {
		require.NoError(t, os.Rename(r.dir, r.dir+".away"))
		_, err := p.Commit(t.Context(), m, token)
		require.ErrorIs(t, err, connector.ErrAway)
		requireRetryable(t, err)
		_, err = p.Prepare(t.Context(), m, 2)
		require.ErrorIs(t, err, connector.ErrAway)
		require.NoDirExists(t, r.dir)
		require.NoError(t, os.Rename(r.dir+".away", r.dir))
		_, err = p.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	run("a hidden file that went with its subfolder is in doubt", func(t *testing.T, m *connector.Message) {
		require.NoError(t, os.RemoveAll(filepath.Join(r.dir, "sub")))
		_, err := p.Commit(t.Context(), m, token)
		requireInDoubt(t, err)
	})
	run("a hidden file that is gone after an absence and from a new folder is in doubt", func(t *testing.T, m *connector.Message) {
		require.NoError(t, os.Rename(r.dir, r.dir+".away"))
		require.NoError(t, os.MkdirAll(filepath.Join(r.dir, "sub"), 0o777))
		m.Site = &connector.Site{Absences: 1}
		_, err := p.Commit(t.Context(), m, token)
		requireInDoubt(t, err)
	})
	run("a hidden file that is gone after a day is in doubt", func(t *testing.T, m *connector.Message) {
		words := strings.Fields(token)
		words[1] = fmt.Sprintf("%x", time.Now().AddDate(0, 0, -2).Unix())
		r.tidy()
		_, err := p.Commit(t.Context(), m, strings.Join(words, " "))
		requireInDoubt(t, err)
	})
	run("a rename that ended between its link and its unlink doubles nothing", func(t *testing.T, m *connector.Message) {
		m.Names = append(m.Names, "sub/m-2.bin")
		m.SharedNames = 1
		require.NoError(t, os.Link(filepath.Join(r.dir, "sub", strings.Fields(token)[0]), filepath.Join(r.dir, m.Names[0])))
		_, err := p.Commit(t.Context(), m, token)
		requireInDoubt(t, err)
		require.Equal(t, []arrival{r.expect(m)}, r.take())
	})
	run("a token that is only a name", func(t *testing.T, m *connector.Message) {
		for _, want := range [][]arrival{{r.expect(m)}, nil} {
			_, err := p.Commit(t.Context(), m, strings.Fields(token)[0])
			require.NoError(t, err)
			require.Equal(t, want, r.take())
		}
	})
	t.Run("an archive on another file system", func(t *testing.T) {
		elsewhere, err := os.MkdirTemp("/dev/shm", "tranche")
		if err != nil {
			testkit.Unavailable(t, "there is no second file system: %v", err)
		}
		defer func() { _ = os.RemoveAll(elsewhere) }()
		r := open(t)
		r.put("a.xml", []byte("a"))
		source, err := connector.NewSource(r.source(flow.Source{Archive: elsewhere, Timeout: generous}))
		require.NoError(t, err)
		defer func() { _ = source.Close() }()
		var files []connector.File
		require.Eventually(t, func() bool {
			files, _ = source.(connector.Inbox).List(t.Context())
			return len(files) == 1
		}, generous, 10*time.Millisecond)
		require.NoError(t, source.(connector.Inbox).Archive(t.Context(), files[0]))
		require.Empty(t, r.take())
		moved, err := filepath.Glob(filepath.Join(elsewhere, "*"))
		require.NoError(t, err)
		require.Equal(t, []string{filepath.Join(elsewhere, "a.xml")}, moved)
	})
	t.Run("a file system that is no longer mounted", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("the test needs /dev/shm")
		}
		r := open(t)
		mounted, err := os.MkdirTemp("/dev/shm", "tranche")
		require.NoError(t, err)
		defer func() { _ = os.RemoveAll(mounted) }()
		require.NoError(t, os.Symlink(mounted, filepath.Dir(r.dir)))
		p := sinkOf(t, r.endpoint, generous).(connector.Locator)
		site, err := p.Locate(t.Context(), connector.Site{}, true)
		require.NoError(t, err)
		require.NotEmpty(t, site.Mount)
		_, err = p.Locate(t.Context(), site, false)
		require.NoError(t, err)
		_, err = p.Locate(t.Context(), connector.Site{Mount: mounted}, true)
		require.ErrorContains(t, err, "nothing is mounted at "+mounted)
	})
}

// checkDirect is what the setting direct promises.
func checkDirect(t *testing.T, open func(*testing.T) receiver) {
	t.Run("direct", func(t *testing.T) {
		r := open(t)
		if r.S3 != nil {
			r.S3.Direct = true
		} else {
			r.SFTP.Direct = true
		}
		p := sinkOf(t, r.endpoint, generous).(connector.Publisher)
		large := streamed("large", nil)
		mustDeliver(t, p, large)
		require.Equal(t, []arrival{r.expect(large)}, r.take())

		m := message("m", []byte("mine"))
		r.put(m.Names[0], []byte("theirs"))
		token, err := p.Prepare(t.Context(), m, 1)
		require.NoError(t, err)
		require.Empty(t, r.litter())
		for range 2 {
			name, err := p.Commit(t.Context(), m, token)
			require.NoError(t, err)
			require.Equal(t, m.Names[1], name)
		}
		require.ElementsMatch(t, []arrival{arrived(m.Names[0], []byte("theirs")), arrived(m.Names[1], m.Body.Bytes)}, r.take())
		_, err = p.Commit(t.Context(), m, token)
		requireInDoubt(t, err)
		require.Empty(t, r.take())

		// Another document's file with the same content is no evidence, neither after a crash nor on a first try.
		m.SharedNames = 1
		r.put(m.Names[0], m.Body.Bytes)
		_, err = p.Commit(t.Context(), m, token)
		requireInDoubt(t, err)
		require.Equal(t, m.Names[1], mustDeliver(t, p, m))
		require.Len(t, r.take(), 2)
	})
}

// checkBucketRules puts what Amazon's buckets may demand in front of the server.
func checkBucketRules(t *testing.T, server *servers.SeaweedFS) {
	behind := func(t *testing.T, answer func(*http.Request) (status int, code string)) receiver {
		target, err := url.Parse(server.Endpoint)
		require.NoError(t, err)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status, code := answer(r)
			if status == 0 {
				httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
				return
			}
			http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
		}))
		t.Cleanup(proxy.Close)
		r := bucketReceiver(t, server)
		r.S3.Endpoint = proxy.URL
		return r
	}
	t.Run("a missing bucket", func(t *testing.T) {
		r := behind(t, func(*http.Request) (int, string) { return http.StatusNotFound, "NoSuchBucket" })
		requireDenied(t, r.endpoint, message("m", nil), "NoSuchBucket")
	})
	t.Run("a completion that is denied leaves no token", func(t *testing.T) {
		r := behind(t, func(r *http.Request) (int, string) {
			if r.Header.Get("If-None-Match") != "" {
				return http.StatusForbidden, "AccessDenied"
			}
			return 0, ""
		})
		_, err := deliver(t.Context(), sinkOf(t, r.endpoint, generous), message("m", nil), 1)
		require.ErrorIs(t, err, connector.ErrUnpublished)
		require.True(t, connector.IsRefused(err), err)
	})
	t.Run("the first write names the KMS key, and a direct one is a PutObject", func(t *testing.T) {
		for direct, want := range map[bool]string{false: "POST aws:kms alias/orders", true: "PUT aws:kms alias/orders"} {
			var mutex sync.Mutex
			var writes []string
			r := behind(t, func(r *http.Request) (int, string) {
				if r.Method == http.MethodHead {
					return 0, ""
				}
				mutex.Lock()
				defer mutex.Unlock()
				const header = "X-Amz-Server-Side-Encryption"
				writes = append(writes, r.Method+" "+r.Header.Get(header)+" "+r.Header.Get(header+"-Aws-Kms-Key-Id"))
				return http.StatusBadRequest, "KMS.DisabledException"
			})
			r.S3.KMSKeyID = "alias/orders"
			r.S3.Direct = direct
			requireDenied(t, r.endpoint, message("m", nil), "KMS.DisabledException")
			mutex.Lock()
			require.Equal(t, []string{want}, writes)
			mutex.Unlock()
		}
	})
}
