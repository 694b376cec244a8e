package document

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/process/relay"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// ingest stores the input as UTF-8, and fills in what the manifest says of it. Storing, hashing and, with a head
// start, splitting go side by side over the same chunks.
func (e *Engine) ingest(ctx context.Context, s Submission, manifest *Manifest) error {
	hash := sha256.New()
	text, err := codec.Decode(s.Flow.Flow, s.Content)
	if err == nil {
		defer func() { _ = text.Close() }()
		manifest.Encoding = text.Encoding
		err = store.Write(ctx, e.Store, inputName(manifest.Payloads), func(w io.Writer) (err error) {
			stages := []relay.Stage{relay.To(patientWriter{ctx, e, w}), relay.To(hash)}
			if s.HeadStart {
				stages = append(stages, func(r io.Reader) error {
					// Split resumes from wherever this gets to, and meets any error again.
					folder := indexFolder(manifest.Payloads, s.Flow.revision)
					_ = s.Flow.Pipeline.Index(ctx, e.Store, folder, func(int64) io.Reader { return r }, nil)
					return nil
				})
			}
			manifest.Size, err = relay.Run(ctx, text, stages...)
			return err
		})
	}
	var reason string
	if refusal, ok := errors.AsType[*problem.Refusal](err); ok {
		reason = refusal.Reason
		err = nil
	}
	manifest.Refusal, manifest.Identity = reason, hashOf(manifest.Flow, hex.EncodeToString(hash.Sum(nil)), reason)
	if s.Poll != nil { // the same content is news again, so its keys must not repeat even if the store is lost
		manifest.Identity = hashOf(manifest.Identity, manifest.Payloads)
	}
	return err
}

// patientWriter waits for room on a full disk, because a stream cannot be read again.
type patientWriter struct {
	ctx    context.Context
	engine *Engine
	to     io.Writer
}

func (w patientWriter) Write(p []byte) (written int, err error) {
	for {
		n, err := w.to.Write(p[written:])
		written += n
		if !store.IsFull(err) {
			return written, err
		}
		w.engine.ReportStall(err)
		if wait.For(w.ctx, 500*time.Millisecond) != nil {
			return written, err
		}
	}
}
