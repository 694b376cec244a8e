package store_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
)

type counted struct {
	*bytes.Reader
	reads, bytes int
	failure      error
}

func (c *counted) ReadAt(p []byte, offset int64) (int, error) {
	if c.failure != nil {
		return 0, c.failure
	}
	c.reads++
	c.bytes += len(p)
	return c.Reader.ReadAt(p, offset)
}

func (c *counted) Close() error { return nil }

func sample(size int) ([]byte, *counted) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data, &counted{Reader: bytes.NewReader(data)}
}

func TestWindowReadsAPassOnceInFewRequests(t *testing.T) {
	data, object := sample(20_000_000)
	window := store.NewWindow(object)
	for offset := 0; offset < len(data); offset += 1000 {
		got, err := window.Bytes(int64(offset), 1000)
		require.NoError(t, err)
		require.True(t, bytes.Equal(data[offset:offset+1000], got))
	}
	require.Equal(t, len(data), object.bytes)
	require.LessOrEqual(t, object.reads, 9)
}

func TestWindowGivesAnyRange(t *testing.T) {
	data, object := sample(6 << 20)
	window := store.NewWindow(object)
	random := rand.New(rand.NewPCG(1, 2))
	offset := 0
	for range 2000 {
		offset = min(max(0, offset+random.IntN(60_000)-25_000), len(data))
		length := min(random.IntN(1<<random.IntN(19)), len(data)-offset)
		got, err := window.Bytes(int64(offset), length)
		require.NoError(t, err)
		require.True(t, bytes.Equal(data[offset:offset+length], got))
	}
	got, err := window.Bytes(0, len(data))
	require.NoError(t, err)
	require.True(t, bytes.Equal(data, got))
	for _, outside := range [][2]int{{-1, 1}, {len(data), 1}, {1, len(data)}, {0, -1}} {
		_, err := window.Bytes(int64(outside[0]), outside[1])
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
}

func TestWindowKeepsNothingOfAFailedRead(t *testing.T) {
	data, object := sample(1 << 20)
	window := store.NewWindow(object)
	object.failure = io.ErrClosedPipe
	_, err := window.Bytes(500_000, 10)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	object.failure = nil
	got, err := window.Bytes(500_000, 10)
	require.NoError(t, err)
	require.Equal(t, data[500_000:500_010], got)
	require.Less(t, object.bytes, 20_000)
}
