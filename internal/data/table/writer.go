// Package table keeps an index in the store: numbered tables of rows, each table sorted by an integer key.
//
// An index is written in one pass. Each checkpoint becomes one object in the store, and writing can resume from the
// last one. A final object lists the blocks of all the others. The same rows and checkpoints always give the same
// objects, so two writers of one index may run at once. Neither writing nor reading holds all rows in memory.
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
	// version is written into every object. Version 2 lets a row stand for a run of transactions, which a reader of
	// version 1 would take for one. What version 1 wrote means the same in version 2.
	version   = 2
	blockSize = 32 << 10
	// fullSize is how many bytes of rows may wait in memory for a checkpoint.
	fullSize = 4 << 20

	// lastObject is the number of the object that Finish writes.
	lastObject = -1
)

// footer ends an object. An object consists of blocks, then its footer as JSON, then the footer's length in four bytes.
type footer struct {
	Version int `json:"version"`
	// Blocks lists the object's own blocks. The last object lists those of the whole index.
	Blocks []blockInfo     `json:"blocks"`
	State  json.RawMessage `json:"state"`
}

// blockInfo says where a block is. A block holds consecutive rows of one table. Each row is the difference from the
// previous row's key, the length of its data, and the data.
type blockInfo struct {
	Table  int    `json:"t"`
	Last   int64  `json:"k"` // the key of the last row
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
	store  store.Store
	folder string
	object int
	tables []openBlock
	// finished has the finished blocks of the object that is being built.
	finished []byte
	// spare is the previous object's buffer, which is reused once that object is saved.
	spare  []byte
	blocks []blockInfo
	// written counts the blocks that are in earlier objects.
	written int
	// pendingSave gets the result of the checkpoint that is on its way to the store.
	pendingSave chan error
}

// openBlock is the block that a table's next row goes into.
type openBlock struct {
	rows  []byte
	last  int64
	count int
}

// Finished reports whether the index in folder is complete.
func Finished(ctx context.Context, s store.Store, folder string) (bool, error) {
	return s.Exists(ctx, objectName(folder, lastObject))
}

// Discard removes a damaged object of an index, and the last object with it. Writing the index again then resumes from
// the checkpoint before. Open readers stay valid, since the same objects are written again.
func Discard(ctx context.Context, s store.Store, name string) error {
	if err := s.Delete(ctx, objectName(path.Dir(name), lastObject)); err != nil {
		return err
	}
	return s.Delete(ctx, name)
}

// Resume begins an index. If the store has checkpoints of it, Resume continues from the last one and fills state from
// that. The caller must Close the writer.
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
		w.blocks = append(w.blocks, f.Blocks...)
		saved = f.State
	}
	w.written = len(w.blocks)
	if saved == nil {
		return w, nil
	}
	if err := json.Unmarshal(saved, state); err != nil {
		return nil, fmt.Errorf("reading the checkpoint in %s: %w", folder, err)
	}
	return w, nil
}

// Append adds a row to a table. Its key must not be less than the previous row's.
func (w *Writer) Append(table int, key int64, data []byte) {
	for table >= len(w.tables) {
		w.tables = append(w.tables, openBlock{})
	}
	b := &w.tables[table]
	b.rows = append(Row(b.rows).Int(key-b.last).Int(int64(len(data))), data...)
	b.last = key
	b.count++
	if len(b.rows) >= blockSize {
		w.finishBlock(table)
	}
}

func (w *Writer) finishBlock(table int) {
	b := &w.tables[table]
	if len(b.rows) == 0 {
		return
	}
	w.blocks = append(w.blocks, blockInfo{table, b.last, w.object, int64(len(w.finished)), len(b.rows), crc32.ChecksumIEEE(b.rows), b.count})
	w.finished = append(w.finished, b.rows...)
	b.rows = b.rows[:0]
	b.last = 0
	b.count = 0
}

// Full reports whether so many rows are in memory that the caller should make a checkpoint.
func (w *Writer) Full() bool { return len(w.finished) >= fullSize }

// Checkpoint saves the rows so far, with the state that Resume will return. It saves in the background, so a failure is
// returned by the next call of Checkpoint, Finish or Close.
func (w *Writer) Checkpoint(ctx context.Context, state any) error {
	data, err := w.finishObject(state, false)
	if err != nil {
		return err
	}
	name := objectName(w.folder, w.object)
	pendingSave := make(chan error, 1)
	go func() { pendingSave <- w.put(ctx, name, data) }()
	w.object++
	w.written = len(w.blocks)
	w.pendingSave = pendingSave
	w.finished = w.spare[:0]
	w.spare = data
	return nil
}

// Finish completes the index, with the state that Open will return.
func (w *Writer) Finish(ctx context.Context, state any) error {
	data, err := w.finishObject(state, true)
	if err != nil {
		return err
	}
	return w.put(ctx, objectName(w.folder, lastObject), data)
}

// Close waits until the latest checkpoint is saved.
func (w *Writer) Close() error {
	pendingSave := w.pendingSave
	w.pendingSave = nil
	if pendingSave == nil {
		return nil
	}
	return <-pendingSave
}

// finishObject returns the bytes of the object that is being built, once the previous one is saved.
func (w *Writer) finishObject(state any, last bool) ([]byte, error) {
	for table := range w.tables {
		w.finishBlock(table)
	}
	f := footer{Version: version, Blocks: w.blocks[w.written:]}
	if last {
		for i := range f.Blocks {
			f.Blocks[i].Object = lastObject
		}
		f.Blocks = w.blocks
	}
	var err error
	f.State, err = json.Marshal(state)
	if err != nil {
		return nil, fmt.Errorf("encoding the state of the index: %w", err)
	}
	text, err := json.Marshal(f)
	if err != nil {
		return nil, fmt.Errorf("encoding the footer of the index: %w", err)
	}
	data := append(w.finished, text...)
	data = binary.BigEndian.AppendUint32(data, uint32(len(text)))
	return data, w.Close()
}

// put stores an object. If it exists, another writer has stored the same bytes.
func (w *Writer) put(ctx context.Context, name string, data []byte) error {
	return store.FirstWins(store.Put(ctx, w.store, name, data))
}
