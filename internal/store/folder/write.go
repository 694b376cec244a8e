package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/disk"
)

const (
	temporaryPrefix = store.Reserved + "-writing-"
	// litterAge is how long a temporary file must have been untouched before its writer is taken for dead.
	litterAge = 24 * time.Hour
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// writer is a store.Writer of a file.
type writer struct {
	store *Store
	// path is the name that the file gets when it is committed.
	path string
	file *os.File
	// named says that the file has a temporary name meanwhile. Otherwise it has none, and vanishes in a crash.
	named bool
	disk  disk.Writer
	// buffer is nil once the file is committed or aborted. It is no bufio.Writer, because that fails for ever after its
	// first error, while a full disk may have room again.
	buffer   *[64 << 10]byte
	buffered int
}

// Create implements store.Store.
func (s *Store) Create(_ context.Context, name string) (store.Writer, error) {
	w, err := s.begin(name, false)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// begin opens a file to write an object into. It has no name if the system allows that, unless named is set.
func (s *Store) begin(name string, named bool) (*writer, error) {
	path, err := s.path(name)
	if err != nil {
		return nil, err
	}
	w := &writer{store: s, path: path}
	if !named {
		w.file, err = disk.CreateUnnamed(s.root)
	}
	w.named = named || err != nil
	if w.named {
		w.file, err = os.CreateTemp(s.root, temporaryPrefix)
		if err != nil {
			return nil, err
		}
	}
	w.buffer = buffers.Get().(*[64 << 10]byte)
	w.disk.File = w.file
	return w, nil
}

func (w *writer) Write(p []byte) (int, error) {
	if w.buffer == nil {
		return 0, fs.ErrClosed
	}
	if w.buffered+len(p) > len(w.buffer) {
		if err := w.flush(); err != nil {
			return 0, err
		}
	}
	if len(p) > len(w.buffer) {
		return w.disk.Write(p)
	}
	w.buffered += copy(w.buffer[w.buffered:], p)
	return len(p), nil
}

func (w *writer) flush() error {
	if w.buffered == 0 {
		return nil
	}
	n, err := w.disk.Write(w.buffer[:w.buffered])
	w.buffered = copy(w.buffer[:], w.buffer[n:w.buffered])
	return err
}

func (w *writer) Commit() error {
	if w.named {
		return w.publish(func() error { return disk.Rename(w.file.Name(), w.path) })
	}
	return w.publish(func() error { return disk.Link(w.file, w.path) })
}

// publish makes the content durable, and then calls giveName.
func (w *writer) publish(giveName func() error) error {
	if w.buffer == nil {
		return fs.ErrClosed
	}
	defer w.Abort()
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	if w.named {
		// Windows cannot rename an open file.
		if err := w.file.Close(); err != nil {
			return err
		}
	}
	return w.store.addEntry(w.path, giveName)
}

// addEntry runs add once the path's folder exists, and makes the new name durable. It does so even if another writer
// took the name first, because the caller will then rely on that writer's object.
func (s *Store) addEntry(path string, add func() error) error {
	dir := filepath.Dir(path)
	err := s.folders.Within(dir, add)
	if err == nil || errors.Is(err, fs.ErrExist) {
		if err := s.folders.Sync(dir); err != nil {
			return err
		}
	}
	return err
}

func (w *writer) Abort() {
	if w.buffer == nil {
		return
	}
	buffers.Put(w.buffer)
	w.buffer = nil
	_ = w.file.Close()
	if w.named {
		_ = os.Remove(w.file.Name())
	}
}

// Replace implements store.Store.
func (s *Store) Replace(_ context.Context, name string, data []byte) error {
	w, err := s.begin(name, true)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.publish(func() error { return os.Rename(w.file.Name(), w.path) })
}

// removeLitter removes the temporary files of writers that have died.
func (s *Store) removeLitter() error {
	children, err := os.ReadDir(s.root)
	for _, child := range children {
		if !strings.HasPrefix(child.Name(), temporaryPrefix) {
			continue
		}
		info, err := child.Info()
		if err == nil && time.Since(info.ModTime()) > litterAge {
			_ = os.Remove(filepath.Join(s.root, child.Name()))
		}
	}
	return err
}
