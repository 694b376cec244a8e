package table_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

const rows = 30_000

// write fills two tables with the even keys from the last checkpoint on, and stops at a key unless that is past them.
func write(t *testing.T, s store.Store, stop int64) {
	var next int64
	w, err := table.Resume(t.Context(), s, "index", &next)
	require.NoError(t, err)
	defer func() { require.NoError(t, w.Close()) }()
	for key := next; key < 2*rows; key += 2 {
		if key == stop {
			return
		}
		w.Append(0, key, table.Row{}.Int(-key).String(fmt.Sprint("row ", key)))
		w.Append(2, key/1000, nil)
		if key%25_000 == 0 {
			require.NoError(t, w.Checkpoint(t.Context(), key+2))
		}
	}
	require.NoError(t, w.Finish(t.Context(), "done"))
}

func TestResumedIndexHasEveryRowOnce(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	write(t, s, 40_000)
	finished, err := table.Finished(t.Context(), s, "index")
	require.NoError(t, err)
	require.False(t, finished)
	write(t, s, -1)

	var state string
	r, err := table.Open(t.Context(), s, "index", &state)
	require.NoError(t, err)
	require.Equal(t, "done", state)
	for _, c := range []struct{ table, from, want int64 }{{0, 0, rows}, {0, 25_001, rows - 12_501}, {0, 2 * rows, 0}, {1, 0, 0}, {2, 25, rows - 12_500}, {3, 0, 0}} {
		cursor := r.Seek(int(c.table), c.from)
		count := int64(0)
		for ; cursor.Next(t.Context()); count++ {
			if c.table == 0 && (cursor.Data.Int() != -cursor.Key || string(cursor.Data.Bytes()) != fmt.Sprint("row ", cursor.Key)) {
				t.Fatalf("row %d has other data", cursor.Key)
			}
		}
		require.NoError(t, cursor.Err())
		require.Equal(t, c.want, count, c)
	}
}

func TestDamageIsReported(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	write(t, s, -1)
	data, err := s.Read(t.Context(), "index/index-000001")
	require.NoError(t, err)
	data[100]++
	require.NoError(t, s.Replace(t.Context(), "index/index-000001", data))

	r, err := table.Open(t.Context(), s, "index", new(string))
	require.NoError(t, err)
	cursor := r.Seek(0, 2)
	require.False(t, cursor.Next(t.Context()))
	require.ErrorContains(t, cursor.Err(), "index/index-000001 in the store is damaged")
}

func TestAnOlderVersionIsReadAndANewerOneRefused(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	write(t, s, -1)
	entries, err := s.Children(t.Context(), "index")
	require.NoError(t, err)
	restamp := func(from, to int) error {
		for _, entry := range entries {
			data, err := s.Read(t.Context(), "index/"+entry)
			require.NoError(t, err)
			old := fmt.Appendf(nil, `"version":%d`, from)
			require.True(t, bytes.Contains(data, old), entry)
			require.NoError(t, s.Replace(t.Context(), "index/"+entry, bytes.Replace(data, old, fmt.Appendf(nil, `"version":%d`, to), 1)))
		}
		_, err := table.Open(t.Context(), s, "index", new(string))
		return err
	}
	require.NoError(t, restamp(2, 1))
	require.ErrorContains(t, restamp(1, 3), "has version 3")
}
