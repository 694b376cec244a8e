package folder_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

// withRoomFor cuts writes off at a file size, as a full disk does.
func withRoomFor(t *testing.T, size uint64, write func() error) error {
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: before.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }()
	return write()
}

func TestFailedWritesLeaveNothingAndKeepTheirCause(t *testing.T) {
	const room = 1 << 20
	ctx := t.Context()
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	log, err := s.CreateLog(ctx, "log")
	require.NoError(t, err)
	require.NoError(t, log.Append(ctx, []byte("first ")))
	require.ErrorIs(t, withRoomFor(t, room, func() error { return log.Append(ctx, make([]byte, 2*room)) }), syscall.EFBIG)
	require.ErrorIs(t, withRoomFor(t, room, func() error { return store.Put(ctx, s, "object", make([]byte, 2*room)) }), syscall.EFBIG)
	require.NoError(t, log.Append(ctx, []byte("second")))
	require.NoError(t, log.Close())
	data, err := s.ReadLog(ctx, "log")
	require.NoError(t, err)
	require.Equal(t, "first second", string(data))
	names, err := s.Children(ctx, "")
	require.NoError(t, err)
	require.Equal(t, []string{"log"}, names)
}

func TestOnlyOldLitterIsRemoved(t *testing.T) {
	dir := t.TempDir()
	old := filepath.Join(dir, ".tranche-writing-1")
	fresh := filepath.Join(dir, ".tranche-writing-2")
	require.NoError(t, os.WriteFile(old, nil, 0o600))
	require.NoError(t, os.WriteFile(fresh, nil, 0o600))
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-48*time.Hour)))
	s, err := folder.Open(dir)
	require.NoError(t, err)
	require.NoFileExists(t, old)
	require.FileExists(t, fresh)
	entries, err := s.List(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, entries)
}
