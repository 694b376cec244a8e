package cli

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
)

func TestAFileThatChangesWhileItIsReadIsRefused(t *testing.T) {
	plain := []byte(strings.Repeat("1002.50\n", 1<<20))
	var zipped bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	require.NoError(t, err)
	_, err = zipper.Write(plain)
	require.NoError(t, err)
	require.NoError(t, zipper.Close())

	for name, c := range map[string]struct{ before, after []byte }{
		"overwritten": {plain, bytes.ReplaceAll(plain, []byte("1"), []byte("9"))},
		"cut":         {plain, plain[:len(plain)/2]},
		"zipped":      {zipped.Bytes(), zipped.Bytes()},
		"left alone":  {plain, nil},
	} {
		path := filepath.Join(t.TempDir(), "feed.csv")
		require.NoError(t, os.WriteFile(path, c.before, 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
		in, err := openInput(t.Context(), path)
		require.NoError(t, err)
		text, err := codec.Decode(nil, in)
		require.NoError(t, err)
		if c.after != nil {
			require.NoError(t, os.WriteFile(path, c.after, 0o600))
		}
		_, err = io.Copy(io.Discard, text)
		if c.after == nil {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "feed.csv changed while it was read", name)
		}
		require.NoError(t, in.Close())
	}
}
