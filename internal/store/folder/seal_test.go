package folder

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
)

func TestACutIsNoticedInALogThatWasNeverClosed(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir)
	require.NoError(t, err)
	log, err := s.CreateLog(t.Context(), "log")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	for range 2 * padAfter {
		require.NoError(t, log.Append(t.Context(), []byte("record")))
	}
	_, err = s.ReadLog(t.Context(), "log")
	require.NoError(t, err)

	require.NoError(t, os.Truncate(filepath.Join(dir, "log"), int64(padAfter*len("record"))))
	_, err = s.ReadLog(t.Context(), "log")
	require.NotNil(t, store.DamageIn(err))
}
