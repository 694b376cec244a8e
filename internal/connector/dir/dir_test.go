package dir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func TestNothingIsOverwrittenOrLeftHalfWritten(t *testing.T) {
	root := t.TempDir()
	folder, err := New(&Settings{Path: flow.LocalPath(root)})
	require.NoError(t, err)
	for _, name := range []string{"a", "below/b"} {
		require.NoError(t, folder.Write(t.Context(), name, connector.Body{Bytes: []byte(name)}))
	}
	require.ErrorIs(t, folder.Rename(t.Context(), "a", "below/b"), fs.ErrExist)
	content, err := os.ReadFile(filepath.Join(root, "below", "b"))
	require.NoError(t, err)
	require.Equal(t, "below/b", string(content))

	broken := errors.New("the store broke")
	require.ErrorIs(t, folder.Write(t.Context(), "c", connector.Body{Stream: func(io.Writer) error { return broken }}), broken)
	require.NoFileExists(t, filepath.Join(root, "c"))
}
