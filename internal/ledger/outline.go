package ledger

import "slices"

// mostRuns bounds the memory of an outline.
const mostRuns = 64

// Outline returns the unit with one transaction for each run of like ones, or nil if there are many runs or transactions
// have messages of their own. It has the same tally under any whole, and is small enough to keep, so that a change in
// the batches does not call for reading every unit again. It has no keys, and its chunks are not to be read.
func (u *Unit) Outline() *Unit {
	if u.Staged == nil || len(u.outputs) > 0 || slices.ContainsFunc(u.plan.Outputs(), func(output Output) bool { return output.Kind != Rejects && !u.plan.Batched(output) }) {
		return nil
	}
	outline := *u
	outline.Staged = &Staged{Files: u.Files}
	outline.runs = nil
	for i, t := range u.Transactions {
		chunks := u.Chunks(i)
		if i > 0 && !u.Invalid(i) && slices.EqualFunc(chunks, u.Chunks(i-1), func(a, b Chunk) bool { return a.Target == b.Target && a.File == b.File }) {
			outline.runs[len(outline.runs)-1]++
			continue
		}
		outline.Add(t, nil)
		outline.runs = append(outline.runs, 1)
		for j, chunk := range chunks {
			if j == 0 || chunk.Target != chunks[j-1].Target {
				outline.AddChunk(chunk)
			}
		}
		if len(outline.runs) > mostRuns {
			return nil
		}
	}
	return &outline
}

// Run returns the numbers of the transactions that the one at index i stands for, from first up to end.
func (u *Unit) Run(i int) (first, end int64) {
	first = u.Transactions[i].Number
	if u.runs == nil {
		return first, first + 1
	}
	return first, first + u.runs[i]
}

// batchedAlike counts the transactions from first on, up to end, that are in the same batches of the whole as first.
func (u *Unit) batchedAlike(first, end int64) int64 {
	for i := 0; end > first+1 && i < len(u.series); i++ {
		s := u.series[i]
		member := s.has(first)
		if member && s.Max != 0 {
			end = min(end, first+s.Max-s.rank(first)%s.Max)
		}
		for number := first + 1; number < end; number++ {
			if s.has(number) != member {
				end = number
			} else if at := number / 8; number%8 == 0 && at < int64(len(s.Members)) && (s.Members[at] == 0 || s.Members[at] == 0xFF) {
				number += 7
			}
		}
	}
	return end - first
}
