// Package relay lets several consumers read one stream at the same time, such as storing and hashing an input. The
// stream is read in chunks, which pass from one consumer to the next without being copied and are then filled again.
// Memory therefore stays the same for a stream of any size, and the slowest consumer sets the pace.
package relay

import (
	"cmp"
	"context"
	"io"
	"sync"
)

const (
	// The first chunk is small, so that a small stream costs little. Each of the next few is twice the size.
	firstChunk = 32 << 10
	doublings  = 4
	// chunkCount is the number of chunks in use at one time.
	chunkCount = 12
)

// Stage is one consumer. It may read as little of the stream as it wants. An error from any stage stops them all.
type Stage func(io.Reader) error

// To returns a stage that writes the stream to w.
func To(w io.Writer) Stage {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Run passes source through the stages, and returns its size. A stage sees io.EOF only if the whole source was read
// without an error, so it never takes a broken stream for a complete one.
func Run(ctx context.Context, source io.Reader, stages ...Stage) (size int64, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	// end is why the stream has ended: io.EOF, the source's error, or a stage's.
	var end error
	first := make(chan []byte, chunkCount)
	last := first
	for _, stage := range stages {
		r := &reader{from: last, to: make(chan []byte, chunkCount), end: &end}
		last = r.to
		running.Go(func() {
			if err := stage(r); err != nil {
				fail(err)
			}
			// Pass on the chunks that this stage has not read, so that the later stages get them.
			for r.next() {
			}
			close(r.to)
		})
	}
	for made := 0; end == nil; made++ {
		var chunk []byte
		if made >= chunkCount {
			chunk = <-last
		}
		want := firstChunk << min(made, doublings)
		if cap(chunk) < want {
			chunk = make([]byte, want)
		}
		n, err := fill(source, chunk[:cap(chunk)])
		first <- chunk[:n]
		size += int64(n)
		end = cmp.Or(context.Cause(ctx), err)
	}
	close(first)
	running.Wait()
	if end == io.EOF {
		end = nil
	}
	return size, cmp.Or(context.Cause(ctx), end)
}

// fill reads until the chunk is full or r fails. io.ReadFull would not do, because its io.ErrUnexpectedEOF for a short
// last chunk cannot be told from the same error of the source.
func fill(r io.Reader, chunk []byte) (size int, err error) {
	for size < len(chunk) && err == nil {
		var n int
		n, err = r.Read(chunk[size:])
		size += n
	}
	return size, err
}

// reader is what one stage reads. It receives chunks from the stage before, and sends them to the stage after.
type reader struct {
	from, to      chan []byte
	chunk, unread []byte
	// end is set before the first stage's channel is closed, so a stage may read it once from is closed.
	end *error
}

// next passes the present chunk on and waits for another. It reports false at the end of the stream.
func (r *reader) next() (more bool) {
	if r.chunk != nil {
		r.to <- r.chunk
	}
	r.chunk, more = <-r.from
	r.unread = r.chunk
	return more
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if !r.next() {
			return 0, *r.end
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// WriteTo lets io.Copy write the chunks without copying them.
func (r *reader) WriteTo(w io.Writer) (written int64, err error) {
	for more := true; more && err == nil; more = r.next() {
		var n int
		n, err = w.Write(r.unread)
		written += int64(n)
	}
	if err == nil && *r.end != io.EOF {
		err = *r.end
	}
	return written, err
}
