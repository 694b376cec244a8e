package sealed

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomDigits(size int) []byte {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	for i, c := range text {
		text[i] = "0123456789abcdef"[c%16]
	}
	return text
}

func TestABlockThatDoesNotRepeatShrinksAndIsReadBack(t *testing.T) {
	for _, size := range []int{1000, minBlock, pieceBytes + 999, maxBlock} {
		plain := randomDigits(size)
		e := &encoder{compress: true, size: minBlock, buffers: new(buffers)}
		require.True(t, e.appendCompressed(plain))
		require.Less(t, len(e.stored), size*6/10)

		const guard = "guard"
		read := append(make([]byte, size), guard...)
		require.True(t, decompress(read[:size], e.stored))
		require.True(t, bytes.Equal(append(plain, guard...), read))
		require.False(t, decompress(read[:size], e.stored[:len(e.stored)-1]))
		require.False(t, decompress(read[:size], append(e.stored, 0)))
	}
}

func FuzzDecodeHuffman(f *testing.F) {
	stored, _ := appendHuffman(nil, randomDigits(1000))
	f.Add(stored[1:], uint16(1000))
	f.Fuzz(func(_ *testing.T, pieces []byte, size uint16) {
		decodeHuffman(make([]byte, size), append([]byte{huffmanBlock}, pieces...))
	})
}
