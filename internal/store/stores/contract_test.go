//go:build unix

package stores_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
)

// contract is what every store promises. Location gives a new, empty place.
func contract(t *testing.T, location func(*testing.T) string) {
	for name, check := range map[string]func(*testing.T, store.Store){
		"objects": checkObjects, "one writer wins": checkOneWriterWins, "large": checkLarge, "listing": checkListing,
		"long listing": checkLongListing, "names": checkNames, "logs": checkLogs, "log read while closed": checkLogReadWhileClosed,
	} {
		t.Run(name, func(t *testing.T) {
			s, err := stores.OpenUnsealed(t.Context(), location(t))
			require.NoError(t, err)
			check(t, s)
		})
	}
	t.Run("format", func(t *testing.T) { checkFormat(t, location(t)) })
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func requireObject(t *testing.T, s store.Store, name string, want []byte) {
	t.Helper()
	got, err := s.Read(t.Context(), name)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "%s has %d bytes, not the expected %d", name, len(got), len(want))
}

func requireMissing(t *testing.T, s store.Store, name string) {
	t.Helper()
	exists, err := s.Exists(t.Context(), name)
	require.NoError(t, err)
	require.False(t, exists)
	_, err = s.Read(t.Context(), name)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = s.Open(t.Context(), name)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = s.ReadLog(t.Context(), name)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func listed(t *testing.T, s store.Store, folder string) (lines []string) {
	t.Helper()
	entries, err := s.List(t.Context(), folder)
	require.NoError(t, err)
	for _, entry := range entries {
		require.WithinDuration(t, time.Now(), entry.Modified, time.Hour)
		lines = append(lines, fmt.Sprint(entry.Name, " ", entry.Size))
	}
	return lines
}

func children(t *testing.T, s store.Store, folder string) []string {
	t.Helper()
	names, err := s.Children(t.Context(), folder)
	require.NoError(t, err)
	return names
}

func checkObjects(t *testing.T, s store.Store) {
	ctx := t.Context()
	w, err := s.Create(ctx, "a/b")
	require.NoError(t, err)
	_, err = io.WriteString(w, "first")
	require.NoError(t, err)
	requireMissing(t, s, "a/b")
	require.NoError(t, w.Commit())
	w.Abort()
	require.ErrorIs(t, store.Put(ctx, s, "a/b", []byte("second")), fs.ErrExist)
	requireObject(t, s, "a/b", []byte("first"))
	_, err = s.Open(ctx, "a")
	require.ErrorIs(t, err, fs.ErrNotExist)
	requireMissing(t, s, "a/b/c")

	for _, name := range []string{"a/b", "new/c"} {
		require.NoError(t, s.Replace(ctx, name, []byte("third")))
		requireObject(t, s, name, []byte("third"))
	}
	require.NoError(t, store.Put(ctx, s, "empty", nil))
	requireObject(t, s, "empty", nil)

	w, err = s.Create(ctx, "aborted/x")
	require.NoError(t, err)
	w.Abort()
	require.Error(t, w.Commit())
	require.Equal(t, []string{"a", "empty", "new", stores.StampName}, children(t, s, ""))
}

func checkOneWriterWins(t *testing.T, s store.Store) {
	for name, write := range map[string]func(name string, i byte) error{
		"small": func(name string, i byte) error { return store.Put(t.Context(), s, name, []byte{i}) },
		"large": func(name string, i byte) error {
			return store.Put(t.Context(), s, name, bytes.Repeat([]byte{i}, 5<<20))
		},
		"log": func(name string, i byte) error {
			log, err := s.CreateLog(t.Context(), name)
			if err != nil {
				return err
			}
			defer func() { _ = log.Close() }()
			return log.Append(t.Context(), []byte{i})
		},
	} {
		var writers sync.WaitGroup
		winners := make(chan byte, 4)
		for i := range byte(cap(winners)) {
			writers.Go(func() {
				err := write("race/"+name, i)
				if err == nil {
					winners <- i
				} else {
					assert.ErrorIs(t, err, fs.ErrExist, name)
				}
			})
		}
		writers.Wait()
		require.Len(t, winners, 1, name)
		data, err := s.ReadLog(t.Context(), "race/"+name)
		require.NoError(t, err)
		require.Equal(t, len(data), bytes.Count(data, []byte{<-winners}))
	}
}

func checkLarge(t *testing.T, s store.Store) {
	data := noise(17<<20 + 3)
	require.NoError(t, store.Write(t.Context(), s, "large", func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(bytes.NewReader(data), int64(len(data))))
		return err
	}))
	requireObject(t, s, "large", data)
	object, err := s.Open(t.Context(), "large")
	require.NoError(t, err)
	require.EqualValues(t, len(data), object.Size())
	buffer := make([]byte, 100)
	for offset, want := range map[int]int{0: 100, 8<<20 - 50: 100, len(data) - 10: 10, len(data): 0} {
		n, err := object.ReadAt(buffer, int64(offset))
		require.Equal(t, data[offset:offset+want], buffer[:n])
		require.Equal(t, map[bool]error{true: io.EOF}[want < 100], err)
	}
	require.NoError(t, object.Close())

	require.ErrorIs(t, store.Write(t.Context(), s, "broken", func(w io.Writer) error {
		_, _ = w.Write(data)
		return io.ErrClosedPipe
	}), io.ErrClosedPipe)
	requireMissing(t, s, "broken")
}

func checkListing(t *testing.T, s store.Store) {
	ctx := t.Context()
	for _, name := range []string{"d/b/2", "d/b/1", "d/b-x", "d/a", "dd/z"} {
		require.NoError(t, store.Put(ctx, s, name, []byte(name)))
	}
	require.Equal(t, []string{"d/a 3", "d/b-x 5", "d/b/1 5", "d/b/2 5"}, listed(t, s, "d"))
	require.Equal(t, []string{"a", "b", "b-x"}, children(t, s, "d/"))
	require.Empty(t, listed(t, s, "nothing"))
	require.Empty(t, children(t, s, "nothing"))

	for _, name := range []string{"d/b", "d/a", "d/a", "nothing/x"} {
		require.NoError(t, s.Delete(ctx, name))
	}
	require.Equal(t, []string{"d/b-x 5"}, listed(t, s, "d"))
	require.Equal(t, []string{"b-x"}, children(t, s, "d"))
	require.NoError(t, s.Delete(ctx, "d"))
	require.Equal(t, []string{"dd", stores.StampName}, children(t, s, ""))
	require.NoError(t, store.Put(ctx, s, "d/b/1", nil))
	require.Error(t, s.Delete(ctx, ""))
}

func checkLongListing(t *testing.T, s store.Store) {
	const count = 1010 // more than S3 lists or deletes at once
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range count {
		writers.Go(func() error { return store.Put(t.Context(), s, fmt.Sprint("many/", i), nil) })
	}
	require.NoError(t, writers.Wait())
	require.Len(t, listed(t, s, "many"), count)
	require.Len(t, children(t, s, "many"), count)
	require.NoError(t, s.Delete(t.Context(), "many"))
	require.Empty(t, listed(t, s, "many"))
}

func checkNames(t *testing.T, s store.Store) {
	for _, name := range []string{"", ".", "..", "../x", "/x", "a/../../x", "a//b", `a\b`, "a/.tranche-log-x/1"} {
		require.ErrorIs(t, store.Put(t.Context(), s, name, nil), fs.ErrInvalid, name)
		_, err := s.Read(t.Context(), name)
		require.ErrorIs(t, err, fs.ErrInvalid, name)
		require.ErrorIs(t, s.Delete(t.Context(), name), fs.ErrInvalid, name)
	}
	const odd = "n/å b+c%2F&=#.tranche.xml"
	require.NoError(t, store.Put(t.Context(), s, odd, []byte("x")))
	requireObject(t, s, odd, []byte("x"))
	require.Equal(t, []string{odd + " 1"}, listed(t, s, "n"))
}

func checkLogs(t *testing.T, s store.Store) {
	ctx := t.Context()
	log, err := s.CreateLog(ctx, "l/one")
	require.NoError(t, err)
	want := ""
	check := func() {
		data, err := s.ReadLog(ctx, "l/one")
		require.NoError(t, err)
		require.Equal(t, want, string(data))
		require.Equal(t, []string{fmt.Sprint("l/one ", len(want))}, listed(t, s, "l"))
		require.Equal(t, []string{"one"}, children(t, s, "l"))
	}
	check()
	for i := range 12 {
		want += fmt.Sprintln(i)
		require.NoError(t, log.Append(ctx, fmt.Appendln(nil, i)))
	}
	check()
	require.NoError(t, log.Close())
	check()
	require.Error(t, log.Append(ctx, []byte("late")))

	log, err = s.CreateLog(ctx, "l/two")
	require.NoError(t, err)
	require.NoError(t, log.Append(ctx, []byte("x")))
	require.NoError(t, s.Delete(ctx, "l/two"))
	require.NoError(t, log.Close())
	requireMissing(t, s, "l/two")

	// Nothing of a deleted log shows in the next one of its name.
	for appends := range 4 {
		require.NoError(t, s.Delete(ctx, "l/one"))
		log, err = s.CreateLog(ctx, "l/one")
		require.NoError(t, err)
		want = ""
		check()
		for range appends {
			require.NoError(t, log.Append(ctx, []byte("x")))
		}
		require.NoError(t, store.AppendLast(ctx, log, []byte("last")))
		want = strings.Repeat("x", appends) + "last"
		check()
		require.NoError(t, log.Close())
		check()
	}
}

func checkLogReadWhileClosed(t *testing.T, s store.Store) {
	log, err := s.CreateLog(t.Context(), "log")
	require.NoError(t, err)
	for range 40 {
		require.NoError(t, log.Append(t.Context(), []byte("x")))
	}
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for range 5 {
				data, err := s.ReadLog(t.Context(), "log")
				assert.NoError(t, err)
				assert.Equal(t, strings.Repeat("x", 40), string(data))
			}
		})
	}
	assert.NoError(t, log.Close())
	readers.Wait()
}

func checkFormat(t *testing.T, location string) {
	ctx := t.Context()
	var openers errgroup.Group
	for i := range 4 {
		openers.Go(func() error {
			s, err := stores.OpenUnsealed(ctx, location)
			if err != nil {
				return err
			}
			return store.Put(ctx, s, fmt.Sprint("data/", i), nil)
		})
	}
	require.NoError(t, openers.Wait())
	s, err := stores.OpenUnsealed(ctx, location)
	require.NoError(t, err)
	for stamp, message := range map[string]string{"Tranche store, format 3\n": "use a newer Tranche", "hello": "unknown format", "": "unknown format"} {
		require.NoError(t, s.Replace(ctx, stores.StampName, []byte(stamp)))
		_, err = stores.OpenUnsealed(ctx, location)
		require.ErrorContains(t, err, message)
		requireObject(t, s, stores.StampName, []byte(stamp))
	}
	require.NoError(t, s.Delete(ctx, stores.StampName))
	_, err = stores.OpenUnsealed(ctx, location)
	require.ErrorContains(t, err, "is not a Tranche store")
	require.Equal(t, []string{"data"}, children(t, s, ""))
}
