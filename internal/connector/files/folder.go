// Package files is what connectors of files share: publishing by way of a hidden name, and taking complete files
// from an inbox. It promises that nothing is overwritten, and that no file is seen or taken half-written.
package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"example.com/tranche/internal/connector"
)

// Storage is a folder or a bucket's prefix. Names are slash paths, from its top unless they are absolute. A missing
// file is fs.ErrNotExist and a taken name fs.ErrExist. Changes are durable on return, and create the folders they need.
type Storage interface {
	// List returns all that is directly in a folder. The empty name is the top.
	List(ctx context.Context, folder string) ([]connector.File, error)
	Stat(ctx context.Context, name string) (connector.File, error)
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Write makes a new file, in place of any that has the name. If it fails it tries to leave none.
	Write(ctx context.Context, name string, body connector.Body) error
	// Move gives a file a name that must be free, or fails with connector.ErrChanged if it is no longer f.
	Move(ctx context.Context, f connector.File, to string) error
	Remove(ctx context.Context, name string) error
	Close() error
}

// ErrRenameRefused marks the error of a rename that has plainly not happened, and will not happen late.
var ErrRenameRefused = errors.New("the rename was refused")

// Renaming is what a folder does when it is asked to rename a file.
type Renaming int

const (
	// Moves is a true rename.
	Moves Renaming = iota + 1
	// Copies leaves the file under its old name too.
	Copies
	// Refuses leaves it under its old name alone.
	Refuses
)

// Folder is a Storage that can rename. Its changes create the folders below it, but never the folder itself.
type Folder interface {
	Storage
	// String names the folder for people.
	fmt.Stringer
	// Create makes the folder.
	Create(ctx context.Context) error
	// Identify tells the named folder from others, as far as the system can.
	Identify(ctx context.Context, name string) (connector.FolderID, error)
	// Mount returns the folder's connector.Site.Mount.
	Mount(ctx context.Context) (string, error)
	// Mounted reports whether a file system is mounted at a path that Mount has returned.
	Mounted(ctx context.Context, path string) (bool, error)
	// Renaming says how files are renamed in the named folder.
	Renaming(ctx context.Context, name string) (Renaming, error)
	// Rename gives a file a name that must be free, in one step.
	Rename(ctx context.Context, from, to string) error
}

// Unchanged fails with connector.ErrChanged if the file under f's name is no longer f.
func Unchanged(ctx context.Context, p Storage, f connector.File) error {
	now, err := p.Stat(ctx, f.Path())
	now.Folder = f.Folder
	if err == nil && (now.Identity() != f.Identity() || now.Link != f.Link) {
		return connector.ErrChanged
	}
	return err
}

// MoveByRename is Storage.Move for a folder.
func MoveByRename(ctx context.Context, folder Folder, f connector.File, to string) error {
	if err := Unchanged(ctx, folder, f); err != nil {
		return err
	}
	if err := folder.Rename(ctx, f.Path(), to); err != nil {
		return err
	}
	// The sender may have put a new file under the name between the check and the rename.
	moved, err := folder.Stat(ctx, to)
	if err != nil {
		return nil // it has moved, and nothing shows that it was another
	}
	if moved.Size == f.Size && moved.Modified.Equal(f.Modified) {
		return nil
	}
	if err := folder.Rename(ctx, to, f.Path()); err != nil {
		return err
	}
	return connector.ErrChanged
}

// MoveByCopy is Storage.Move to another file system. A crash in the middle leaves both files.
func MoveByCopy(ctx context.Context, folder Folder, f connector.File, to string) error {
	// Split, unlike Dir and Join, keeps the two slashes that begin a Windows share.
	parent, _ := path.Split(to)
	hidden := parent + ".tranche-" + rand.Text() + ".tmp"
	err := folder.Write(ctx, hidden, connector.Body{Stream: func(w io.Writer) error {
		original, err := folder.Open(ctx, f.Path())
		if err != nil {
			return err
		}
		defer func() { _ = original.Close() }()
		_, err = io.Copy(w, original)
		return err
	}})
	if err != nil {
		return err
	}
	if err := folder.Rename(ctx, hidden, to); err != nil {
		_ = folder.Remove(ctx, hidden)
		return err
	}
	err = Unchanged(ctx, folder, f)
	if err == nil {
		err = folder.Remove(ctx, f.Path())
	}
	if err == nil {
		return nil
	}
	// While the original is there, every poll would add a copy.
	_, statErr := folder.Stat(ctx, f.Path())
	if statErr == nil {
		_ = folder.Remove(ctx, to)
	}
	return err
}

// Holds reports whether the named file has exactly the message's content.
func Holds(ctx context.Context, p Storage, name string, m *connector.Message) (bool, error) {
	file, err := p.Open(ctx, name)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	return m.Body.Equals(file)
}

// These are values of connector.File.Unfit.
const (
	NoFile     = "it is a folder, or not an ordinary file"
	Unreadable = "it cannot be looked at, or is a link that leads nowhere"
)

// FileOf describes a file of a folder.
func FileOf(info fs.FileInfo) connector.File {
	file := connector.File{Name: info.Name(), Size: info.Size(), Modified: info.ModTime(), IsFolder: info.IsDir()}
	if !info.Mode().IsRegular() {
		file.Unfit = NoFile
	}
	return file
}

// Describe is Storage.Stat for a folder, which may have links.
func Describe(path string, lstat, stat func(string) (fs.FileInfo, error)) (connector.File, error) {
	info, err := lstat(path)
	link := err == nil && info.Mode()&fs.ModeSymlink != 0
	if link {
		info, err = stat(path)
	}
	if err != nil {
		return connector.File{}, err
	}
	file := FileOf(info)
	file.Link = link
	return file, nil
}

// Until returns a writer that fails once ctx has ended.
func Until(ctx context.Context, w io.Writer) io.Writer { return until{ctx, w} }

type until struct {
	ctx context.Context
	to  io.Writer
}

func (u until) Write(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.to.Write(p)
}
