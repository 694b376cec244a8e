// Package table keeps an index in the store: numbered tables of rows, each table sorted by an integer key.
//
// An index is written in one pass, with checkpoints to resume from, as one object per checkpoint. The same rows and
// checkpoints give the same objects, so two writers of one index may run at once. Memory is bounded on both sides.
package table

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"

	"example.com/tranche/internal/store"
)

const (
	version   = 1
	blockSize = 32 << 10
	fullSize  = 4 << 20 // of rows that wait for a checkpoint

	lastObject = -1
)

// An object is blocks, then its footer as JSON, then the footer's length in four bytes.
type footer struct {
	Version int             `json:"version"`
	Blocks  []place         `json:"blocks"` // its own, or in the last object all
	State   json.RawMessage `json:"state"`
}

// place says where a block is. A block is rows of one table: key less the previous key, length and data.
type place struct {
	Table  int    `json:"t"`
	Last   int64  `json:"k"` // key
	Object int    `json:"o"`
	Offset int64  `json:"a"`
	Size   int    `json:"n"`
	Sum    uint32 `json:"c"`
	Rows   int    `json:"r"`
}

func objectName(folder string, object int) string {
	if object == lastObject {
		return folder + "/index"
	}
	return fmt.Sprintf("%s/index-%06d", folder, object)
}

// Writer writes an index.
type Writer struct {
	store   store.Store
	folder  string
	object  int
	tables  []openBlock
	sealed  []byte // blocks of the object in hand
	spare   []byte // the previous object's buffer
	places  []place
	written int        // places that are in earlier objects
	saving  chan error // of the checkpoint on its way to the store
}

type openBlock struct {
	rows  []byte
	last  int64
	count int
}

// Finished reports whether the index in folder is complete.
func Finished(ctx context.Context, s store.Store, folder string) (bool, error) {
	return s.Exists(ctx, objectName(folder, lastObject))
}

// Discard removes one object of an index, and the last one with it, so that writing the index again goes on from the
// checkpoint before. Readers that are open stay good, since the same objects come back.
func Discard(ctx context.Context, s store.Store, name string) error {
	if err := s.Delete(ctx, objectName(path.Dir(name), lastObject)); err != nil {
		return err
	}
	return s.Delete(ctx, name)
}

// Resume begins an index, or continues it and fills state from the last checkpoint. The caller must Close the writer.
func Resume[State any](ctx context.Context, s store.Store, folder string, state *State) (*Writer, error) {
	w := &Writer{store: s, folder: folder}
	var saved json.RawMessage
	for ; ; w.object++ {
		f, err := readFooter(ctx, s, objectName(folder, w.object))
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return nil, err
		}
		w.places = append(w.places, f.Blocks...)
		saved = f.State
	}
	w.written = len(w.places)
	if saved == nil {
		return w, nil
	}
	return w, json.Unmarshal(saved, state)
}

// Append adds a row. The keys of a table never fall.
func (w *Writer) Append(table int, key int64, data []byte) {
	for table >= len(w.tables) {
		w.tables = append(w.tables, openBlock{})
	}
	b := &w.tables[table]
	b.rows = append(Row(b.rows).Int(key-b.last).Int(int64(len(data))), data...)
	b.last = key
	b.count++
	if len(b.rows) >= blockSize {
		w.seal(table)
	}
}

func (w *Writer) seal(table int) {
	b := &w.tables[table]
	if len(b.rows) == 0 {
		return
	}
	w.places = append(w.places, place{table, b.last, w.object, int64(len(w.sealed)), len(b.rows), crc32.ChecksumIEEE(b.rows), b.count})
	w.sealed = append(w.sealed, b.rows...)
	b.rows = b.rows[:0]
	b.last = 0
	b.count = 0
}

// Full reports that the rows in memory call for a checkpoint.
func (w *Writer) Full() bool { return len(w.sealed) >= fullSize }

// Checkpoint saves the rows so far with state, in the background. Its error may be the previous checkpoint's.
func (w *Writer) Checkpoint(ctx context.Context, state any) error {
	data, err := w.finishObject(state, false)
	if err != nil {
		return err
	}
	name := objectName(w.folder, w.object)
	saving := make(chan error, 1)
	go func() { saving <- w.put(ctx, name, data) }()
	w.object++
	w.written = len(w.places)
	w.saving = saving
	w.sealed = w.spare[:0]
	w.spare = data
	return nil
}

// Finish completes the index. Open returns state.
func (w *Writer) Finish(ctx context.Context, state any) error {
	data, err := w.finishObject(state, true)
	if err != nil {
		return err
	}
	return w.put(ctx, objectName(w.folder, lastObject), data)
}

// Close waits for the latest checkpoint.
func (w *Writer) Close() error {
	saving := w.saving
	w.saving = nil
	if saving == nil {
		return nil
	}
	return <-saving
}

func (w *Writer) finishObject(state any, last bool) ([]byte, error) {
	for table := range w.tables {
		w.seal(table)
	}
	f := footer{Version: version, Blocks: w.places[w.written:]}
	if last {
		for i := range f.Blocks {
			f.Blocks[i].Object = lastObject
		}
		f.Blocks = w.places
	}
	var err error
	f.State, err = json.Marshal(state)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(append(w.sealed, text...), uint32(len(text))), w.Close()
}

func (w *Writer) put(ctx context.Context, name string, data []byte) error {
	if err := store.Put(ctx, w.store, name, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
