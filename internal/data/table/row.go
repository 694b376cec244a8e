package table

import "encoding/binary"

// Row builds the data of a row, one value after another. Like append, each method returns the longer row.
type Row []byte

// Int adds a number, which takes least room if it is small and not negative.
func (r Row) Int(n int64) Row { return binary.AppendUvarint(r, uint64(n)) }

// Bool adds the number 1 or 0.
func (r Row) Bool(b bool) Row {
	if b {
		return append(r, 1)
	}
	return append(r, 0)
}

// Bytes adds a text.
func (r Row) Bytes(b []byte) Row { return append(r.Int(int64(len(b))), b...) }

// String adds a text.
func (r Row) String(s string) Row { return append(r.Int(int64(len(s))), s...) }

// Fields reads the values of a Row in the order in which they were added. Past the end it gives zero values.
type Fields []byte

// Int reads a number.
func (f *Fields) Int() int64 {
	var n uint64
	for i, b := range *f {
		n |= uint64(b&0x7F) << (7 * uint(i) & 63)
		if b < 0x80 {
			*f = (*f)[i+1:]
			return int64(n)
		}
	}
	*f = nil
	return 0
}

// Bytes reads a text without copying it.
func (f *Fields) Bytes() []byte {
	n := min(uint64(f.Int()), uint64(len(*f)))
	b := (*f)[:n:n]
	*f = (*f)[n:]
	return b
}
