package sealed

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"

	"example.com/tranche/internal/store"
)

const (
	// wholeBytes is the size up to which an object is read whole when it is opened, and tailBytes how much of a larger
	// one's end is. That is one request for nearly any object.
	wholeBytes = 80 << 10
	tailBytes  = 16 << 10
	// spanBytes bounds one read from the store.
	spanBytes = 4 << 20
	// maxBlocks is enough for 8 TiB, and keeps a changed count from asking for a table of gigabytes.
	maxBlocks = 1 << 23
)

// block says where a block begins, in the content and in the container.
type block struct {
	plain, stored int64
	sum           uint32
}

// object is an open container. It is safe for concurrent use.
type object struct {
	name      string
	container store.Object
	// blocks has one more entry at the end, for the sizes.
	blocks []block
	// tail is the end of the container, or all of it.
	tail []byte

	// The latest block that was read in part is kept, because the next read mostly begins in it.
	mutex  sync.Mutex
	keptAt int
	kept   []byte
}

// unseal reads a container's table, and returns the object inside it. whole is all of the container's bytes if the
// caller has them, and otherwise nil.
func (s *Store) unseal(name string, container store.Object, whole []byte) (store.Object, error) {
	o := &object{name: name, container: container, tail: whole, keptAt: -1}
	size := container.Size()
	if whole == nil {
		length := size
		if size > wholeBytes {
			length = tailBytes
		}
		tail, err := o.stored(new([]byte), size-length, size)
		if err != nil {
			return nil, err
		}
		o.tail = tail
	}
	if size >= int64(len(magic)+footerSize) && bytes.HasSuffix(o.tail, []byte(magic)) {
		return o, o.readTable()
	}
	// The end is not that of a container. This is either a damaged one, or an object of store format 1.
	head, err := o.stored(new([]byte), 0, min(size, int64(len(magic))))
	if err != nil {
		return nil, err
	}
	if !s.options.Unsealed || size > 0 && strings.HasPrefix(magic, string(head)) {
		return nil, o.damage("is cut short, or its end is overwritten")
	}
	return container, nil
}

func (o *object) damage(format string, args ...any) error {
	return &store.Damage{Name: o.name, Cause: fmt.Sprintf(format, args...)}
}

// stored returns a range of the container. If the tail does not have that range, it is read into room.
func (o *object) stored(room *[]byte, from, to int64) ([]byte, error) {
	start := o.container.Size() - int64(len(o.tail))
	if from >= start {
		return o.tail[from-start : to-start], nil
	}
	*room = slices.Grow((*room)[:0], int(to-from))[:to-from]
	n, err := o.container.ReadAt(*room, from)
	switch {
	case n == len(*room):
		return *room, nil
	case err == io.EOF:
		return nil, o.damage("was cut short while it was being read")
	}
	return nil, err
}

func (o *object) readTable() error {
	footer := o.tail[len(o.tail)-footerSize:]
	count := int64(binary.LittleEndian.Uint32(footer))
	end := o.container.Size() - int64(footerSize)
	start := end - count*entrySize
	if start < int64(len(magic))+count || count > maxBlocks {
		return o.damage("has a changed byte in its footer")
	}
	table, err := o.stored(new([]byte), start, end+4)
	if err != nil {
		return err
	}
	if crc32.Checksum(table, castagnoli) != binary.LittleEndian.Uint32(footer[4:]) {
		return o.damage("has a changed byte in its table of checksums")
	}
	o.blocks = make([]block, count+1)
	o.blocks[0].stored = int64(len(magic))
	for i := range count {
		entry := table[i*entrySize:]
		o.blocks[i].sum = binary.LittleEndian.Uint32(entry[8:])
		o.blocks[i+1].stored = o.blocks[i].stored + int64(binary.LittleEndian.Uint32(entry))
		o.blocks[i+1].plain = o.blocks[i].plain + int64(binary.LittleEndian.Uint32(entry[4:]))
	}
	if o.blocks[count].stored != start {
		return o.damage("has lost or gained bytes")
	}
	return nil
}

func (o *object) Size() int64 { return o.blocks[len(o.blocks)-1].plain }

func (o *object) Close() error {
	// The next object to be read can use the kept block's memory.
	b := spareBuffers.Get().(*buffers)
	o.keep(-1, &b.plain)
	spareBuffers.Put(b)
	return o.container.Close()
}

func (o *object) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	wanted := p[:max(0, min(int64(len(p)), o.Size()-offset))]
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	for n < len(wanted) {
		read, err := o.readSpan(b, wanted[n:], offset+int64(n))
		if err != nil {
			return n, err
		}
		n += read
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readSpan fills the beginning of p from the kept block, or from as many blocks as one read of the store gives.
func (o *object) readSpan(b *buffers, p []byte, offset int64) (n int, err error) {
	first := sort.Search(len(o.blocks), func(i int) bool { return o.blocks[i].plain > offset }) - 1
	n = o.copyKept(p, first, offset)
	if n > 0 {
		return n, nil
	}
	start := o.blocks[first].stored
	end := first + 1
	for o.blocks[end].plain < offset+int64(len(p)) && o.blocks[end].stored-start < spanBytes {
		end++
	}
	span, err := o.stored(&b.stored, start, o.blocks[end].stored)
	if err != nil {
		return 0, err
	}
	for i := first; i < end; i++ {
		stored := span[o.blocks[i].stored-start : o.blocks[i+1].stored-start]
		size := int(o.blocks[i+1].plain - o.blocks[i].plain)
		skipped := int(offset + int64(n) - o.blocks[i].plain)
		if skipped == 0 && size <= len(p)-n {
			if err := o.decode(p[n:n+size:n+size], i, stored); err != nil {
				return 0, err
			}
			n += size
			continue
		}
		b.plain = slices.Grow(b.plain[:0], size)[:size]
		if err := o.decode(b.plain, i, stored); err != nil {
			return 0, err
		}
		n += copy(p[n:], b.plain[skipped:])
		o.keep(i, &b.plain)
	}
	return n, nil
}

// decode checks a block, and fills plain with its content.
func (o *object) decode(plain []byte, at int, stored []byte) error {
	if crc32.Checksum(stored, castagnoli) != o.blocks[at].sum {
		return o.damage("has a changed byte between offsets %d and %d", o.blocks[at].stored, o.blocks[at+1].stored)
	}
	if len(stored) == len(plain) {
		copy(plain, stored)
		return nil
	}
	if !decompress(plain, stored) {
		return o.damage("has a block at offset %d that cannot be unpacked", o.blocks[at].stored)
	}
	return nil
}

// decompress reports whether stored is a compressed block that fills plain exactly.
func decompress(plain, stored []byte) bool {
	if len(stored) > 0 && stored[0] == huffmanBlock {
		return decodeHuffman(plain, stored)
	}
	size, err := s2.DecodedLen(stored)
	if err != nil || size != len(plain) {
		return false
	}
	_, err = s2.Decode(plain, stored)
	return err == nil
}

func (o *object) copyKept(p []byte, at int, offset int64) int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.keptAt != at {
		return 0
	}
	return copy(p, o.kept[offset-o.blocks[at].plain:])
}

// keep takes over a block's content. In exchange, plain gets the memory of the block that was kept before.
func (o *object) keep(at int, plain *[]byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.keptAt = at
	o.kept, *plain = *plain, o.kept
}
