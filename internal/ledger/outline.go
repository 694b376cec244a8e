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
	if u.Staged == nil || len(u.outputs) > 0 || u.plan.HasOwnMessages() {
		return nil
	}
	outline := *u
	outline.Staged = &Staged{Files: u.Files}
	outline.runs = nil
	for i, t := range u.Transactions {
		chunks := u.Chunks(i)
		first, end := u.Run(i)
		if i > 0 && !u.Invalid(i) && slices.EqualFunc(chunks, u.Chunks(i-1), sameTargetAndFile) {
			outline.runs[len(outline.runs)-1] += end - first
			continue
		}
		outline.Add(t, nil)
		outline.runs = append(outline.runs, end-first)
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

// HasOwnMessages reports whether a valid transaction may have a message that is no batch.
func (p *Plan) HasOwnMessages() bool {
	return slices.ContainsFunc(p.Outputs(), func(output Output) bool { return output.Kind != Rejects && !p.Batched(output) })
}

func sameTargetAndFile(a, b Chunk) bool { return a.Target == b.Target && a.File == b.File }

// Run returns the numbers of the transactions that the one at index i stands for, from first up to but not including
// end. In a unit that Load has read, that is only itself.
func (u *Unit) Run(i int) (first, end int64) {
	first = u.Transactions[i].Number
	if u.runs == nil {
		return first, first + 1
	}
	return first, first + u.runs[i]
}

// BatchedAlike counts how many transactions in a row, from first and before end, are in the same batches as first. The
// unit is the whole.
func (u *Unit) BatchedAlike(first, end int64) int64 {
	if end <= first+1 {
		return end - first
	}
	// The ends of batches come first. They are known at once, and they keep the search for other changes short.
	for _, series := range u.series {
		for _, s := range series {
			if s.Max != 0 && s.has(first) {
				end = min(end, first+s.Max-s.rank(first)%s.Max)
			}
		}
	}
	for _, series := range u.series {
		for _, s := range series {
			end = s.nextChange(first, end)
		}
	}
	return end - first
}
