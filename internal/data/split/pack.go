package split

import (
	"bytes"
	"cmp"
	"context"
	"sort"
)

const (
	packsPerDocument = 16
	minPack          = 256 << 10
	maxPack          = 32 << 20
)

// Pack is consecutive transactions that travel together.
type Pack struct {
	First        Transaction
	Count, Bytes int64
}

func (ix *Index) packSize() int64 { return min(max(ix.size/packsPerDocument, minPack), maxPack) }

// Packs returns up to limit packs from a transaction on. Unless packed, each holds one transaction, and otherwise at
// most so many.
func (ix *Index) Packs(ctx context.Context, packed bool, most, from int64, limit int) ([]Pack, error) {
	var packs []Pack
	e := ix.Entries(from)
	for len(packs) < limit && e.Next(ctx) {
		last := e.Transaction
		if packed {
			var err error
			last, err = ix.lastWithin(ctx, e.Transaction, e.Offset+ix.packSize(), most)
			if err != nil {
				return nil, err
			}
		}
		first := e.Transaction
		first.Key = bytes.Clone(first.Key)
		packs = append(packs, Pack{First: first, Count: last.Number - e.Number + 1, Bytes: last.End - e.Offset})
		if last.Number > e.Number {
			e = ix.Entries(last.Number + 1)
		}
	}
	return packs, e.Err()
}

// lastWithin returns the last of up to count transactions from first on that ends by an offset, or else first.
// It reads a few blocks of the index, however many the transactions fill.
func (ix *Index) lastWithin(ctx context.Context, first Transaction, end, count int64) (last Transaction, err error) {
	last = first
	sort.Search(int(min(count-1, ix.Transactions-first.Number)), func(i int) bool {
		t, failure := ix.Transaction(ctx, first.Number+1+int64(i))
		err = cmp.Or(err, failure)
		if err != nil || t.End > end {
			return true
		}
		last = t
		return false
	})
	return last, err
}

// Slices is the number of slices, each of about a pack's size, in which a transaction can be mapped.
func (ix *Index) Slices(t *Transaction) int {
	if t.Parts > MaxParts {
		return 1
	}
	return int(min((t.End-t.Offset-1)/ix.packSize()+1, t.Parts))
}

// SliceStart returns where a slice of a transaction with several parts begins, which is where the one before ends.
// A slice may be empty.
func (ix *Index) SliceStart(ctx context.Context, t *Transaction, slice int) (Boundary, error) {
	if slice == 0 {
		return t.Start(), nil
	}
	from := t.End
	slices := ix.Slices(t)
	if slice < slices {
		from = t.Offset + (t.End-t.Offset)/int64(slices)*int64(slice)
	}
	for boundaries := ix.Boundaries(from - 1); ; {
		m, err := boundaries.Next(ctx)
		if err != nil {
			return Boundary{}, err
		}
		if m.Enters {
			return m, nil
		}
	}
}

// Start is the boundary of a transaction's first part.
func (t *Transaction) Start() Boundary {
	return Boundary{Offset: t.Offset, Part: 1, Tag: t.Offset, Line: t.Line}
}
