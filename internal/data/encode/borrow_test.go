package encode_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

func reading(input []byte) func(int64, int) ([]byte, error) {
	return func(offset int64, size int) ([]byte, error) {
		if offset+int64(size) > int64(len(input)) {
			return nil, io.ErrUnexpectedEOF
		}
		return input[offset:][:size], nil
	}
}

func TestABorrowingChunkIsRestoredToWhatItWas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Few letters make for values that are also found in the wrong place.
	text := func(most int) []byte {
		letters := make([]byte, random.IntN(most))
		for i := range letters {
			letters[i] = "ab"[random.IntN(2)]
		}
		return letters
	}
	var b encode.Borrower
	borrowed := 0
	for range 1000 {
		input := text(300)
		offset := len(input)
		input = append(append(input, 'a'), text(600)...)
		row := input[offset:]
		chunk := encode.BeginWhole(nil)
		cells := make([]record.Cell, random.IntN(9))
		for i := range cells {
			at := random.IntN(len(row))
			cells[i] = record.Cell{At: int32(at), Text: row[at : at+random.IntN(len(row)-at)>>random.IntN(5)]}
			if random.IntN(5) == 0 {
				cells[i] = record.Cell{At: -1, Text: text(20)}
			}
			chunk = append(chunk, text(120)...)
			if random.IntN(5) > 0 {
				chunk = append(chunk, cells[i].Text...)
			}
		}
		before := text(9)
		out := b.Borrow(append(bytes.Clone(before), chunk...), len(before), cells, int64(offset), int64(len(row)))
		if encode.Borrows(out[len(before):]) {
			borrowed++
			require.Less(t, len(out), len(before)+len(chunk))
			var err error
			out, err = encode.Restore(bytes.Clone(out[:len(before)]), out[len(before):], reading(input))
			require.NoError(t, err)
		}
		require.Equal(t, string(before)+string(chunk), string(out))
	}
	require.Greater(t, borrowed, 200)
}

func FuzzRestore(f *testing.F) {
	row := bytes.Repeat([]byte("value"), 20)
	chunk := new(encode.Borrower).Borrow(append(encode.BeginWhole(nil), row...), 0, []record.Cell{{Text: row}}, 0, int64(len(row)))
	for size := range chunk {
		f.Add(chunk[1 : size+1])
	}
	f.Fuzz(func(_ *testing.T, rest []byte) {
		_, _ = encode.Restore(nil, append(chunk[:1:1], rest...), reading(row))
	})
}
