package flows

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

func newCache(s store.Store) *Cache {
	return NewCache(Options{Store: s, Environment: func(string) (string, bool) { return "", false }})
}

func newStore(t *testing.T) store.Store {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

func open(t *testing.T, c *Cache, path, name, target string) *Flow {
	text := "name: " + name + "\nread: {transaction: /a/t}\ntargets:\n  out:\n    format: json\n    " + target
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := c.Open(path, ToRun)
	require.NoError(t, err)
	return f
}

func TestAWorkerForgetsFlowsThatHaveLongBeenIdle(t *testing.T) {
	s := newStore(t)
	worker := newCache(s)
	use := func(d *document.Document) *document.Document {
		_, err := worker.First(t.Context(), d)
		require.NoError(t, err)
		return d
	}
	handOver := func(name string) *document.Document {
		starter := newCache(s)
		f := open(t, starter, filepath.Join(t.TempDir(), "flow.yaml"), name, "dir: out")
		require.NoError(t, starter.Save(t.Context(), f))
		return use(&document.Document{Manifest: document.Manifest{Revision: f.Revision}})
	}
	old := handOver("old")
	inUse := handOver("in-use")
	for _, f := range worker.flows {
		f.used = f.used.Add(-2 * idleFlow)
	}
	use(inUse)

	handOver("new")
	require.Len(t, worker.flows, 2)
	require.NotContains(t, worker.flows, old.Revision.Hash)
	use(old)
}

func TestAFlowWhoseFileHasChangedIsForgotten(t *testing.T) {
	c := newCache(newStore(t))
	path := filepath.Join(t.TempDir(), "flow.yaml")
	old := open(t, c, path, "feed", "dir: here")
	c.Retire(old)
	require.False(t, old.used.IsZero())
	old.used = old.used.Add(-2 * idleFlow)
	open(t, c, path, "feed", "dir: there")
	require.Len(t, c.flows, 1)
}

func TestAFlowWithAnOldPasswordIsForgottenOnceItIsIdle(t *testing.T) {
	c := newCache(newStore(t))
	path := filepath.Join(t.TempDir(), "flow.yaml")
	old := open(t, c, path, "feed", "http: {url: 'http://127.0.0.1/', basic: {username: me, password: old-secret}}")
	current := open(t, c, path, "feed", "http: {url: 'http://127.0.0.1/', basic: {username: me, password: new-secret}}")
	require.Equal(t, old.Revision, current.Revision)
	require.Len(t, c.flows, 2)
	old.used = old.used.Add(-2 * idleFlow)
	c.forgetIdle()
	require.Equal(t, map[string]*Flow{current.Revision.Hash: current}, c.flows)
}
