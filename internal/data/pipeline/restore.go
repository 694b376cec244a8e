package pipeline

import (
	"iter"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/store"
)

// restoredBytes is about the most that is restored at a time.
const restoredBytes = 256 << 10

// restored gives chunks with the values that they have borrowed from the input. See encode.Borrower.
func (d *Document) restored(chunks iter.Seq2[Chunk, error]) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		r := restorer{input: store.NewWindow(d.source.Input)}
		for chunk, err := range chunks {
			var more bool
			switch {
			case err != nil || !anyBorrows(chunk):
				more = yield(chunk, err)
			case chunk.Lengths == nil:
				r.data, err = encode.Restore(r.data[:0], chunk.Data, r.input.Bytes)
				chunk.Data = r.data
				more = yield(chunk, err)
			default:
				more = r.yieldSeveral(chunk, yield)
			}
			if !more {
				return
			}
		}
	}
}

func anyBorrows(chunk Chunk) bool {
	if chunk.Lengths == nil {
		return encode.Borrows(chunk.Data)
	}
	rest := chunk.Data
	for _, length := range chunk.Lengths {
		if encode.Borrows(rest[:length]) {
			return true
		}
		rest = rest[length:]
	}
	return false
}

// restorer is the memory of one pass over chunks.
type restorer struct {
	input   *store.Window
	data    []byte
	lengths []int32
}

// yieldSeveral restores a chunk that has Lengths, and reports whether to go on.
func (r *restorer) yieldSeveral(several Chunk, yield func(Chunk, error) bool) bool {
	rest := several.Data
	r.data = r.data[:0]
	r.lengths = r.lengths[:0]
	for i, length := range several.Lengths {
		if err := r.add(rest[:length]); err != nil {
			yield(Chunk{}, err)
			return false
		}
		rest = rest[length:]
		if len(r.data) < restoredBytes && i+1 < len(several.Lengths) {
			continue
		}
		first := several.Number + int64(i+1-len(r.lengths))
		if !yield(Chunk{Number: first, Section: several.Section, Part: several.Part, Data: r.data, Lengths: r.lengths}, nil) {
			return false
		}
		r.data = r.data[:0]
		r.lengths = r.lengths[:0]
	}
	return true
}

func (r *restorer) add(chunk []byte) (err error) {
	from := len(r.data)
	if encode.Borrows(chunk) {
		r.data, err = encode.Restore(r.data, chunk, r.input.Bytes)
	} else {
		r.data = append(r.data, chunk...)
	}
	r.lengths = append(r.lengths, int32(len(r.data)-from))
	return err
}
