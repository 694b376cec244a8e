package sealed

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"example.com/tranche/internal/store"
)

const (
	// flushBytes is how much is gathered for one write to the store.
	flushBytes = 512 << 10
	// blocksPerSize is the number of blocks after which they begin to grow.
	blocksPerSize = 4096
	// A block is stored with S2 only if that saves a quarter. After one that does not, only a Huffman code is tried for
	// the next blocksUntried.
	blocksUntried = 15
)

// buffers are the memory of one encoder, or of one read.
type buffers struct{ plain, stored []byte }

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// encoder writes a container. Like the store's own writer it can go on after an error, as when a full disk has room again.
type encoder struct {
	to       io.Writer
	compress bool
	untried  int
	size     int64
	table    []byte
	// plain is the start of the next block, and stored is what is yet to be written. They are nil once released.
	*buffers
}

func (s *Store) newEncoder(name string, to io.Writer) *encoder {
	e := &encoder{to: to, buffers: spareBuffers.Get().(*buffers)}
	e.compress = s.options.Compress != nil && s.options.Compress(name)
	e.plain = e.plain[:0]
	e.stored = append(e.stored[:0], magic...)
	return e
}

// blockSize is the size of the next block: a multiple of minBlock that grows with the object, up to maxBlock.
func (e *encoder) blockSize() int {
	return int(min(max(e.size/blocksPerSize&^(minBlock-1), minBlock), maxBlock))
}

func (e *encoder) Write(p []byte) (taken int, err error) {
	if e.buffers == nil {
		return 0, fs.ErrClosed
	}
	for taken < len(p) {
		if len(e.stored) >= flushBytes {
			// Writes that begin and end on round offsets let the kernel cache the file in large pieces.
			if err := e.flush(len(e.stored) / flushBytes * flushBytes); err != nil {
				return taken, err
			}
		}
		size := e.blockSize()
		next := p[taken:min(len(p), taken+size-len(e.plain))]
		taken += len(next)
		if len(next) == size {
			e.addBlock(next)
			continue
		}
		e.plain = append(e.plain, next...)
		if len(e.plain) == size {
			e.addBlock(e.plain)
			e.plain = e.plain[:0]
		}
	}
	return taken, nil
}

func (e *encoder) addBlock(plain []byte) {
	start := len(e.stored)
	if !e.appendCompressed(plain) {
		e.stored = append(e.stored, plain...)
	}
	stored := e.stored[start:]
	e.table = binary.LittleEndian.AppendUint32(e.table, uint32(len(stored)))
	e.table = binary.LittleEndian.AppendUint32(e.table, uint32(len(plain)))
	e.table = binary.LittleEndian.AppendUint32(e.table, crc32.Checksum(stored, castagnoli))
	e.size += int64(len(plain))
}

// appendCompressed adds a block in compressed form, and reports whether it has. An object of less than one block is
// never compressed, so that a person can read it.
func (e *encoder) appendCompressed(plain []byte) bool {
	if !e.compress || e.size+int64(len(plain)) < minBlock {
		return false
	}
	if e.appendS2(plain) {
		return true
	}
	var shrunk bool
	e.stored, shrunk = appendHuffman(e.stored, plain)
	return shrunk
}

func (e *encoder) appendS2(plain []byte) bool {
	if e.untried > 0 {
		e.untried--
		return false
	}
	start := len(e.stored)
	e.stored = slices.Grow(e.stored, s2.MaxEncodedLen(len(plain)))
	size := len(s2.Encode(e.stored[start:cap(e.stored)], plain))
	if 4*size > 3*len(plain) {
		e.untried = blocksUntried
		return false
	}
	e.stored = e.stored[:start+size]
	return true
}

func (e *encoder) flush(size int) error {
	n, err := e.to.Write(e.stored[:size])
	e.stored = e.stored[:copy(e.stored, e.stored[n:])]
	return err
}

// finish writes the last block, the table and the footer.
func (e *encoder) finish() error {
	if e.buffers == nil {
		return fs.ErrClosed
	}
	if len(e.plain) > 0 {
		e.addBlock(e.plain)
	}
	e.table = binary.LittleEndian.AppendUint32(e.table, uint32(len(e.table)/entrySize))
	e.table = binary.LittleEndian.AppendUint32(e.table, crc32.Checksum(e.table, castagnoli))
	e.stored = append(append(e.stored, e.table...), magic...)
	return e.flush(len(e.stored))
}

func (e *encoder) release() {
	if e.buffers != nil {
		spareBuffers.Put(e.buffers)
		e.buffers = nil
	}
}

// writer is a store.Writer of a container.
type writer struct {
	*encoder
	object store.Writer
}

func (w *writer) Commit() error {
	defer w.Abort()
	if err := w.finish(); err != nil {
		return err
	}
	return w.object.Commit()
}

func (w *writer) Abort() {
	w.release()
	w.object.Abort()
}
