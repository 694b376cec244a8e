package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
)

// reasonSuffix ends the name of the file that says why the one beside it was refused.
const reasonSuffix = ".reason.txt"

// maxNameTries is how many names a file is offered in the folder that it moves to.
const maxNameTries = 1000

// copyLag is how far the time of a moved file may be from that of its move, where moving makes a copy.
const copyLag = 10 * time.Minute

// Archive implements connector.Inbox.
func (in *Inbox) Archive(ctx context.Context, f connector.File) error {
	return in.SetAside(ctx, f, "", nil)
}

// Refuse implements connector.Inbox.
func (in *Inbox) Refuse(ctx context.Context, f connector.File, reason string) error {
	return in.SetAside(ctx, f, cmp.Or(reason, "refused"), nil)
}

// SetAside implements connector.FolderInbox. It tries one name after another, until it finds one that is free. Note may
// be nil.
func (in *Inbox) SetAside(ctx context.Context, f connector.File, reason string, note func(connector.Aside) error) error {
	folder := in.archive
	if reason != "" {
		folder = in.refused
		reason = strings.TrimSpace(reason) + "\n"
	}
	folder = join(folder, f.Folder)
	err := Unchanged(ctx, in.storage, f)
	for try := 0; err == nil || errors.Is(err, fs.ErrExist) && try < maxNameTries; try++ {
		err = in.moveTo(ctx, f, join(folder, asideName(f, try)), reason, note)
		if err == nil {
			return nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		there, statErr := in.Has(ctx, f)
		if statErr == nil && !there {
			return nil
		}
	}
	return fmt.Errorf("cannot move %s to %s: %w", f.Path(), folder, err)
}

// moveTo gives a file a name that must be free. The reason is written first, so that no crash leaves the file without it.
func (in *Inbox) moveTo(ctx context.Context, f connector.File, to, reason string, note func(connector.Aside) error) error {
	if reason == "" && note == nil {
		return in.storage.Move(ctx, f, to)
	}
	_, err := in.storage.Stat(ctx, to)
	if !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	aside := connector.Aside{Path: to, At: time.Now(), File: f, ReasonSize: int64(len(reason))}
	if note != nil {
		if err := note(aside); err != nil {
			return err
		}
	}
	if reason != "" {
		if err := in.storage.Write(ctx, to+reasonSuffix, connector.Body{Bytes: []byte(reason)}); err != nil {
			return err
		}
	}
	err = in.storage.Move(ctx, f, to)
	if err != nil || note == nil {
		return err
	}
	aside.Moved = true
	aside.File, err = in.storage.Stat(ctx, to)
	if err != nil {
		return nil // It has moved, and the first note will do.
	}
	return note(aside)
}

// Clear implements connector.FolderInbox.
func (in *Inbox) Clear(ctx context.Context, a connector.Aside) error {
	now, err := in.storage.Stat(ctx, a.Path)
	if err == nil && !isSetAside(now, a) {
		return nil
	}
	if err == nil {
		err = in.storage.Remove(ctx, a.Path)
	}
	if unlessGone(err) != nil || a.ReasonSize == 0 {
		return unlessGone(err)
	}
	reason, err := in.storage.Stat(ctx, a.Path+reasonSuffix)
	if err == nil && reason.Size == a.ReasonSize {
		err = in.storage.Remove(ctx, a.Path+reasonSuffix)
	}
	return unlessGone(err)
}

// isSetAside reports whether a file is the one that was noted. If a crash came before the second note, the file has
// either the time that it was listed with, or that of the move.
func isSetAside(now connector.File, a connector.Aside) bool {
	if now.Unfit != "" || now.Size != a.File.Size || now.Link != a.File.Link {
		return false
	}
	if a.Moved {
		return now.Modified.Equal(a.File.Modified) && now.Version == a.File.Version
	}
	return now.Modified.Equal(a.File.Modified) || now.Modified.Sub(a.At).Abs() < copyLag
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// join is path.Join that keeps the two slashes which begin a Windows share.
func join(folder, name string) string {
	joined := path.Join(folder, name)
	if runtime.GOOS == "windows" && strings.HasPrefix(folder, "//") {
		return "/" + joined
	}
	return joined
}

// asideName is the file's own name at first, then has its time, then a number too. It leaves room for reasonSuffix.
func asideName(f connector.File, try int) string {
	ending := path.Ext(f.Name)
	if len(ending) > 16 {
		ending = ""
	}
	stem := strings.TrimSuffix(f.Name, ending)
	if len(stem) > 200 {
		stem = strings.ToValidUTF8(stem[:200], "")
	}
	if try > 0 {
		stem += f.Modified.UTC().Format("-20060102T150405Z")
	}
	if try > 1 {
		stem += fmt.Sprintf("-%d", try)
	}
	return stem + ending
}
