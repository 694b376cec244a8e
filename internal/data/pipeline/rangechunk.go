package pipeline

import (
	"context"
	"errors"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/data/table"
)

// A target that takes the source's own bytes stages a range chunk: this version, the part's own range, and a tally.
const rangeChunkVersion = 1

var errRangeChunk = errors.New("staged output is damaged, or from another version or flow")

func appendRangeChunk(row table.Row, own split.Range, tally *encode.Tally) table.Row {
	row = row.Int(rangeChunkVersion).Int(own.From).Int(own.To - own.From).Int(tally.Count)
	var digits [40]byte
	for _, total := range tally.Totals {
		row = row.Bytes(total.Append(digits[:0]))
	}
	return row
}

// readRangeChunk returns a chunk's range, and adds its tally to sum unless that is nil.
func readRangeChunk(f table.Fields, sum *encode.Tally) (own split.Range, err error) {
	if f.Int() != rangeChunkVersion {
		return own, errRangeChunk
	}
	own.From = f.Int()
	own.To = own.From + f.Int()
	if sum == nil {
		return own, nil
	}
	sum.Count += f.Int()
	for i := 0; len(f) > 0; i++ {
		total, err := decimal.Parse(f.Bytes())
		if err != nil {
			return own, errRangeChunk
		}
		if i == len(sum.Totals) {
			sum.Totals = append(sum.Totals, decimal.Decimal{})
		}
		sum.Totals[i] = sum.Totals[i].Add(total)
	}
	return own, nil
}

// add adds a chunk's tally to sum.
func (t *target) add(sum *encode.Tally, chunk Chunk) error {
	if !t.passes {
		return sum.Add(chunk.Data)
	}
	_, err := readRangeChunk(chunk.Data, sum)
	return err
}

// partRanges returns the ranges of the input that make up a part: its own, and all of the transaction but its lines.
func (d *Document) partRanges(ctx context.Context, ranges []split.Range, t *split.Transaction, own split.Range) ([]split.Range, error) {
	if own.From == t.Offset && own.To == t.End {
		return append(ranges, own), nil
	}
	gaps := d.index.Gaps(d.index.Depth(), t.Offset)
	for gaps.Next(ctx, own.To) {
		if gaps.From < own.From { // a mark is never inside a gap
			ranges = append(ranges, gaps.Range)
		}
	}
	ranges = append(ranges, own)
	for gaps.Next(ctx, t.End) {
		ranges = append(ranges, gaps.Range)
	}
	return ranges, gaps.Err()
}
