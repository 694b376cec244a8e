package stage

import (
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
)

// refill is a stage that writes chunks to the positions that a published record gives them.
type refill struct {
	file      []byte
	positions map[chunkID][]ledger.Chunk // in the order in which they were staged
	numbers   map[int64]bool
	missing   int
	number    int64 // of the transaction in hand
}

type chunkID struct {
	number                int64
	target, section, part int
}

func newRefill(staged *ledger.Staged, file int32) *refill {
	r := &refill{positions: map[chunkID][]ledger.Chunk{}, numbers: map[int64]bool{}}
	var size int64
	for i, t := range staged.Transactions {
		for _, chunk := range staged.Chunks(i) {
			if chunk.File != file {
				continue
			}
			id := chunkID{t.Number, int(chunk.Target), int(chunk.Section), int(chunk.Part)}
			r.positions[id] = append(r.positions[id], chunk)
			r.numbers[t.Number] = true
			r.missing++
			size = max(size, chunk.Offset+int64(chunk.Length))
		}
	}
	r.file = make([]byte, size)
	return r
}

func (r *refill) Transaction(number int64, _ []byte, _ int64, _ int) error {
	r.number = number
	return nil
}

func (r *refill) Chunk(target, section, part int, data []byte) error {
	id := chunkID{r.number, target, section, part}
	positions := r.positions[id]
	if len(positions) == 0 {
		return nil
	}
	r.positions[id] = positions[1:]
	if int(positions[0].Length) == len(data) {
		copy(r.file[positions[0].Offset:], data)
		r.missing--
	}
	return nil
}

func (r *refill) Invalid(problems []problem.Problem) error {
	return r.Chunk(ledger.Problems, 0, 0, ledger.AppendProblems(nil, problems))
}
