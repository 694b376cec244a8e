package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"example.com/tranche/internal/connector"
)

// Two documents may write the same content under the same name, and each must get a file. So a file under a shared name
// is never taken for a message's delivery on its content alone. Where it could be either, the message is in doubt.

// ErrAppeared is the fs.ErrExist of a name that was free before a rename that failed. Either another writer was
// quicker, or the server has copied the file and could not delete the original.
var ErrAppeared = fmt.Errorf("%w", fs.ErrExist)

// WhoseFile returns the doubt about a file that has the message's content, and may be another document's.
func WhoseFile(name string) error {
	return Doubt(name, "it is there with the same content, and may be this document's file or another's")
}

// CheckRestored is called before a message is prepared. It keeps one that comes from a backup from being written
// beside the file that it was delivered as after that backup.
func CheckRestored(ctx context.Context, storage Storage, m *connector.Message) error {
	if !m.Restored || m.SharedNames == 0 {
		return nil
	}
	name, err := Holder(ctx, storage, m, m.Names)
	if err != nil || name == "" {
		return err
	}
	return WhoseFile(name)
}

// isOwnFile says whether a file with the message's content, which a rename of the hidden file has just run into with
// the error taken, is that message's delivery. If it is not, the hidden file shows what is left to do.
func (p *Publisher) isOwnFile(ctx context.Context, m *connector.Message, hidden, name string, taken error, first bool) (bool, error) {
	if m.Owns(name) {
		return true, nil
	}
	if errors.Is(taken, ErrAppeared) {
		renaming, err := p.folder.Renaming(ctx, path.Dir(hidden))
		return renaming == Copies, err
	}
	if first {
		return false, nil
	}
	// OpenSSH renames by a link and an unlink. An earlier try that was cut short between them has left one file with
	// two names, and so with one time.
	prepared, err := p.folder.Stat(ctx, hidden)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	found, err := p.folder.Stat(ctx, name)
	if err != nil {
		return false, err
	}
	if found.Modified.Equal(prepared.Modified) {
		return false, WhoseFile(name)
	}
	return false, nil
}
