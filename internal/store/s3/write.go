package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/bucket"
)

// smallObject is the most that is sent in one request.
const smallObject = bucket.PartSize / 2

type writer struct {
	ctx           context.Context
	store         *Store
	key, writerID string
	start         []byte // until the object proves large
	upload        bucket.Upload
	parts         *bucket.PartWriter
	err           error // fs.ErrClosed once committed or aborted
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string) (store.Writer, error) {
	key, err := s.key(name)
	if err != nil {
		return nil, err
	}
	return &writer{ctx: ctx, store: s, key: key, writerID: rand.Text()}, nil
}

func (w *writer) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.parts == nil {
		if len(w.start)+len(p) <= smallObject {
			w.start = append(w.start, p...)
			return len(p), nil
		}
		w.upload, w.err = w.store.bucket.Begin(w.ctx, w.key, bucket.Attributes{Writer: w.writerID})
		if w.err != nil {
			return 0, w.err
		}
		w.parts = w.upload.Writer(w.ctx)
		_, _ = w.parts.Write(w.start) // an error stays, for the next write
		w.start = nil
	}
	return w.parts.Write(p)
}

func (w *writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if w.parts == nil {
		_, err := w.store.putNew(w.ctx, w.key, w.start)
		return err
	}
	parts, err := w.parts.Finish()
	if err != nil {
		return err
	}
	if err := w.upload.Complete(w.ctx, parts); err != nil {
		_, err = w.store.whoWrote(w.ctx, w.key, w.writerID, err)
		return err
	}
	w.parts = nil
	return nil
}

func (w *writer) Abort() {
	if w.parts != nil {
		w.parts.Stop()
		_ = w.upload.Abort(w.ctx) // the bucket's lifecycle rule is the fallback
	}
	w.parts = nil
	w.start = nil
	w.err = fs.ErrClosed
}

// putNew writes under a key that must be free, and returns the ETag.
func (s *Store) putNew(ctx context.Context, key string, data []byte) (etag string, err error) {
	writerID := rand.Text()
	for range attempts {
		etag, err = s.bucket.Put(ctx, key, data, bucket.Attributes{Writer: writerID}, bucket.Condition{Free: true})
		if !errors.Is(err, bucket.ErrConflict) {
			break
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return s.whoWrote(ctx, key, writerID, err)
	}
	return etag, err
}

// whoWrote finds out whether a conditional write that failed has succeeded after all. If the reply to a request is lost,
// its repeat fails on the object that the first try made. The writer's id on that object shows this.
func (s *Store) whoWrote(ctx context.Context, key, writerID string, failure error) (etag string, err error) {
	head, err := s.bucket.Head(ctx, key)
	switch {
	case err != nil: // neither "exists" nor "does not exist" is known to be true
		return "", errors.New(failure.Error())
	case head.Writer != writerID:
		return "", &fs.PathError{Op: "create", Path: key, Err: fs.ErrExist}
	}
	return head.ETag, nil
}

// Replace implements store.Store.
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	key, err := s.key(name)
	if err == nil {
		_, err = s.bucket.Put(ctx, key, data, bucket.Attributes{}, bucket.Condition{})
	}
	return err
}
