package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"example.com/tranche/internal/store"
)

const cachedBlocks = 32

// Reader reads a finished index. It is safe for concurrent use, and holds nothing open.
type Reader struct {
	store  store.Store
	folder string
	tables [][]blockInfo

	mutex sync.Mutex
	// recent caches blocks, with the most recently used first.
	recent []*block
}

// block is a block that has been read. It never changes, so cursors can share it.
type block struct {
	blockInfo *blockInfo
	data      []byte
	rows      []row
}

// row locates a row's data in its block.
type row struct {
	key      int64
	from, to uint32
}

// Open reads an index's directory, and fills state with what Finish was given.
func Open[State any](ctx context.Context, s store.Store, folder string, state *State) (*Reader, error) {
	f, err := readFooter(ctx, s, objectName(folder, lastObject))
	if err != nil {
		return nil, err
	}
	r := &Reader{store: s, folder: folder}
	for _, p := range f.Blocks {
		for p.Table >= len(r.tables) {
			r.tables = append(r.tables, nil)
		}
		r.tables[p.Table] = append(r.tables[p.Table], p)
	}
	if err := json.Unmarshal(f.State, state); err != nil {
		return nil, fmt.Errorf("reading the state of the index in %s: %w", folder, err)
	}
	return r, nil
}

func readFooter(ctx context.Context, s store.Store, name string) (f footer, err error) {
	object, err := s.Open(ctx, name)
	if err != nil {
		return f, err
	}
	defer func() { _ = object.Close() }()
	window := store.NewWindow(object)
	end := object.Size() - 4
	text, err := window.Bytes(end, 4)
	if err == nil {
		size := binary.BigEndian.Uint32(text)
		text, err = window.Bytes(end-int64(size), int(size))
	}
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	if err != nil {
		return f, fmt.Errorf("reading %s: %w", name, err)
	}
	if f.Version < 1 || f.Version > version {
		return f, fmt.Errorf("%s has version %d, and this program reads up to version %d", name, f.Version, version)
	}
	return f, nil
}

// block returns a block from the cache or the store. One that a very long row has made large is not cached.
func (r *Reader) block(ctx context.Context, p *blockInfo) (*block, error) {
	r.mutex.Lock()
	i := slices.IndexFunc(r.recent, func(b *block) bool { return b.blockInfo == p })
	if i >= 0 {
		b := r.recent[i]
		copy(r.recent[1:], r.recent[:i])
		r.recent[0] = b
		r.mutex.Unlock()
		return b, nil
	}
	r.mutex.Unlock()
	b, err := r.read(ctx, p)
	if err == nil && p.Size <= 2*blockSize {
		r.mutex.Lock()
		r.recent = slices.Insert(r.recent[:min(len(r.recent), cachedBlocks-1)], 0, b)
		r.mutex.Unlock()
	}
	return b, err
}

func (r *Reader) read(ctx context.Context, p *blockInfo) (*block, error) {
	name := objectName(r.folder, p.Object)
	object, err := r.store.Open(ctx, name)
	if err != nil {
		return nil, store.MustExist(name, err)
	}
	defer func() { _ = object.Close() }()
	b := &block{blockInfo: p, data: make([]byte, p.Size), rows: make([]row, 0, p.Rows)}
	n, err := object.ReadAt(b.data, p.Offset)
	if n < p.Size {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if crc32.ChecksumIEEE(b.data) != p.Sum {
		return nil, &store.Damage{Name: name, Cause: fmt.Sprintf("has a changed byte after byte %d", p.Offset)}
	}
	var key int64
	for rest := Fields(b.data); len(rest) > 0; {
		key += rest.Int()
		size := len(rest.Bytes())
		to := p.Size - len(rest)
		b.rows = append(b.rows, row{key, uint32(to - size), uint32(to)})
	}
	return b, nil
}

// Cursor reads the rows of one table in order. A copy of a cursor moves independently of the original.
type Cursor struct {
	Key int64
	// Data must not be changed. It stays valid after the cursor moves on.
	Data Fields

	reader *Reader
	blocks []blockInfo
	at     int // the index in blocks of the next block to read
	block  *block
	next   int // the index in block of the next row
	seek   int64
	err    error
}

// Seek returns a cursor that stands before the first row whose key is at least key.
func (r *Reader) Seek(table int, key int64) Cursor {
	c := Cursor{reader: r, seek: key}
	if table < len(r.tables) {
		c.blocks = r.tables[table]
		c.at, _ = slices.BinarySearchFunc(c.blocks, key, func(p blockInfo, key int64) int { return cmp.Compare(p.Last, key) })
	}
	return c
}

// Next moves to the next row. It reports false at the end of the table, and on an error, which Err returns.
func (c *Cursor) Next(ctx context.Context) bool {
	if c.block == nil || c.next == len(c.block.rows) {
		if c.at == len(c.blocks) || c.err != nil {
			return false
		}
		c.err = ctx.Err()
		if c.err != nil {
			return false
		}
		c.block, c.err = c.reader.block(ctx, &c.blocks[c.at])
		if c.err != nil {
			return false
		}
		c.at++
		c.next, _ = slices.BinarySearchFunc(c.block.rows, c.seek, func(r row, key int64) int { return cmp.Compare(r.key, key) })
	}
	r := c.block.rows[c.next]
	c.Key = r.key
	c.Data = c.block.data[r.from:r.to:r.to]
	c.next++
	return true
}

// Err is the store's error that stopped Next, if any.
func (c *Cursor) Err() error { return c.err }
