// Package store is the contract of the place where payloads and the ledger are kept. It promises that an object appears
// whole or not at all, is durable once its write returns, and is never overwritten except by Replace.
//
// The packages folder and s3 implement [Store]. The package sealed wraps either of them in checksums, and stores opens
// the right one for a location.
package store

import (
	"bytes"
	"context"
	"io"
	"time"
)

// Store holds objects under slash-separated names. A missing object gives fs.ErrNotExist, and a name that is taken
// gives fs.ErrExist. The name of an object is never also the folder of others.
type Store interface {
	// Create begins an object that appears when it is committed. If two writers have the same name, only one can
	// commit.
	Create(ctx context.Context, name string) (Writer, error)
	// Replace writes a small object, whether or not it exists.
	Replace(ctx context.Context, name string, data []byte) error
	// Open gives random access to an object.
	Open(ctx context.Context, name string) (Object, error)
	// Read returns a whole object.
	Read(ctx context.Context, name string) ([]byte, error)
	// Exists reports whether an object or a log is there.
	Exists(ctx context.Context, name string) (bool, error)
	// List returns the objects and logs below a folder, at any depth, sorted by name.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Children returns the names of what is directly in a folder, without the folder, sorted.
	Children(ctx context.Context, folder string) ([]string, error)
	// Delete removes an object, or a folder with all in it. What is not there is no error.
	Delete(ctx context.Context, name string) error
	// CreateLog begins an empty log, which is there at once. If two callers give the same name, only one succeeds.
	CreateLog(ctx context.Context, name string) (Log, error)
	// ReadLog returns all that was appended. A log that is not closed may end in a torn append, and then in padding. If
	// the log has lost or changed any durable bytes, ReadLog returns what is left together with a *Damage.
	ReadLog(ctx context.Context, name string) ([]byte, error)
}

// Entry is a listed object or log.
type Entry struct {
	Name     string
	Size     int64
	Modified time.Time
}

// Writer is an object being written.
type Writer interface {
	io.Writer
	// Commit makes the object durable and visible.
	Commit() error
	// Abort drops an object that was not committed, and otherwise does nothing.
	Abort()
}

// Object is an open object, safe for concurrent use. A read may be a request to a server, so read megabytes at a time.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Log is an object that one writer appends to.
type Log interface {
	// Append returns once data is durable.
	Append(ctx context.Context, data []byte) error
	Close() error
}

// LastAppender is a Log that has less to do if it knows which append is its last.
type LastAppender interface {
	// AppendLast is Append, after which the log can only be closed. If it fails, it may be repeated with the same data.
	AppendLast(ctx context.Context, data []byte) error
}

// AppendLast makes the last append to a log.
func AppendLast(ctx context.Context, log Log, data []byte) error {
	if last, ok := log.(LastAppender); ok {
		return last.AppendLast(ctx, data)
	}
	return log.Append(ctx, data)
}

// InMemory returns an Object that reads data.
func InMemory(data []byte) Object { return inMemory{bytes.NewReader(data)} }

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// LogStep is the step in which a padded log grows. A padded log has zeros at its end, which further appends overwrite.
const LogStep = 64 << 10

// MayBePadded reports whether a log of this size may take an append without growing.
func MayBePadded(size int64) bool { return size > 0 && size%LogStep == 0 }

// Unpadded returns the length of a log without the zeros at its end. It grows with each append that is not all zeros.
func Unpadded(log []byte) int { return len(bytes.TrimRight(log, "\x00")) }

// Put writes a small object under a name that must be free.
func Put(ctx context.Context, s Store, name string, data []byte) error {
	return Write(ctx, s, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write creates an object from what fill writes, under a name that must be free.
func Write(ctx context.Context, s Store, name string, fill func(io.Writer) error) error {
	w, err := s.Create(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := fill(w); err != nil {
		return err
	}
	return w.Commit()
}
