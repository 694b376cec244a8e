// Package chunks reads staged bytes. A chunk is the part of a message that one transaction gives, and the ledger says
// in which file and where each one is. A file that is missing or too short is reported as *store.Damage.
package chunks

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Reader reads chunks, quickly if they are in the order in which they were staged. It is not safe for concurrent use.
type Reader struct {
	Store store.Store
	open  []openFile // most recently opened last
}

type openFile struct {
	name   string
	object store.Object
	window *store.Window
}

// maxOpenFiles is enough to go back and forth between the rounds of a replayed unit.
const maxOpenFiles = 2

// Read returns bytes that are valid until the next call.
func (r *Reader) Read(ctx context.Context, staged *ledger.Staged, chunk ledger.Chunk) ([]byte, error) {
	name := staged.Files[chunk.File].Name
	window, err := r.windowOn(ctx, name)
	if err != nil {
		return nil, err
	}
	data, err := window.Bytes(chunk.Offset, int(chunk.Length))
	return data, CutShort(name, err)
}

func (r *Reader) windowOn(ctx context.Context, name string) (*store.Window, error) {
	for i := len(r.open) - 1; i >= 0; i-- {
		if r.open[i].name == name {
			return r.open[i].window, nil
		}
	}
	object, err := r.Store.Open(ctx, name)
	if err != nil {
		return nil, store.MustExist(name, err)
	}
	window := store.NewWindow(object)
	if len(r.open) == maxOpenFiles {
		_ = r.open[0].object.Close() // It was only read.
		window = r.open[0].window
		window.Move(object)
		r.open = append(r.open[:0], r.open[1:]...)
	}
	r.open = append(r.open, openFile{name: name, object: object, window: window})
	return window, nil
}

// Close closes the files. The reader can be used again, and then opens them anew.
func (r *Reader) Close() {
	for _, file := range r.open {
		_ = file.object.Close() // It was only read.
	}
	r.open = nil
}

// CutShort turns the error for a range that leaves its object into damage.
func CutShort(name string, err error) error {
	if errors.Is(err, store.ErrRange) {
		return &store.Damage{Name: name, Cause: "is cut short"}
	}
	return err
}

// AsTail returns a record with its length after it, for the end of an object.
func AsTail(record []byte) []byte {
	return binary.LittleEndian.AppendUint32(record, uint32(len(record)))
}

// ReadTail reads the record that an object ends with, as AsTail gave it.
func ReadTail(ctx context.Context, s store.Store, name string) ([]byte, error) {
	object, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	window := store.NewWindow(object)
	length, err := window.Bytes(object.Size()-4, 4)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	size := int(binary.LittleEndian.Uint32(length))
	record, err := window.Bytes(object.Size()-4-int64(size), size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return record, nil
}

// Copy writes a whole object. It reads much at a time, since each read may be a request to a server.
func Copy(to io.Writer, object store.Object) error {
	buffer := make([]byte, max(1, min(object.Size(), 4<<20)))
	// The wrapper hides a ReadFrom method, which would use a small buffer of its own.
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, io.NewSectionReader(object, 0, object.Size()), buffer)
	return err
}
