package bucket

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// PartSize is the size of the first thousand parts. It doubles with each further thousand, so that S3's 10,000 parts
// hold any object.
const PartSize = 8 << 20

// SmallUpload is the most that a PartWriter takes before it holds a whole part in memory.
const SmallUpload = PartSize / 8

const maxInFlight = 4 * PartSize

var (
	// inFlight bounds the parts that all uploads of the process are sending.
	inFlight = semaphore.NewWeighted(maxInFlight)
	buffers  = sync.Pool{New: func() any { return new([PartSize]byte) }}
)

// PartWriter streams into an upload, sending parts while it fills the next. It must be finished or stopped.
//
// The SDK's transfermanager cannot take its place. It begins and completes an upload in one call, whereas the connector
// must record the upload between the two: that is what makes an object appear only once. For the store too, it would
// bound memory only for each upload and not for the process, and it keeps one part size, which limits a stream of
// unknown length to 10,000 times that size.
type PartWriter struct {
	upload  Upload
	ctx     context.Context
	fail    context.CancelCauseFunc
	buffer  []byte
	sent    int32
	sending sync.WaitGroup

	mutex sync.Mutex
	parts []Part
}

// Writer begins with part 1.
func (u Upload) Writer(ctx context.Context) *PartWriter {
	w := &PartWriter{upload: u}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	return w
}

func (w *PartWriter) Write(p []byte) (done int, err error) {
	for done < len(p) && w.ctx.Err() == nil {
		size := PartSize << (w.sent / 1000)
		if len(w.buffer) == size {
			w.send()
			continue
		}
		n := min(len(p)-done, size-len(w.buffer))
		needed := len(w.buffer) + n
		if needed > cap(w.buffer) && (w.sent > 0 || needed > SmallUpload) {
			w.buffer = append(wholeBuffer(size), w.buffer...)
		}
		w.buffer = append(w.buffer, p[done:done+n]...)
		done += n
	}
	return done, context.Cause(w.ctx)
}

func wholeBuffer(size int) []byte {
	if size == PartSize {
		return buffers.Get().(*[PartSize]byte)[:0]
	}
	return make([]byte, 0, size)
}

func (w *PartWriter) send() {
	data := w.buffer
	weight := int64(min(len(w.buffer), maxInFlight))
	if inFlight.Acquire(w.ctx, weight) != nil {
		return
	}
	w.buffer = nil
	w.sent++
	number := w.sent
	w.sending.Go(func() {
		defer inFlight.Release(weight)
		part, err := w.upload.Put(w.ctx, number, data)
		if err != nil {
			w.fail(err) // the transport may still read the buffer, so it is not used again
			return
		}
		if cap(data) == PartSize {
			buffers.Put((*[PartSize]byte)(data[:PartSize]))
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.parts = append(w.parts, part)
	})
}

// Finish sends the last part, and returns all once the server has them.
func (w *PartWriter) Finish() ([]Part, error) {
	defer w.Stop()
	w.send()
	w.sending.Wait()
	slices.SortFunc(w.parts, func(a, b Part) int { return cmp.Compare(a.Number, b.Number) })
	return w.parts, context.Cause(w.ctx)
}

// Stop gives up on the parts under way.
func (w *PartWriter) Stop() {
	w.fail(nil)
	w.sending.Wait()
}
