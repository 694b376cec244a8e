// Package folder is the store in a local folder, which only its user can read. Any number of processes may share it.
// An object is written without a name, or under a temporary one, and gets its name only once it is durable.
package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/disk"
)

// Store is a store.Store in which each object and each log is a file.
type Store struct {
	root    string
	folders *disk.Folders
}

var _ store.Store = (*Store)(nil)

// Open returns the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{root: root, folders: &disk.Folders{Root: root, Mode: 0o700}}
	return s, s.folders.Within(root, s.removeLitter)
}

func (s *Store) path(name string) (string, error) {
	if err := store.CheckName(name); err != nil {
		return "", err
	}
	local, err := filepath.Localize(name)
	return filepath.Join(s.root, local), err
}

func (s *Store) folderPath(folder string) (path, prefix string, err error) {
	prefix, err = store.Prefix(folder)
	if err != nil || prefix == "" {
		return s.root, "", err
	}
	path, err = s.path(strings.TrimSuffix(prefix, "/"))
	return path, prefix, err
}

// missing reports whether an error means that nothing has the path. That includes a path that leads through a file.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

type object struct {
	*disk.Reader
	size int64
}

func (o object) Size() int64 { return o.size }

// Open implements store.Store.
func (s *Store) Open(_ context.Context, name string) (store.Object, error) {
	path, err := s.path(name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if missing(err) {
		return nil, notExist("open", path)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	if info.IsDir() {
		_ = file.Close()
		return nil, notExist("open", path)
	}
	return object{&disk.Reader{File: file}, info.Size()}, nil
}

func notExist(op, path string) error { return &fs.PathError{Op: op, Path: path, Err: fs.ErrNotExist} }

// Read implements store.Store.
func (s *Store) Read(_ context.Context, name string) ([]byte, error) {
	path, err := s.path(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if missing(err) || errors.Is(err, syscall.EISDIR) {
		return nil, notExist("read", path)
	}
	return data, err
}

// Exists implements store.Store.
func (s *Store) Exists(_ context.Context, name string) (bool, error) {
	path, err := s.path(name)
	if err != nil {
		return false, err
	}
	info, err := os.Stat(path)
	if missing(err) {
		return false, nil
	}
	return err == nil && !info.IsDir(), err
}

// List implements store.Store.
func (s *Store) List(_ context.Context, folder string) ([]store.Entry, error) {
	path, prefix, err := s.folderPath(folder)
	if err != nil {
		return nil, err
	}
	entries, err := collect(nil, path, prefix)
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// collect appends the entries below a folder, at any depth. What is removed meanwhile is left out.
func collect(entries []store.Entry, path, prefix string) ([]store.Entry, error) {
	children, err := os.ReadDir(path)
	if err != nil && !missing(err) {
		return nil, err
	}
	for _, child := range children {
		switch {
		case strings.HasPrefix(child.Name(), store.Reserved):
			name, lost := lostLog(child, children)
			if lost {
				entries = append(entries, store.Entry{Name: prefix + name})
			}
		case child.IsDir():
			entries, err = collect(entries, filepath.Join(path, child.Name()), prefix+child.Name()+"/")
			if err != nil {
				return nil, err
			}
		default:
			info, err := child.Info()
			if missing(err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			entries = append(entries, store.Entry{Name: prefix + child.Name(), Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return entries, nil
}

// Children implements store.Store.
func (s *Store) Children(_ context.Context, folder string) ([]string, error) {
	path, _, err := s.folderPath(folder)
	if err != nil {
		return nil, err
	}
	children, err := os.ReadDir(path)
	if missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, child := range children {
		if !strings.HasPrefix(child.Name(), store.Reserved) {
			names = append(names, child.Name())
		}
	}
	return names, nil
}

// Delete implements store.Store. It also removes the folders that it leaves empty.
func (s *Store) Delete(_ context.Context, name string) error {
	path, err := s.path(strings.TrimSuffix(name, "/"))
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); missing(err) {
		return nil
	}
	defer s.folders.Forget()
	_ = os.Remove(sealPath(path)) // Only a log has one.
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	parent := filepath.Dir(path)
	for parent != s.root && syscall.Rmdir(parent) == nil {
		parent = filepath.Dir(parent)
	}
	if err := s.folders.Sync(parent); !missing(err) {
		return err
	}
	return nil
}
