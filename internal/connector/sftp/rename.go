package sftp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/pkg/sftp"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
)

// Rename implements files.Folder. The protocol forbids a rename onto a file, but not every server heeds that, and
// none says why it failed: so look before and after.
func (f *Folder) Rename(ctx context.Context, from, to string) error {
	err := f.do(ctx, to, func(s *session, to string) error {
		from := f.path(from)
		err := s.renameIfFree(from, to)
		if errors.Is(err, fs.ErrNotExist) {
			_, err = s.client.Lstat(from)
			if err == nil {
				err = f.makeParent(s, to)
			}
			if err == nil {
				err = s.renameIfFree(from, to)
			}
		}
		return cmp.Or(s.syncFolder(path.Dir(to)), err)
	})
	if errors.Is(err, files.ErrRenameRefused) && forbidden(err) {
		return connector.Deny("the server does not allow the rename (%w); have it allowed or, for a target, set sftp.direct: true", err)
	}
	return err
}

func (s *session) renameIfFree(from, to string) error {
	_, err := s.client.Lstat(to)
	if err == nil {
		return fs.ErrExist
	}
	err = s.client.Rename(from, to)
	if !answered(err) {
		return err
	}
	_, statErr := s.client.Lstat(to)
	switch {
	case statErr == nil:
		return files.ErrAppeared
	case !answered(statErr):
		return statErr
	case errors.Is(err, fs.ErrNotExist):
		return err
	}
	return files.RenameRefused(err)
}

// Renaming implements files.Folder by trying it on a hidden file, once for each connection.
func (f *Folder) Renaming(ctx context.Context, dir string) (renaming files.Renaming, err error) {
	err = f.do(ctx, dir, func(s *session, dir string) (err error) {
		s.renamingLock.Lock()
		defer s.renamingLock.Unlock()
		if s.renaming == 0 {
			s.renaming, err = s.tryRename(dir)
		}
		renaming = s.renaming
		return err
	})
	return renaming, err
}

func (s *session) tryRename(dir string) (files.Renaming, error) {
	from := path.Join(dir, ".tranche-"+rand.Text()+".tmp")
	to := path.Join(dir, ".tranche-"+rand.Text()+".tmp")
	file, err := s.client.OpenFile(from, newFile)
	if err != nil {
		return 0, err
	}
	defer func() {
		_ = s.client.Remove(from)
		_ = s.client.Remove(to)
	}()
	if err := file.Close(); err != nil {
		return 0, err
	}
	err = s.renameIfFree(from, to)
	switch {
	case errors.Is(err, files.ErrAppeared):
		return files.Copies, nil
	case errors.Is(err, files.ErrRenameRefused), errors.Is(err, fs.ErrNotExist):
		return files.Refuses, nil
	case err != nil:
		return 0, err
	}
	_, err = s.client.Lstat(from)
	switch {
	case err == nil:
		return files.Copies, nil
	case answered(err):
		return files.Moves, nil
	}
	return 0, err
}

// Move implements files.Storage. OpenSSH answers a rename to another file system with a bare failure, so that is copied.
func (f *Folder) Move(ctx context.Context, file connector.File, to string) error {
	err := files.MoveByRename(ctx, f, file, to)
	if errors.Is(err, files.ErrAppeared) {
		// Trying the next name, as for one that is taken, could make a copy under each.
		return fmt.Errorf("the server failed to rename it, though %s appeared; it may not allow deleting", to)
	}
	if errors.Is(err, files.ErrRenameRefused) && !forbidden(err) {
		return files.MoveByCopy(ctx, f, file, to)
	}
	return err
}

// answered reports whether an error is the server's answer, and not the lack of one.
func answered(err error) bool {
	_, status := errors.AsType[*sftp.StatusError](err)
	return status || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)
}

// forbidden reports whether the server has said that it will never do this.
func forbidden(err error) bool {
	status, ok := errors.AsType[*sftp.StatusError](err)
	return errors.Is(err, fs.ErrPermission) || ok && status.FxCode() == sftp.ErrSSHFxOpUnsupported
}
