package chunks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

func TestChunksAreReadFromAnyFileInAnyOrder(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	staged := &ledger.Staged{}
	for _, name := range []string{"aaa", "bbb", "ccc"} {
		require.NoError(t, store.Put(t.Context(), s, name, []byte("-"+name)))
		staged.Files = append(staged.Files, ledger.File{Name: name})
	}
	reader := chunks.Reader{Store: s}
	defer reader.Close()
	for _, file := range []int32{0, 1, 2, 0, 2, 1} {
		data, err := reader.Read(t.Context(), staged, ledger.Chunk{File: file, Offset: 1, Length: 3})
		require.NoError(t, err)
		require.Equal(t, staged.Files[file].Name, string(data))
	}

	_, err = reader.Read(t.Context(), staged, ledger.Chunk{Offset: 2, Length: 3})
	require.Equal(t, &store.Damage{Name: "aaa", Cause: "is cut short"}, store.DamageIn(err))
}
