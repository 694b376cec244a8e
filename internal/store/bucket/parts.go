package bucket

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// PartSize is the size of the first parts, and the most of a part that is ever held in memory.
const PartSize = 8 << 20

// SmallUpload is the most that a PartWriter takes before it holds a whole part in memory.
const SmallUpload = PartSize / 8

// partsPerSize is the number of parts after which their size doubles, so that S3's 10,000 parts hold any object.
const partsPerSize = 1000

func sizeOfPart(number int32) int64 { return PartSize << ((number - 1) / partsPerSize) }

// inFlight bounds the parts that all uploads of the process are sending: four of PartSize, or two larger ones.
var inFlight = semaphore.NewWeighted(4 * PartSize)

const maxWeight = 2 * PartSize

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
	sent    int32
	sending sync.WaitGroup
	// buffer is the part after those that are sent, and filled its size so far.
	buffer partBuffer
	filled int64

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
		room := sizeOfPart(w.sent+1) - w.filled
		if room == 0 {
			w.send()
			continue
		}
		n, err := w.fill(p[done:][:min(int64(len(p)-done), room)])
		if err != nil {
			w.fail(err)
		}
		done += n
	}
	return done, context.Cause(w.ctx)
}

func (w *PartWriter) fill(p []byte) (n int, err error) {
	if w.buffer == nil {
		w.buffer, err = newBuffer(w.sent + 1)
		if err != nil {
			return 0, err
		}
	}
	n, err = w.buffer.Write(p)
	w.filled += int64(n)
	return n, err
}

func (w *PartWriter) send() {
	weight := min(w.filled, maxWeight)
	if inFlight.Acquire(w.ctx, weight) != nil {
		return
	}
	buffer := w.buffer
	if buffer == nil {
		buffer = &memoryBuffer{} // An empty object has one empty part.
	}
	w.buffer = nil
	w.filled = 0
	w.sent++
	number := w.sent
	w.sending.Go(func() {
		defer inFlight.Release(weight)
		content, sum := buffer.content()
		part, err := w.upload.put(w.ctx, number, content, sum)
		buffer.release(err == nil)
		if err != nil {
			w.fail(err)
			return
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
	if w.buffer != nil {
		w.buffer.release(false)
		w.buffer = nil
	}
}
