package s3

import (
	"context"
	"io"

	"golang.org/x/sync/semaphore"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/store/bucket"
)

// maxLarge is how many messages of a publisher may hold a whole part in memory. More would be no faster, because
// the process sends only that many parts at a time.
const maxLarge = 4

// fill sends a body as an upload's parts.
func (p *Publisher) fill(ctx context.Context, upload bucket.Upload, body connector.Body) ([]bucket.Part, error) {
	parts := upload.Writer(ctx)
	defer parts.Stop()
	w := &largeWriter{ctx: ctx, to: parts, slots: p.large}
	defer w.release()
	if _, err := body.WriteTo(w); err != nil {
		return nil, err
	}
	return parts.Finish()
}

// largeWriter waits for one of the publisher's slots once the content proves large.
type largeWriter struct {
	ctx   context.Context
	to    io.Writer
	slots *semaphore.Weighted
	size  int64
	held  bool
}

func (r *largeWriter) Write(p []byte) (int, error) {
	r.size += int64(len(p))
	if r.size > bucket.SmallUpload && !r.held {
		if err := r.slots.Acquire(r.ctx, 1); err != nil {
			return 0, err
		}
		r.held = true
	}
	return r.to.Write(p)
}

func (r *largeWriter) release() {
	if r.held {
		r.slots.Release(1)
	}
}
