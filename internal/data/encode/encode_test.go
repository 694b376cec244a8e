package encode_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
)

// stage writes a transaction in parts: a head, each part's lines, and a tail. It returns the chunks in the order of Join.
func stage(t *testing.T, number int64, fit encode.Fit, head, tail string, parts ...[]string) (chunks []encode.Chunk) {
	var b encode.Buffer
	for i, lines := range parts {
		b.Reset(len(parts) > 1)
		b.Out = append(b.Out, head...)
		b.Gap()
		for _, line := range lines {
			b.BeginLine()
			b.Out = append(b.Out, line...)
			b.Cut(encode.Insertion{Fit: fit})
		}
		b.Out = append(b.Out, tail...)
		tally := &encode.Tally{Rows: int64(len(lines)), Totals: []decimal.Decimal{decimal.New(15, 1)}}
		require.NoError(t, b.Chunks(i+1, tally, func(section int, data []byte) error {
			chunks = append(chunks, encode.Chunk{Number: number, Section: section, Part: i + 1, Data: bytes.Clone(data)})
			return nil
		}))
	}
	slices.SortStableFunc(chunks, func(a, b encode.Chunk) int { return a.Section - b.Section })
	return chunks
}

func splice(frame encode.Frame, chunks []encode.Chunk) (string, error) {
	var out strings.Builder
	err := encode.Splice(&out, frame, func(yield func(encode.Chunk, error) bool) {
		for _, chunk := range chunks {
			if !yield(chunk, nil) {
				return
			}
		}
	})
	return out.String(), err
}

func TestTheLinesOfAllPartsGoBackIntoOneSkeleton(t *testing.T) {
	first := stage(t, 1, encode.AsBytes, "<", ">", []string{"a", "b"}, nil, []string{"c"})
	second := stage(t, 2, encode.AsItems, "[", "]", []string{"1", ",2"}, []string{"3"})
	out, err := splice(encode.Frame{Open: "(", Between: " ", Close: ")"}, slices.Concat(first, second))
	require.NoError(t, err)
	assert.Equal(t, "(<abc> [1,2,3])", out)
}

func TestEachPartAddsToTheTallyOnce(t *testing.T) {
	var sum encode.Tally
	for _, chunk := range stage(t, 1, encode.AsBytes, "<", ">", []string{"a", "b"}, []string{"c"}) {
		require.NoError(t, sum.Add(chunk.Data))
	}
	assert.EqualValues(t, 3, sum.Rows)
	assert.Equal(t, "3.0", sum.Totals[0].String())
}

func TestLinesWithoutTheirSkeletonAreDamaged(t *testing.T) {
	chunks := stage(t, 1, encode.AsBytes, "<", ">", []string{"a"}, []string{"b"})
	_, err := splice(encode.Frame{}, chunks[1:])
	assert.ErrorIs(t, err, encode.ErrDamaged)
}

func TestTwoNamesMayNotBecomeOneInXML(t *testing.T) {
	assert.NoError(t, encode.CheckXMLNames([]string{"unit price", "2nd", "unit price"}))
	assert.ErrorContains(t, encode.CheckXMLNames([]string{"unit price", "unit_price"}), "<unit_price>")
}

func TestTheChunksOfSeveralTransactionsJoinAsTheyDoSingly(t *testing.T) {
	var plain encode.Buffer
	plain.Reset(false)
	plain.Out = append(plain.Out, "plain"...)
	tallied := stage(t, 2, encode.AsBytes, "<", ">", []string{"a"})[0].Data
	size := int32(len(plain.Out))
	several := encode.Chunk{Number: 1, Data: slices.Concat(plain.Out, tallied, plain.Out), Lengths: []int32{size, int32(len(tallied)), size}}
	chunks := []encode.Chunk{several, {Number: 4, Data: plain.Out}}
	var singly []encode.Chunk
	for chunk := range encode.Singly(func(yield func(encode.Chunk, error) bool) { _ = yield(chunks[0], nil) && yield(chunks[1], nil) }) {
		singly = append(singly, chunk)
	}
	require.Len(t, singly, 4)
	for _, chunks := range [][]encode.Chunk{chunks, singly} {
		out, err := splice(encode.Frame{Open: "(", BeforeFirst: ":", Between: " ", Close: ")"}, chunks)
		require.NoError(t, err)
		assert.Equal(t, "(:plain <a> plain plain)", out)
	}
}

func TestJSONStringsAreReadBackAsTheyWere(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "plain text ", "!#[]", `"`, `\`, "\n", "\x00", "\x1f", "\x7f", "é", "東"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), "")
		var read string
		require.NoError(t, json.Unmarshal(encode.AppendJSONString(nil, text), &read))
		require.Equal(t, text, read)
	})
}
