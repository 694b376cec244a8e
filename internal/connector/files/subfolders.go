package files

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/connector"
)

// isLink is why a link is passed over where partners have folders. One could lead to another partner's files, or to
// anything else that the worker may read.
const isLink = "it is a link, and a source with subfolders follows none"

// listAll returns all that is at the top, with the content of each subfolder in its place if the source takes those.
func (in *Inbox) listAll(ctx context.Context) ([]connector.File, error) {
	top, err := in.storage.List(ctx, "")
	if err != nil || !in.subfolders {
		return top, err
	}
	var all []connector.File
	for _, f := range top {
		switch {
		case f.Unfit != NoFile:
		case connector.HasFolder(in.own, f.Name):
			continue
		case f.Link:
			f.Unfit = isLink
		case !f.IsFolder:
		case strings.HasPrefix(f.Name, "."), f.Name == "lost+found", f.Name == "/", !utf8.ValidString(f.Name):
			f.Unfit = "its name is that of a hidden folder, or is not text"
		default:
			inside, err := in.listSubfolder(ctx, f.Name)
			if err != nil {
				return nil, err
			}
			all = append(all, inside...)
			continue
		}
		all = append(all, f)
	}
	return all, nil
}

// listSubfolder does not fail for a folder that is closed or gone, so that one partner cannot stop the others.
func (in *Inbox) listSubfolder(ctx context.Context, name string) ([]connector.File, error) {
	inside, err := in.storage.List(ctx, name)
	if errors.Is(err, fs.ErrPermission) {
		return []connector.File{{Name: name, Unfit: connector.Unlistable}}, nil
	}
	for i := range inside {
		inside[i].Folder = name
	}
	return inside, unlessGone(err)
}
