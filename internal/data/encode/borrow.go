package encode

import (
	"bytes"
	"encoding/binary"

	"example.com/tranche/internal/data/record"
)

// Most of a long row's output is the row's own values, which the store has already. A borrowing chunk stands for another
// chunk, and says where in the input those values are. Restoring it only copies bytes, so the result does not depend on
// the flow or on the release. It is, with numbers as varints:
//
//	kind   the byte borrowingChunk
//	own    a size, and the bytes that are not borrowed. They mostly repeat from row to row, and so compress well
//	row    the offset of the row in the input, and its size
//	loans  for each borrowed value: how many own bytes come before it, how far after the previous one it stands in the
//	       row (signed), and its size
const borrowingChunk = 2 << 4

const (
	// minLoan is the size of the shortest value that is borrowed, and of the shortest loan.
	minLoan = 3
	// MinSaving is how many bytes borrowing must save to be worth reading the input again.
	MinSaving = 48
	// A value is sought within nearBytes of the one before it, and so much further for each that was not found, up
	// to farBytes. That keeps the search linear.
	nearBytes = 96
	farBytes  = 1024
)

// Borrower makes borrowing chunks. Its zero value is ready, and it is not safe for concurrent use.
type Borrower struct{ own, loans []byte }

// Borrow replaces the chunk that out has from an offset on with a borrowing one, if that is much shorter. The chunk was
// mapped from the cells of a row, which has the given offset and size in the input.
func (b *Borrower) Borrow(out []byte, from int, cells []record.Cell, offset, size int64) []byte {
	if mostSaved(cells) < MinSaving {
		return out
	}
	rest := out[from:]
	own := b.own[:0]
	loans := b.loans[:0]
	reach := nearBytes
	end := 0 // of the previous loan, in the row
	for i := range cells {
		cell := &cells[i]
		found := -1
		if cell.At >= 0 && len(cell.Text) >= minLoan {
			found = bytes.Index(rest[:min(len(rest), reach+len(cell.Text))], cell.Text)
		}
		if found < 0 {
			reach = min(reach+nearBytes+len(cell.Text), farBytes)
			continue
		}
		own = append(own, rest[:found]...)
		loans = binary.AppendUvarint(loans, uint64(found))
		loans = binary.AppendVarint(loans, int64(int(cell.At)-end))
		loans = binary.AppendUvarint(loans, uint64(len(cell.Text)))
		rest = rest[found+len(cell.Text):]
		end = int(cell.At) + len(cell.Text)
		reach = nearBytes
	}
	b.own = append(own, rest...)
	b.loans = loans
	if len(b.own)+len(loans)+MinSaving > len(out)-from || offset > maxNumber {
		return out
	}
	out = AppendSized(append(out[:from], borrowingChunk), b.own)
	out = binary.AppendUvarint(out, uint64(offset))
	out = binary.AppendUvarint(out, uint64(size))
	return append(out, loans...)
}

// mostSaved is what borrowing would save if every value were found, and every loan were as short as one can be.
func mostSaved(cells []record.Cell) (saved int) {
	for i := range cells {
		saved += max(len(cells[i].Text)-minLoan, 0)
	}
	return saved
}

// Borrows reports whether a chunk must be restored before it is joined.
func Borrows(chunk []byte) bool { return len(chunk) > 0 && chunk[0] == borrowingChunk }

// Restore appends the chunk that a borrowing one stands for. It reads the row through input.
func Restore(out, chunk []byte, input func(offset int64, size int) ([]byte, error)) ([]byte, error) {
	r := Reader{Rest: chunk[1:]}
	own := r.Sized()
	offset := r.number()
	size := r.number()
	if r.Err != nil {
		return out, r.Err
	}
	row, err := input(int64(offset), size)
	if err != nil {
		return out, err
	}
	for end := 0; len(r.Rest) > 0; {
		before := r.number()
		zigzag := r.number()
		start := end + (zigzag>>1 ^ -(zigzag & 1))
		end = start + r.number()
		if r.Err != nil || before > len(own) || start < 0 || end > len(row) {
			return out, ErrDamaged
		}
		out = append(append(out, own[:before]...), row[start:end]...)
		own = own[before:]
	}
	return append(out, own...), nil
}
