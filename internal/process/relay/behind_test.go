package relay_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/process/relay"
)

func TestWriteBehindWritesEverythingInOrder(t *testing.T) {
	stream := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(stream)
	var out bytes.Buffer
	require.NoError(t, relay.WriteBehind(&out, func(w io.Writer) error {
		for rest, size := stream, 0; len(rest) > 0; size = 2*size + 1 {
			n, err := w.Write(rest[:min(size, len(rest))])
			require.NoError(t, err)
			rest = rest[n:]
		}
		return nil
	}))
	require.True(t, bytes.Equal(stream, out.Bytes()))
}

func TestWriteBehindReportsTheErrorOfEitherSide(t *testing.T) {
	broken := errors.New("broken")
	reader, closed := io.Pipe()
	require.NoError(t, reader.CloseWithError(broken))
	for _, size := range []int{1, 9 << 20} {
		require.ErrorIs(t, relay.WriteBehind(closed, func(w io.Writer) error {
			_, err := w.Write(make([]byte, size))
			return err
		}), broken)
	}
	require.ErrorIs(t, relay.WriteBehind(io.Discard, func(io.Writer) error { return broken }), broken)
}

type panicking struct{}

func (panicking) Write([]byte) (int, error) { panic("tripped") }

func TestAPanicOfTheWriterDoesNotEndTheProcess(t *testing.T) {
	require.ErrorContains(t, relay.WriteBehind(panicking{}, func(w io.Writer) error {
		_, err := io.WriteString(w, "x")
		return err
	}), "the program panicked: tripped")
}
