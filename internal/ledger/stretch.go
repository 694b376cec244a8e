package ledger

import (
	"iter"
	"slices"
	"sort"
)

// Stretch is one chunk, or the chunks that consecutive transactions have side by side, one each.
type Stretch struct {
	Chunk
	// Number is that of the first transaction.
	Number int64
	// Lengths has the length of each transaction's chunk. It is nil if the stretch is one chunk.
	Lengths []int32
}

// Stretches says where the bytes are that a published unit has for one target. It is safe for concurrent use.
type Stretches struct {
	// Span is the unit's transactions, and Runs has the files that the stretches are in.
	Span
	Runs *Staged

	target int
	counts []int64
	// For each transaction in a run of several, lengths has the length of its chunk, and starts where in the run's chunk
	// that begins. Both are indexed by the transaction's offset in the unit.
	lengths, starts []int32
}

// Stretches returns where the bytes for one target are.
func (c *Compact) Stretches(target int) *Stretches {
	span := Span{First: c.Runs.Transactions[0].Number, Count: c.Count()}
	s := &Stretches{Span: span, Runs: c.Runs, target: target, counts: c.counts}
	s.lengths = make([]int32, span.Count)
	s.starts = make([]int32, span.Count)
	lengths := cursor{data: c.lengths}
	at := int64(0)
	for i, count := range c.counts {
		if count > 1 {
			s.readRun(&lengths, c.Runs.Chunks(i), at, at+count)
		}
		at += count
	}
	return s
}

// readRun notes the target's share of the lengths of a run, which has the given chunks and offsets in the unit.
func (s *Stretches) readRun(lengths *cursor, chunks []Chunk, from, to int64) {
	own := slices.IndexFunc(chunks, func(chunk Chunk) bool { return int(chunk.Target) == s.target })
	start := int32(0)
	for at := from; at < to; at++ {
		for j := range chunks {
			length := lengths.length()
			if j == own {
				s.lengths[at] = length
				s.starts[at] = start
				start += length
			}
		}
	}
}

// Of yields, in the order of a message, the stretches of some of the unit's transactions.
func (s *Stretches) Of(wanted Span) iter.Seq[Stretch] {
	return func(yield func(Stretch) bool) {
		runs := s.Runs.Transactions
		i := sort.Search(len(runs), func(i int) bool { return runs[i].Number > wanted.First }) - 1
		for ; i < len(runs) && runs[i].Number < wanted.End(); i++ {
			for _, chunk := range s.Runs.ChunksFor(i, s.target) {
				stretch := Stretch{Chunk: chunk, Number: runs[i].Number}
				if s.counts[i] > 1 {
					stretch = s.cut(chunk, wanted.Within(Span{First: runs[i].Number, Count: s.counts[i]}))
				}
				if !yield(stretch) {
					return
				}
			}
		}
	}
}

// cut returns the share that some of a run's transactions have of its chunk.
func (s *Stretches) cut(chunk Chunk, share Span) Stretch {
	first := share.First - s.First
	last := first + share.Count - 1
	chunk.Offset += int64(s.starts[first])
	chunk.Length = s.starts[last] + s.lengths[last] - s.starts[first]
	return Stretch{Chunk: chunk, Number: share.First, Lengths: s.lengths[first : last+1]}
}
