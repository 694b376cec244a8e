package recent

import (
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

const unit = "documents/d/ledger/000000000001/"

func TestOnlyWhatIsFinalSmallAndConfirmedIsRemembered(t *testing.T) {
	ctx := t.Context()
	behind, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	s := New(behind)
	require.NoError(t, store.Put(ctx, behind, unit+"staged.0", []byte("theirs")))
	require.ErrorIs(t, store.Put(ctx, s, unit+"staged.0", []byte("ours")), fs.ErrExist)
	require.NoError(t, store.Put(ctx, s, unit+"staged.1", []byte(strings.Repeat("x", maxBytes+1))))
	for _, name := range []string{"open/staged/d", unit + "reopen.1", unit + "staged.2", unit + "staged.3", "payloads/p/staged/1"} {
		require.NoError(t, store.Put(ctx, s, name, []byte("ab")))
	}
	require.NoError(t, s.Replace(ctx, unit+"staged.2", nil))
	for _, name := range []string{"send.open.1", "send.ended.1"} {
		log, err := s.CreateLog(ctx, unit+name)
		require.NoError(t, err)
		require.NoError(t, log.Append(ctx, []byte("a")))
		if name == "send.ended.1" {
			require.NoError(t, store.AppendLast(ctx, log, []byte("b")))
		}
		require.NoError(t, log.Close())
	}

	require.NoError(t, behind.Delete(ctx, "documents"))
	require.Equal(t, []string{unit + "staged.3", "payloads/p/staged/1", unit + "send.ended.1"}, s.written.Keys())
	for _, name := range s.written.Keys() {
		data, err := s.ReadLog(ctx, name)
		require.NoError(t, err)
		require.Equal(t, "ab", string(data))
	}

	require.NoError(t, s.Delete(ctx, "documents/d"))
	_, err = s.Open(ctx, unit+"staged.3")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAnotherProcessesChangeShowsAfterAMomentOrAFailedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		behind, err := folder.Open(t.TempDir())
		require.NoError(t, err)
		s := New(behind)
		for name, then := range map[string]func(name string){
			unit + "staged.0": func(string) { time.Sleep(life) },
			unit + "staged.1": func(name string) { require.ErrorIs(t, store.Put(ctx, s, name, nil), fs.ErrExist) },
		} {
			require.NoError(t, store.Put(ctx, s, name, []byte("ours")))
			require.NoError(t, behind.Replace(ctx, name, []byte("mended")))
			then(name)
			data, err := s.Read(ctx, name)
			require.NoError(t, err)
			require.Equal(t, "mended", string(data))
		}
	})
}

func TestStagedBytesComeFromTheStoreIfTheirRecordDoes(t *testing.T) {
	ctx := t.Context()
	behind, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	s := New(behind)
	const remade, other = "payloads/p/staged/1-flow1-round0-0", "payloads/p/staged/11-flow1-round0-0"
	require.NoError(t, store.Put(ctx, s, remade, []byte("ours")))
	require.NoError(t, store.Put(ctx, s, other, []byte("ours")))
	require.NoError(t, behind.Replace(ctx, remade, []byte("theirs")))
	require.NoError(t, store.Put(ctx, behind, unit+"staged.0", nil))

	_, err = s.Read(ctx, unit+"staged.0")
	require.NoError(t, err)
	data, err := s.Read(ctx, remade)
	require.NoError(t, err)
	require.Equal(t, "theirs", string(data))
	require.Equal(t, []string{other}, s.written.Keys())
}
