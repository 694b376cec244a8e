package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/process/relay"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store"
)

// minBorrowing is the size from which an input is worth reading again, in place of staging its values.
const minBorrowing = 1 << 20

// ingest stores the input as UTF-8, and fills in what the manifest says of it. Input that cannot be stored as text is no
// error: it becomes a document that Split refuses.
func (s *Step) ingest(ctx context.Context, submission Submission, manifest *document.Manifest) error {
	hash := sha256.New()
	err := s.storeInput(ctx, submission, manifest, hash)
	if refusal, refused := errors.AsType[*problem.Refusal](err); refused {
		manifest.Refusal = refusal.Reason
		err = nil
	}
	manifest.Borrows = manifest.Size >= minBorrowing
	manifest.Identity = document.Hash(manifest.Sender(), hex.EncodeToString(hash.Sum(nil)), manifest.Refusal)
	return err
}

// storeInput lets storing, hashing and, with a head start, splitting go side by side over the same bytes.
func (s *Step) storeInput(ctx context.Context, submission Submission, manifest *document.Manifest, hash io.Writer) error {
	f := submission.Flow
	text, err := codec.Decode(f.Flow, submission.Content)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	manifest.Encoding = text.Encoding
	split := func(r io.Reader) error {
		// Split resumes from wherever this gets to, and meets any error again.
		_ = f.Pipeline.Index(ctx, s.Documents.Store, manifest.Payloads.Index(f.Revision), func(int64) io.Reader { return r }, nil)
		return nil
	}
	return store.Write(ctx, s.Documents.Store, manifest.Payloads.Input(), func(w io.Writer) (err error) {
		stages := []relay.Stage{relay.To(patientWriter{ctx: ctx, to: w, stalled: s.Documents.ReportStall}), relay.To(hash)}
		if submission.HeadStart {
			stages = append(stages, split)
		}
		manifest.Size, err = relay.Run(ctx, text, stages...)
		return err
	})
}

// patientWriter waits for room on a full disk, because a stream cannot be read again.
type patientWriter struct {
	ctx     context.Context
	to      io.Writer
	stalled func(error)
}

func (w patientWriter) Write(p []byte) (written int, err error) {
	for {
		n, err := w.to.Write(p[written:])
		written += n
		if !store.IsFull(err) {
			return written, err
		}
		w.stalled(err)
		if wait.For(w.ctx, 500*time.Millisecond) != nil {
			return written, err
		}
	}
}
