package ledger

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func numbersOf(span Span) (numbers []int64) {
	for number := span.First; number < span.End(); number++ {
		numbers = append(numbers, number)
	}
	return numbers
}

// drawStaged stages runs of transactions for two targets, with each target's bytes side by side but for some gaps.
func drawStaged(t *rapid.T) *Staged {
	kinds := [][]Chunk{nil, {{Target: Problems}}, {{}}, {{}, {Section: 1}}, {{Target: 1}}, {{}, {Target: 1}}}
	staged := &Staged{Run: "run", Files: []File{{"file", 1}}}
	next := Transaction{Number: rapid.Int64Range(1, 99).Draw(t, "first"), Parts: 1}
	ends := map[int32]int64{}
	for _, chunks := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 8).Draw(t, "runs") {
		ends[0] += rapid.Int64Range(0, 1).Draw(t, "gap")
		next.Change = rapid.SampledFrom([]Change{Insert, Delete}).Draw(t, "change")
		for range rapid.IntRange(1, 9).Draw(t, "count") {
			next.Line += rapid.Int64Range(0, 99).Draw(t, "lines")
			staged.Add(next, strconv.AppendInt(nil, next.Line, 10))
			next.Number++
			for _, chunk := range chunks {
				chunk.Offset = ends[chunk.Target]
				chunk.Length = rapid.Int32Range(1, maxRunChunk/4).Draw(t, "length")
				ends[chunk.Target] += int64(chunk.Length)
				staged.AddChunk(chunk)
			}
		}
	}
	return staged
}

func requireSame(t require.TestingT, want, got *Staged) {
	require.Equal(t, want.appendTo(nil), got.appendTo(nil))
}

func TestRunsKeepEveryTransaction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staged := drawStaged(t)
		decoded, err := DecodeCompact(staged.Compact().Encode())
		require.NoError(t, err)
		require.EqualValues(t, len(staged.Transactions), decoded.Count())
		requireSame(t, staged, decoded.Expand())
	})
}

func TestAStagedFileOfVersion1IsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staged := drawStaged(t)
		frame := beginFrame(nil)
		frame[frameHeader-1] = 1
		decoded, err := DecodeCompact(endFrame(staged.appendTo(frame)))
		require.NoError(t, err)
		requireSame(t, staged, decoded.Expand())
	})
}

func TestStretchesHaveTheChunksOfTheWantedTransactions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staged := drawStaged(t)
		target := rapid.IntRange(0, 1).Draw(t, "target")
		from := rapid.IntRange(0, len(staged.Transactions)-1).Draw(t, "from")
		count := rapid.IntRange(1, len(staged.Transactions)-from).Draw(t, "wanted")
		var want, got []Stretch
		for i := from; i < from+count; i++ {
			for _, chunk := range staged.ChunksFor(i, target) {
				want = append(want, Stretch{Chunk: chunk, Number: staged.Transactions[i].Number})
			}
		}
		for s := range staged.Compact().Stretches(target).Of(Span{staged.Transactions[from].Number, int64(count)}) {
			if s.Lengths == nil {
				got = append(got, s)
				continue
			}
			one := Stretch{Chunk: s.Chunk, Number: s.Number}
			for _, one.Length = range s.Lengths {
				got = append(got, one)
				one.Offset += int64(one.Length)
				one.Number++
			}
			require.Equal(t, s.Offset+int64(s.Length), one.Offset)
		}
		require.Equal(t, want, got)
	})
}

func TestAPackWithOneInvalidTransactionIsThreeRuns(t *testing.T) {
	c := NewCompactor()
	for number := range int64(1000) {
		c.Add(Transaction{Number: number, Line: number}, nil)
		if number == 500 {
			c.AddChunk(Chunk{Target: Problems, Length: 9})
		} else {
			c.AddChunk(Chunk{Offset: 100 * number, Length: 100})
		}
	}
	compact := c.Finish()
	require.Equal(t, []int64{500, 1, 499}, compact.counts)
	require.Less(t, len(compact.Encode()), 3100)
}
