// Package dir is the connector for a folder on this machine. What it writes has the permissions of any other
// program's files, and survives a power cut once a call has returned.
package dir

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/disk"
)

// Folder is a files.Folder on this machine.
type Folder struct {
	root    string
	folders *disk.Folders
}

// New checks the settings and touches nothing.
func New(settings *Settings) (*Folder, error) {
	if settings.Path == "" {
		return nil, errors.New("dir.path is empty")
	}
	root, err := filepath.Abs(string(settings.Path))
	if err != nil {
		return nil, fmt.Errorf("finding dir.path: %w", err)
	}
	info, err := os.Stat(root)
	isFile := err == nil && !info.IsDir()
	isBelowFile := errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrNotExist)
	if isFile || isBelowFile {
		return nil, errors.New("dir.path " + root + " is a file or lies below one; name a folder")
	}
	return &Folder{root: root, folders: &disk.Folders{Root: root, Mode: 0o777, KeepRoot: true}}, nil
}

func (f *Folder) path(name string) string {
	name = filepath.FromSlash(name)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.root, name)
}

// List implements files.Storage.
func (f *Folder) List(ctx context.Context, folder string) ([]connector.File, error) {
	entries, err := os.ReadDir(f.path(folder))
	var found []connector.File
	for _, entry := range entries {
		path := filepath.Join(f.path(folder), entry.Name())
		file, err := f.Stat(ctx, path)
		if err != nil {
			found = append(found, connector.File{Name: entry.Name(), Unfit: files.Unreadable})
			continue
		}
		if file.Unfit == "" && beingWritten(path) {
			file.Unfit = "a program has it open for writing"
		}
		found = append(found, file)
	}
	return found, err
}

// Stat implements files.Storage.
func (f *Folder) Stat(_ context.Context, name string) (connector.File, error) {
	return files.Describe(f.path(name), os.Lstat, os.Stat)
}

// Open implements files.Storage.
func (f *Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	return &disk.Reader{File: file}, nil
}

// Write implements files.Storage.
func (f *Folder) Write(ctx context.Context, name string, body connector.Body) error {
	path := f.path(name)
	var file *os.File
	err := f.folders.Within(filepath.Dir(path), func() (err error) {
		const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
		file, err = os.OpenFile(path, flags, 0o666)
		if errors.Is(err, fs.ErrExist) && os.Remove(path) == nil {
			file, err = os.OpenFile(path, flags, 0o666)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = errors.Join(fill(ctx, file, body), file.Close())
	if err == nil {
		err = f.folders.Sync(filepath.Dir(path))
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func fill(ctx context.Context, file *os.File, body connector.Body) error {
	size := 128 << 10 // A larger write passes the buffer by.
	if body.Stream == nil {
		size = 1 // the bytes go straight through
	}
	buffer := bufio.NewWriterSize(files.Until(ctx, &disk.Writer{File: file, Outgoing: true}), size)
	if _, err := body.WriteTo(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

// Rename implements files.Folder. It syncs the folder even if the name was taken, because the caller may then rely on
// the file that another writer has put there.
func (f *Folder) Rename(_ context.Context, from, to string) error {
	from = f.path(from)
	to = f.path(to)
	_, err := os.Lstat(from)
	if err == nil {
		err = f.folders.Within(filepath.Dir(to), func() error { return disk.Rename(from, to) })
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return files.RenameRefused(err)
	}
	if err := f.syncIfThere(to); err != nil {
		return err
	}
	if err == nil && filepath.Dir(from) != filepath.Dir(to) {
		return f.syncIfThere(from)
	}
	return err
}

func (f *Folder) syncIfThere(path string) error {
	err := f.folders.Sync(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Move implements files.Storage. To another file system it copies.
func (f *Folder) Move(ctx context.Context, file connector.File, to string) error {
	err := files.MoveByRename(ctx, f, file, to)
	if errors.Is(err, disk.ErrOtherDevice) {
		return files.MoveByCopy(ctx, f, file, to)
	}
	return err
}

// Remove implements files.Storage.
func (f *Folder) Remove(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil {
		return err
	}
	return f.syncIfThere(f.path(name))
}

// Close implements files.Storage.
func (f *Folder) Close() error { return nil }
