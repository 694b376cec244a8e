package fragments

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
)

const readAhead = 512 << 10

// Cuts returns the offsets in the joined bytes, before any decoding, at which one fragment meets the next.
func Cuts(order []Fragment) []int64 {
	var cuts []int64
	for i, offset := 1, int64(0); i < len(order); i++ {
		offset += order[i-1].Summary.Size
		cuts = append(cuts, offset)
	}
	return cuts
}

// Joined is the bytes of fragments in order. It keeps one open at a time, and is safe for concurrent use.
type Joined struct {
	ctx   context.Context
	open  Opener
	order []Fragment
	ends  []int64

	mutex   sync.Mutex
	content Content
	current int
}

// Join returns the bytes of fragments in order.
func Join(ctx context.Context, open Opener, order []Fragment) *Joined {
	return &Joined{ctx: ctx, open: open, order: order, ends: append(Cuts(order), sizeOf(order))}
}

// Size is the number of bytes.
func (j *Joined) Size() int64 { return j.ends[len(j.ends)-1] }

// Reader reads from the start. It reads far ahead, because each read of a fragment may be a request to the store, and
// gzip asks for little at a time.
func (j *Joined) Reader() io.Reader { return j.buffered(readAhead) }

func (j *Joined) buffered(size int64) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(j, 0, j.Size()), int(min(size, j.Size())))
}

// ReadAt implements io.ReaderAt.
func (j *Joined) ReadAt(p []byte, offset int64) (n int, err error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for n < len(p) {
		i, _ := slices.BinarySearch(j.ends, offset+1)
		if i >= len(j.order) {
			return n, io.EOF
		}
		if err := j.switchTo(i); err != nil {
			return n, err
		}
		fragment := j.order[i]
		rest := j.ends[i] - offset
		part := p[n:][:min(int64(len(p)-n), rest)]
		if err := readAt(j.content, fragment, part, fragment.Summary.Size-rest); err != nil {
			return n, err
		}
		n += len(part)
		offset += int64(len(part))
	}
	return n, nil
}

// switchTo makes the fragment with an index the one that is open.
func (j *Joined) switchTo(i int) error {
	if err := j.ctx.Err(); err != nil {
		return err
	}
	if j.content != nil && j.current == i {
		return nil
	}
	if err := j.Close(); err != nil {
		return err
	}
	content, err := j.open(j.ctx, j.order[i].ID)
	if err != nil {
		return fmt.Errorf("opening piece %s: %w", j.order[i], err)
	}
	j.content = content
	j.current = i
	return nil
}

// Close closes the fragment that is open. No read may be under way.
func (j *Joined) Close() error {
	content := j.content
	j.content = nil
	if content == nil {
		return nil
	}
	return content.Close()
}

// readAt fills p. If the fragment is shorter than its summary says, that is an error, and must not pass for the end of
// the input.
func readAt(content Content, fragment Fragment, p []byte, offset int64) error {
	n, err := content.ReadAt(p, offset)
	if n == len(p) {
		return nil
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("reading piece %s: %w", fragment, err)
}

func sizeOf(fragments []Fragment) (size int64) {
	for _, p := range fragments {
		size += p.Summary.Size
	}
	return size
}

// sameBytes reports whether two orders give the same document. It skips the fragments that they begin with in common.
func (o *ordering) sameBytes(a, b []Fragment) bool {
	if sizeOf(a) != sizeOf(b) {
		return false
	}
	for len(a) > 0 && a[0].Summary.SHA256 == b[0].Summary.SHA256 {
		a = a[1:]
		b = b[1:]
	}
	first := Join(o.ctx, o.Open, a)
	second := Join(o.ctx, o.Open, b)
	defer func() {
		_ = first.Close()
		_ = second.Close()
	}()
	x := first.buffered(64 << 10)
	y := second.buffered(64 << 10)
	o.spend(50_000)
	for range sizeOf(a) {
		p, errX := x.ReadByte()
		q, errY := y.ReadByte()
		if o.fail(errX) || o.fail(errY) || !o.spend(5) || p != q {
			return false
		}
	}
	return true
}
