package relay

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestEveryStageGetsTheWholeStream(t *testing.T) {
	for _, size := range []int{0, 1, firstChunk, 9<<20 + 1} {
		data, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size)))
		var written bytes.Buffer
		var read []byte
		n, err := Run(t.Context(), bytes.NewReader(data), func(io.Reader) error { return nil }, To(&written), func(r io.Reader) (err error) {
			read, err = io.ReadAll(r)
			return err
		})
		require.NoError(t, err)
		require.Equal(t, int64(size), n)
		require.True(t, bytes.Equal(data, written.Bytes()) && bytes.Equal(data, read))
	}
}

func TestAFailureIsNeverTakenForTheEnd(t *testing.T) {
	var seen error
	watch := func(r io.Reader) error { _, seen = io.ReadAll(r); return nil }
	_, err := Run(t.Context(), iotest.ErrReader(io.ErrUnexpectedEOF), watch)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.ErrorIs(t, seen, io.ErrUnexpectedEOF)

	broken := errors.New("broken")
	_, err = Run(t.Context(), rand.NewChaCha8([32]byte{}), func(io.Reader) error { return broken }, watch)
	require.ErrorIs(t, err, broken)
	require.ErrorIs(t, seen, broken)
}
