//go:build unix

package source

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store/folder"
)

func TestWhatAPollPassesOverIsLoggedOnce(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	var log strings.Builder
	e := engine.New(engine.Options{Store: s, Environment: os.LookupEnv, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	dir := t.TempDir()
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf("name: feed\nsource: {dir: %q}\nread: {transaction: /a/t}\ntargets: {out: {dir: %q}}\n", dir, t.TempDir())
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToServe)
	require.NoError(t, err)
	poller, err := New(Options{Engine: e, Flow: f})
	require.NoError(t, err)
	defer func() { _ = poller.Close() }()
	require.NoError(t, poller.incidents.Load(t.Context()))
	files, err := connector.NewSource(f.Source)
	require.NoError(t, err)
	in := &inbox{Inbox: files.(connector.Inbox)}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "empty.xml"), nil, 0o600))
	require.NoError(t, os.Symlink("nowhere", filepath.Join(dir, "link.xml")))
	for range 2 {
		require.NoError(t, in.Poll(t.Context(), &Poll{Options: poller.Options, Incidents: poller.incidents}))
	}
	require.Equal(t, 1, strings.Count(log.String(), `name=empty.xml why="it is empty"`), log.String())
	require.Equal(t, 1, strings.Count(log.String(), "name=link.xml"), log.String())
}
