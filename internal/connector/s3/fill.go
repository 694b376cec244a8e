package s3

import (
	"context"
	"io"

	"golang.org/x/sync/semaphore"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/store/bucket"
)

// mostLarge is how many messages of a publisher may hold a whole part in memory. That many keep the process sending
// all the parts that it may.
const mostLarge = 4

// fill sends a body as an upload's parts.
func (p *Publisher) fill(ctx context.Context, upload bucket.Upload, body connector.Body) ([]bucket.Part, error) {
	parts := upload.Writer(ctx)
	defer parts.Stop()
	w := &rationed{ctx: ctx, to: parts, slots: p.large}
	defer w.release()
	if _, err := body.WriteTo(w); err != nil {
		return nil, err
	}
	return parts.Finish()
}

// rationed waits for a slot once the content proves large.
type rationed struct {
	ctx   context.Context
	to    io.Writer
	slots *semaphore.Weighted
	size  int64
	held  bool
}

func (r *rationed) Write(p []byte) (int, error) {
	r.size += int64(len(p))
	if r.size > bucket.SmallUpload && !r.held {
		if err := r.slots.Acquire(r.ctx, 1); err != nil {
			return 0, err
		}
		r.held = true
	}
	return r.to.Write(p)
}

func (r *rationed) release() {
	if r.held {
		r.slots.Release(1)
	}
}
