package disk

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneRenameGetsAName(t *testing.T) {
	for name, rename := range map[string]func(from, to string) error{"by the system": Rename, "under a lock": renameLocked} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var renamers sync.WaitGroup
			var winners atomic.Int32
			for i := range 8 {
				from := filepath.Join(dir, fmt.Sprint(i))
				require.NoError(t, os.WriteFile(from, nil, 0o600))
				renamers.Go(func() {
					if err := rename(from, filepath.Join(dir, "final")); err == nil {
						winners.Add(1)
						assert.NoFileExists(t, from)
					} else {
						assert.ErrorIs(t, err, fs.ErrExist)
						assert.FileExists(t, from)
					}
				})
			}
			renamers.Wait()
			require.EqualValues(t, 1, winners.Load())
			require.ErrorIs(t, rename(filepath.Join(dir, "gone"), filepath.Join(dir, "final")), fs.ErrNotExist)
		})
	}
}

func TestAFolderThatWasRemovedIsMadeAgain(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a", "root")
	folders := Folders{Root: root, Mode: 0o700}
	dir := filepath.Join(root, "b")
	for range 2 {
		require.NoError(t, folders.Within(dir, func() error { return os.WriteFile(filepath.Join(dir, "x"), nil, 0o600) }))
		require.NoError(t, os.RemoveAll(filepath.Dir(root)))
	}
	require.Error(t, folders.Sync(dir))
}
