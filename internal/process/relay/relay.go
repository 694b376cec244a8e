// Package relay lets several consumers read one stream side by side. Chunks are handed from one to the next and
// never copied in between, and only a few exist at a time.
package relay

import (
	"cmp"
	"context"
	"io"
	"sync"
)

const (
	firstChunk = 32 << 10 // chunks grow, so that a small stream costs little
	doublings  = 4
	chunkCount = 12
)

// Stage reads the stream, or as much of it as it wants. An error stops them all.
type Stage func(io.Reader) error

// To is the stage that writes the stream.
func To(w io.Writer) Stage {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Run passes source through the stages, and returns its size. A stage sees io.EOF only if the source has ended well.
func Run(ctx context.Context, source io.Reader, stages ...Stage) (size int64, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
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
		if want := firstChunk << min(made, doublings); cap(chunk) < want {
			chunk = make([]byte, want)
		}
		n, err := fill(source, chunk[:cap(chunk)])
		first <- chunk[:n]
		size, end = size+int64(n), cmp.Or(context.Cause(ctx), err)
	}
	close(first)
	running.Wait()
	if end == io.EOF {
		end = nil
	}
	return size, cmp.Or(context.Cause(ctx), end)
}

// fill differs from io.ReadFull in never taking a source's own io.ErrUnexpectedEOF for a short last chunk.
func fill(r io.Reader, chunk []byte) (size int, err error) {
	for size < len(chunk) && err == nil {
		var n int
		n, err = r.Read(chunk[size:])
		size += n
	}
	return size, err
}

type reader struct {
	from, to      chan []byte
	chunk, unread []byte
	end           *error // settled before the first stage's channel is closed
}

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
