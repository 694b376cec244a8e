package flat_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit"
)

func TestResumingACheckpointWithoutAnAudit(t *testing.T) {
	testkit.Slow(t)
	const rows = 600_000
	input := ",name,amount\n" + strings.Repeat("0,"+strings.Repeat("a", 120)+",1.5\n", rows) + ",name,amount\n1,b,2.5\n"
	j := flat(t, "format: csv")
	root := t.TempDir()
	s, err := folder.Open(root)
	require.NoError(t, err)
	require.ErrorIs(t, j.Pipeline.Index(t.Context(), s, "index", func(int64) io.Reader {
		return io.MultiReader(strings.NewReader(input[:len(input)-1]), failing{Err: io.ErrClosedPipe})
	}, nil), io.ErrClosedPipe)

	signatures, err := os.ReadDir(filepath.Join(root, "index"))
	require.NoError(t, err)
	require.Len(t, signatures, 1)
	var state map[string]any
	w, err := table.Resume(t.Context(), s, "index/"+signatures[0].Name(), &state)
	require.NoError(t, err)
	require.Contains(t, state["format"], "audit")
	delete(state["format"].(map[string]any), "audit")
	delete(state["format"].(map[string]any), "order")
	delete(state["layout"].(map[string]any), "refined")
	delete(state["layout"].(map[string]any), "unwraps")
	require.NoError(t, w.Checkpoint(t.Context(), state))
	require.NoError(t, w.Close())

	require.NoError(t, j.Pipeline.Index(t.Context(), s, "index", func(offset int64) io.Reader {
		require.Greater(t, offset, int64(1<<20))
		return strings.NewReader(input[offset:])
	}, nil))
	d, err := j.Pipeline.Open(t.Context(), pipeline.Source{Input: memory{Reader: bytes.NewReader([]byte(input))}, Store: s, Folder: "index"})
	require.NoError(t, err)
	summary, err := d.Summary(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, rows+2, summary.Actual)
	r := j.NewResult()
	require.NoError(t, d.Map(t.Context(), pipeline.Work{Unit: pipeline.Unit{First: rows + 1, Count: 2, Slices: 1}}, r))
	require.Len(t, r.Chunks[0], 2)
	require.Contains(t, string(r.Chunks[0][0].Data), `"name":"name"`)
	require.Contains(t, string(r.Chunks[0][1].Data), `"name":"b"`)
}

func TestATransactionThatIsNoLongerThere(t *testing.T) {
	j := flat(t, "format: csv")
	s := newStore(t)
	require.NoError(t, j.Pipeline.Index(t.Context(), s, "index", func(int64) io.Reader { return strings.NewReader("a,b\n1,2\n") }, nil))
	d, err := j.Pipeline.Open(t.Context(), pipeline.Source{Input: memory{Reader: bytes.NewReader([]byte("a,b\na,b\n"))}, Store: s, Folder: "index"})
	require.NoError(t, err)
	r := j.NewResult()
	require.ErrorContains(t, d.Map(t.Context(), pipeline.Work{Unit: pipeline.Unit{First: 1, Count: 1, Slices: 1}}, r), "the index was written for another")
}
