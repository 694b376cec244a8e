package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// LockName is the file that writers lock, in a folder whose file system has no rename that refuses a taken name. NFS is
// one.
const LockName = ".tranche.lock"

// Rename moves a file in one step, and fails with fs.ErrExist if the new name is taken.
func Rename(from, to string) error {
	err := renameExclusive(from, to)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return renameLocked(from, to)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// renameLocked checks under a lock that the name is free, and then renames. A link followed by an unlink would need no
// lock, but a crash between the two would leave a file that is both published and still waiting to be.
func renameLocked(from, to string) error {
	lock := flock.New(filepath.Join(filepath.Dir(to), LockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	refresh(filepath.Dir(to))
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	_, err := os.Lstat(to)
	if err == nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrExist}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(from, to)
}

// refresh makes an NFS client forget that a name was missing. It believes so until it sees that the folder has changed,
// for up to a minute, and a lock does not make it look. Opening the folder does.
func refresh(dir string) {
	folder, err := os.Open(dir)
	if err == nil {
		_ = folder.Close()
	}
}
