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

// Cuts returns the offsets in the joined bytes, before any decoding, at which one piece meets the next.
func Cuts(order []Piece) []int64 {
	var cuts []int64
	for i, offset := 1, int64(0); i < len(order); i++ {
		offset += order[i-1].Summary.Size
		cuts = append(cuts, offset)
	}
	return cuts
}

// Joined is the bytes of pieces in order. It keeps one open at a time, and is safe for concurrent use.
type Joined struct {
	ctx   context.Context
	open  Opener
	order []Piece
	ends  []int64

	mutex   sync.Mutex
	content Content
	current int
}

// Join returns the bytes of pieces in order.
func Join(ctx context.Context, open Opener, order []Piece) *Joined {
	return &Joined{ctx: ctx, open: open, order: order, ends: append(Cuts(order), sizeOf(order))}
}

// Size is the number of bytes.
func (j *Joined) Size() int64 { return j.ends[len(j.ends)-1] }

// Reader reads from the start, and far ahead: each read of a piece may be a request, and gzip asks for little at a time.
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
		if err := j.turnTo(i); err != nil {
			return n, err
		}
		piece := j.order[i]
		rest := j.ends[i] - offset
		part := p[n:][:min(int64(len(p)-n), rest)]
		if err := readAt(j.content, piece, part, piece.Summary.Size-rest); err != nil {
			return n, err
		}
		n += len(part)
		offset += int64(len(part))
	}
	return n, nil
}

func (j *Joined) turnTo(i int) error {
	if err := j.ctx.Err(); err != nil || j.content != nil && j.current == i {
		return err
	}
	if err := j.Close(); err != nil {
		return err
	}
	content, err := j.open(j.ctx, j.order[i].ID)
	if err == nil {
		j.content = content
		j.current = i
	}
	return err
}

// Close closes the piece that is open. No read may be under way.
func (j *Joined) Close() error {
	content := j.content
	j.content = nil
	if content == nil {
		return nil
	}
	return content.Close()
}

// readAt fills p. A piece that is shorter than its summary must not pass for the end of the input.
func readAt(content Content, piece Piece, p []byte, offset int64) error {
	n, err := content.ReadAt(p, offset)
	if n == len(p) {
		return nil
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("reading piece %s: %w", piece, err)
}

func sizeOf(pieces []Piece) (size int64) {
	for _, p := range pieces {
		size += p.Summary.Size
	}
	return size
}

// sameBytes reports whether two orders give the same document. It reads only from where they part.
func (o *ordering) sameBytes(a, b []Piece) bool {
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
