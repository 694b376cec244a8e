package source

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit"
)

func TestNoInboxAndNoFolderForLettersIsMadeUnderAnEmptyMountPoint(t *testing.T) {
	if testkit.RerunWithOwnMounts(t) {
		return
	}
	ctx := t.Context()
	volume := t.TempDir()
	mnt := t.TempDir()
	mount := func() error { return syscall.Mount(volume, mnt, "", syscall.MS_BIND, "") }
	if err := mount(); err != nil {
		testkit.Unavailable(t, "this system allows no mount: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(mnt, 0) })
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	e := engine.New(engine.Options{Store: s, Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler)})
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf(`name: feed
source: {dir: %[1]s/in}
read: {transaction: /a/t}
targets: {out: {dir: %[2]s}}
acknowledge: {dir: %[1]s/acks}
alert: {dir: %[1]s/alerts, retry: {delay: 1ns}}`, mnt, t.TempDir())
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToServe)
	require.NoError(t, err)
	newPoller := func() *Poller {
		poller, err := New(Options{Engine: e, Flow: f})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, poller.Close()) })
		return poller
	}
	cancelled := func(content string) *document.Document {
		d, _, err := e.Intake.Submit(ctx, intake.Submission{Flow: f, Name: "a.xml", Content: strings.NewReader("<a><t>" + content + "</t></a>")})
		require.NoError(t, err)
		require.NoError(t, d.Cancel(ctx))
		_, err = e.Settle.Acknowledge(ctx, d)
		require.NoError(t, err)
		return d
	}
	requireFiles := func(dir string, count int) {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, entries, count)
	}
	acknowledge := ledger.Output{Kind: ledger.Acknowledge}
	poller := newPoller()
	require.NoError(t, poller.Once(ctx, nil))
	require.NoError(t, poller.incidents.Raise(ctx, "first", "subject", "text"))
	require.True(t, poller.incidents.Deliver(ctx))
	require.NoError(t, e.Send.Whole(ctx, cancelled("1"), acknowledge))
	requireFiles(mnt, 3)

	require.NoError(t, syscall.Unmount(mnt, 0))
	require.ErrorIs(t, poller.Once(ctx, nil), connector.ErrAway)
	require.ErrorIs(t, newPoller().Once(ctx, nil), connector.ErrAway)
	require.NoError(t, poller.incidents.Raise(ctx, "second", "subject", "text"))
	require.False(t, poller.incidents.Deliver(ctx))
	waiting := cancelled("2")
	require.ErrorContains(t, e.Send.Whole(ctx, waiting, acknowledge), "wait for their folder")
	requireFiles(mnt, 0)

	require.NoError(t, mount())
	require.NoError(t, os.Remove(filepath.Join(mnt, "in")))
	require.NoError(t, poller.Once(ctx, nil))
	require.NoError(t, e.Send.Whole(ctx, waiting, acknowledge))
	requireFiles(filepath.Join(mnt, "in"), 0)
	requireFiles(filepath.Join(mnt, "alerts"), 2)
	requireFiles(filepath.Join(mnt, "acks"), 2)
}
