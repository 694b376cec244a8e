//go:build unix

package dir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func TestASourceWithSubfoldersFollowsNoLink(t *testing.T) {
	root := t.TempDir()
	outside := t.TempDir()
	own := filepath.Join(root, "acme/own.xml")
	require.NoError(t, os.Mkdir(filepath.Dir(own), 0o700))
	require.NoError(t, os.WriteFile(own, []byte("own"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "a.xml"), []byte("other"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "linked")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "a.xml"), filepath.Join(root, "acme/linked.xml")))
	source, err := newSource(&Settings{Path: flow.LocalPath(root)}, &flow.Source{Subfolders: true})
	require.NoError(t, err)
	in := source.(connector.Inbox)
	found, err := in.List(t.Context())
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Equal(t, "acme/own.xml", found[0].Path())
	require.Len(t, in.PassedOver(), 2)

	// The link leads to the very file that was listed, so its size and time are the same.
	require.NoError(t, os.Rename(own, filepath.Join(outside, "own.xml")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "own.xml"), own))
	_, err = in.Open(t.Context(), found[0])
	require.ErrorIs(t, err, connector.ErrChanged)
}
