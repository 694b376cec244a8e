package disk

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatIsWrittenBackEarlyIsReadAsItWasWritten(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	require.NoError(t, err)
	reader := &Reader{File: file}
	defer func() { require.NoError(t, reader.Close()) }()
	content := bytes.Repeat([]byte("0123456789"), writeBackEvery/8)
	writer := &Writer{File: file}
	for _, half := range [][]byte{content[:len(content)/2], content[len(content)/2:]} {
		n, err := writer.Write(half)
		require.NoError(t, err)
		require.Equal(t, len(half), n)
	}
	require.NoError(t, SyncData(file))
	read, err := io.ReadAll(io.NewSectionReader(reader, 0, math.MaxInt64))
	require.NoError(t, err)
	require.True(t, bytes.Equal(content, read))
}

func TestTooLittleRoomIsReportedAsAFullDisk(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, RequireRoom(dir, 1))
	require.ErrorIs(t, RequireRoom(dir, math.MaxUint64), syscall.ENOSPC)
}
