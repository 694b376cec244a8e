package sealed_test

import (
	"bytes"
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/store/sealed"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func everything(string) bool { return true }

// open returns a store, and the path of its object called "a".
func open(t testing.TB, options sealed.Options) (store.Store, string) {
	dir := t.TempDir()
	plain, err := folder.Open(dir)
	require.NoError(t, err)
	return sealed.New(plain, options), filepath.Join(dir, "a")
}

// content has a stretch that repeats, one of random letters, and one that does not compress.
func content(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[size/2:])
	for i := range size / 2 {
		data[i] = "<Amount>1002.50</Amount>"[i%24]
	}
	for i := size / 2; i < size/4*3; i++ {
		data[i] = 'a' + data[i]%26
	}
	return data
}

func TestAnyRangeReadsAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s, _ := open(t, sealed.Options{Compress: func(string) bool { return rapid.Bool().Draw(rt, "compress") }})
		data := content(rapid.OneOf(rapid.IntRange(0, 200), rapid.IntRange(65530, 65540), rapid.IntRange(0, 3<<20)).Draw(rt, "size"))
		require.NoError(rt, store.Write(t.Context(), s, "a", func(w io.Writer) error {
			for rest := data; len(rest) > 0; {
				n, err := w.Write(rest[:min(len(rest), rapid.IntRange(1000, 300_000).Draw(rt, "write"))])
				require.NoError(rt, err)
				rest = rest[n:]
			}
			return nil
		}))
		whole, err := s.Read(t.Context(), "a")
		require.NoError(rt, err)
		require.True(rt, bytes.Equal(data, whole))

		object, err := s.Open(t.Context(), "a")
		require.NoError(rt, err)
		defer func() { require.NoError(rt, object.Close()) }()
		require.EqualValues(rt, len(data), object.Size())
		for range 20 {
			offset := rapid.IntRange(0, len(data)).Draw(rt, "offset")
			into := make([]byte, rapid.IntRange(1, 200_000).Draw(rt, "length"))
			n, err := object.ReadAt(into, int64(offset))
			require.True(rt, bytes.Equal(data[offset:min(len(data), offset+len(into))], into[:n]))
			require.Equal(rt, n < len(into), err == io.EOF, err)
		}
	})
}

// requireSoundOrDamaged stores changed bytes, and checks that they are never taken for other content.
func requireSoundOrDamaged(t *testing.T, s store.Store, path string, stored, want []byte) (damaged bool) {
	require.NoError(t, os.WriteFile(path, stored, 0o600))
	got, err := s.Read(t.Context(), "a")
	if err != nil {
		require.NotNil(t, store.DamageIn(err), err)
		return true
	}
	require.True(t, bytes.Equal(want, got))
	return false
}

func TestEveryChangedByteAndEveryCutIsNoticed(t *testing.T) {
	for _, size := range []int{0, 40, 200_000} {
		s, path := open(t, sealed.Options{Unsealed: true, Compress: everything})
		data := content(size)
		require.NoError(t, s.Replace(t.Context(), "a", data))
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		for at := range stored {
			if at > 100 && at < len(stored)-100 && at%1009 != 0 {
				continue
			}
			changed := bytes.Clone(stored)
			changed[at] ^= 1 << (at % 8)
			inLeadingMagic := at < 8
			require.True(t, requireSoundOrDamaged(t, s, path, changed, data) || inLeadingMagic, "byte %d of %d", at, len(stored))
			require.True(t, at == 0 || requireSoundOrDamaged(t, s, path, stored[:at], data), "cut at %d of %d", at, len(stored))
		}
	}
}

func TestOnlyAStoreFromFormat1HasObjectsWithoutAContainer(t *testing.T) {
	for _, text := range []string{"", "{}", string(content(100_000))} {
		upgraded, path := open(t, sealed.Options{Unsealed: true})
		require.False(t, requireSoundOrDamaged(t, upgraded, path, []byte(text), []byte(text)))
		fresh, path := open(t, sealed.Options{})
		require.True(t, requireSoundOrDamaged(t, fresh, path, []byte(text), nil))
	}
}

// fullDisk takes only half of every other write.
type fullDisk struct {
	store.Store
	store.Writer
	writes int
}

func (f *fullDisk) Create(ctx context.Context, name string) (_ store.Writer, err error) {
	f.Writer, err = f.Store.Create(ctx, name)
	return f, err
}

func (f *fullDisk) Write(p []byte) (int, error) {
	f.writes--
	if f.writes < 0 || f.writes%2 == 0 {
		return f.Writer.Write(p)
	}
	n, _ := f.Writer.Write(p[:len(p)/2])
	return n, syscall.ENOSPC
}

func TestAWriteGoesOnOnceThereIsRoom(t *testing.T) {
	plain, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	s := sealed.New(&fullDisk{Store: plain, writes: 6}, sealed.Options{})
	data := content(5 << 20)
	stalls := 0
	require.NoError(t, store.Write(t.Context(), s, "a", func(w io.Writer) error {
		for rest := data; len(rest) > 0; {
			n, err := w.Write(rest)
			rest = rest[n:]
			if store.IsFull(err) {
				stalls++
			}
		}
		return nil
	}))
	got, err := s.Read(t.Context(), "a")
	require.NoError(t, err)
	require.True(t, bytes.Equal(data, got))
	require.Equal(t, 3, stalls)
}

func FuzzRead(f *testing.F) {
	s, path := open(f, sealed.Options{Unsealed: true, Compress: everything})
	for _, data := range [][]byte{nil, []byte("text"), bytes.Repeat([]byte("ab"), 70_000)} {
		require.NoError(f, s.Replace(f.Context(), "a", data))
		stored, _ := os.ReadFile(path)
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		require.NoError(t, os.WriteFile(path, stored, 0o600))
		if _, err := s.Read(t.Context(), "a"); err != nil {
			require.NotNil(t, store.DamageIn(err), err)
		}
	})
}
