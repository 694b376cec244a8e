package store

import (
	"fmt"
	"io"
)

const (
	minReadAhead = 16 << 10
	maxReadAhead = 4 << 20
)

// ErrRange is the error for a range that leaves its object, as opposed to a transfer that broke off.
var ErrRange = fmt.Errorf("the range leaves the object: %w", io.ErrUnexpectedEOF)

// Window reads ranges of an object through a buffer. The longer the reads keep moving forward, the further it reads
// ahead. So a pass over the object takes few requests, and a single look-up stays cheap. It is not safe for concurrent
// use.
type Window struct {
	object Object
	// buffer holds the object's bytes from the offset start on.
	start  int64
	buffer []byte
	// ahead is how much the next read of the object fetches, at least.
	ahead int
}

// NewWindow returns a window on o, which stays the caller's to close.
func NewWindow(o Object) *Window { return &Window{object: o} }

// Move turns the window to another object, and keeps its buffer.
func (w *Window) Move(o Object) { *w = Window{object: o, buffer: w.buffer[:0]} }

// Bytes returns a range that is valid until the next call. One that leaves the object is ErrRange.
func (w *Window) Bytes(offset int64, length int) ([]byte, error) {
	from := offset - w.start
	if from >= 0 && length >= 0 && from <= int64(len(w.buffer)-length) {
		return w.buffer[from:][:length:length], nil
	}
	if err := w.fill(offset, length); err != nil {
		return nil, err
	}
	return w.buffer[:length:length], nil
}

// fill makes the buffer begin at offset, with at least length bytes. It keeps those that it has already.
func (w *Window) fill(offset int64, length int) error {
	size := w.object.Size()
	if offset < 0 || length < 0 || offset > size-int64(length) {
		return fmt.Errorf("%d bytes at %d of an object of %d: %w", length, offset, size, ErrRange)
	}
	end := w.start + int64(len(w.buffer))
	if len(w.buffer) > 0 && offset >= w.start && offset <= end+int64(w.ahead) {
		w.ahead = min(4*w.ahead, maxReadAhead)
	} else {
		w.ahead = minReadAhead
	}
	var kept []byte
	if offset >= w.start && offset < end {
		kept = w.buffer[offset-w.start:]
	}
	wanted := int(min(int64(max(length, w.ahead)), size-offset))
	if wanted > cap(w.buffer) {
		w.buffer = make([]byte, wanted)
	}
	w.start = offset
	w.buffer = w.buffer[:wanted]
	have := copy(w.buffer, kept)
	n, err := w.object.ReadAt(w.buffer[have:], offset+int64(have))
	if have+n < wanted {
		w.buffer = w.buffer[:0]
		if err == io.EOF {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	return nil
}
