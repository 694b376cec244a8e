package ledger

import "slices"

// maxRuns bounds the memory of an outline.
const maxRuns = 64

// Outline returns a small stand-in for the unit, which has the same tally under any whole. It is kept in memory, so
// that a change in the batches does not require reading every unit again. It has one transaction for each run of
// transactions that go to the same targets. It has no keys, and its chunks must not be read.
//
// Outline returns nil if there are too many runs, or if the unit's transactions have messages of their own.
func (u *Unit) Outline() *Unit {
	hasOwnMessages := func(output Output) bool { return output.Kind != Rejects && !u.plan.Batched(output) }
	if u.Staged == nil || len(u.outputs) > 0 || slices.ContainsFunc(u.plan.Outputs(), hasOwnMessages) {
		return nil
	}
	outline := *u
	outline.Staged = &Staged{Files: u.Files}
	outline.runs = nil
	for i, t := range u.Transactions {
		chunks := u.Chunks(i)
		if i > 0 && !u.Invalid(i) && slices.EqualFunc(chunks, u.Chunks(i-1), sameTargetAndFile) {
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
		if len(outline.runs) > maxRuns {
			return nil
		}
	}
	return &outline
}

func sameTargetAndFile(a, b Chunk) bool { return a.Target == b.Target && a.File == b.File }

// Run returns the numbers of the transactions that the one at index i stands for, from first up to but not including
// end. Outside an outline, that is only itself.
func (u *Unit) Run(i int) (first, end int64) {
	first = u.Transactions[i].Number
	if u.runs == nil {
		return first, first + 1
	}
	return first, first + u.runs[i]
}

// batchedAlike counts how many transactions in a row, from first and before end, are in the same batches as first. The
// unit is the whole.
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
				break
			}
			// A byte whose eight transactions are all members, or all not, is passed in one step.
			at := number / 8
			if number%8 == 0 && at < int64(len(s.Members)) && (s.Members[at] == 0 || s.Members[at] == 0xFF) {
				number += 7
			}
		}
	}
	return end - first
}
