package delivery

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit"
)

// beforeCommit does something between the intent and the rename.
type beforeCommit struct {
	connector.Locator
	do func()
}

func (b beforeCommit) Commit(ctx context.Context, m *connector.Message, token string) (string, error) {
	b.do()
	return b.Locator.Commit(ctx, m, token)
}

func TestNothingIsWrittenUnderAnEmptyMountPoint(t *testing.T) {
	if testkit.RerunWithOwnMounts(t) {
		return
	}
	s := newShare(t)
	volume := t.TempDir()
	require.NoError(t, os.Mkdir(s.mnt, 0o777))
	mount := func() error { return syscall.Mount(volume, s.mnt, "", syscall.MS_BIND, "") }
	unmount := func() { require.NoError(t, syscall.Unmount(s.mnt, 0)) }
	if err := mount(); err != nil {
		testkit.Unavailable(t, "this system allows no mount: %v", err)
	}
	s.requireSent(s.file("a", "1"))
	s.ended["a"] = true

	unmount()
	between := s.file("b", "2")
	s.requireWaits(between, "nothing is mounted at "+s.mnt)
	require.NoDirExists(t, s.out)
	require.NoError(t, mount())
	s.requireSent(between)

	readOnly := func() {
		require.NoError(t, syscall.Mount("", s.mnt, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY|syscall.MS_NOSUID|syscall.MS_NODEV, ""))
	}
	for name, fault := range map[string]func(){"3": unmount, "4": readOnly} {
		job := s.file("b", name)
		d := s.sendThrough(job, func(p connector.Publisher) connector.Sink { return beforeCommit{p.(connector.Locator), fault} })
		require.Equal(t, ledger.Pending, d.Outcome(), d.Detail)
		_ = syscall.Unmount(s.mnt, 0) // One of the faults has done so.
		s.requireWaits(job, "nothing is mounted at")
		require.NoDirExists(t, s.out)
		require.NoError(t, mount())
		s.requireSent(job)
	}
	s.requireHolds("1", "2", "3", "4")

	unmount()
	s.approve()
	s.requireSent(s.file("c", "5"))
}
