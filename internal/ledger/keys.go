package ledger

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// keyFrameBytes is about the size of a frame of a key list.
const keyFrameBytes = 512 << 10

// Position is where a transaction is in its document.
type Position struct{ Number, Line int64 }

// KeyWriter writes a key list, which has the business key and the line of each of a document's transactions. It lets a
// transaction be found by its key. The list is one object however many units there are. It is written before any of
// them, and is kept when the payloads are purged.
type KeyWriter struct {
	to    io.Writer
	frame []byte
	// line is that of the last transaction in the frame. Each line is stored as the difference from the one before.
	line int64
}

// NewKeyWriter begins a key list.
func NewKeyWriter(to io.Writer) *KeyWriter { return &KeyWriter{to: to} }

// Add adds the next transaction.
func (w *KeyWriter) Add(at Position, key []byte) error {
	if len(w.frame) == 0 {
		w.frame = appendNumber(beginFrame(w.frame), at.Number)
		w.line = 0
	}
	w.frame = appendNumber(w.frame, at.Line-w.line)
	w.frame = appendText(w.frame, key)
	w.line = at.Line
	if len(w.frame) < keyFrameBytes {
		return nil
	}
	return w.Flush()
}

// Flush writes what has been added.
func (w *KeyWriter) Flush() error {
	if len(w.frame) == 0 {
		return nil
	}
	_, err := w.to.Write(endFrame(w.frame))
	w.frame = w.frame[:0]
	return err
}

// KeyFinder searches key lists, one at a time.
type KeyFinder struct {
	// Key is the key to find.
	Key []byte
	// Longer, unless nil, hears of each transaction whose key begins with Key and is longer. It must not keep the key.
	Longer func(at Position, key []byte)

	frame []byte
}

// Find visits the transactions of a list that have the key.
func (f *KeyFinder) Find(list io.ReaderAt, size int64, visit func(Position)) error {
	var header [frameHeader]byte
	for offset := int64(0); offset < size; offset += int64(len(f.frame)) {
		n, err := list.ReadAt(header[:], offset)
		if n < len(header) {
			return err
		}
		length := int64(binary.LittleEndian.Uint32(header[:]))
		if length > size-offset {
			return errDamaged
		}
		f.frame = slices.Grow(f.frame[:0], int(length))[:length]
		n, err = list.ReadAt(f.frame, offset)
		if n < len(f.frame) {
			return err
		}
		if err := f.findInFrame(visit); err != nil {
			return err
		}
	}
	return nil
}

func (f *KeyFinder) findInFrame(visit func(Position)) error {
	body, _, err := cutFrame(f.frame)
	if err != nil {
		return err
	}
	c := cursor{data: body}
	for at := (Position{Number: c.number()}); c.more(); at.Number++ {
		at.Line += c.number()
		key := c.text()
		switch {
		case !bytes.HasPrefix(key, f.Key):
		case len(key) == len(f.Key):
			visit(at)
		case f.Longer != nil:
			f.Longer(at, key)
		}
	}
	return c.err()
}
