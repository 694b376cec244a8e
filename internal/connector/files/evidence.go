package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"example.com/tranche/internal/connector"
)

// CleanupAge is the least age at which cleaning jobs and lifecycle rules remove what looks abandoned.
const CleanupAge = 24 * time.Hour

const copiedAndTaken = "it was about to appear on a server that renames by copying, and may have been taken since"

// Holder returns the one of names that holds the message's content, or an empty string.
func Holder(ctx context.Context, p Storage, m *connector.Message, names []string) (string, error) {
	for _, name := range names {
		same, err := Holds(ctx, p, name, m)
		if same {
			return name, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return "", err
		}
	}
	return "", nil
}

// Vanished settles a message whose prepared content is gone, and returns the one of names that holds it.
//
// If none does, the result depends on ifMissing. A caller that knows of something other than publishing that may have
// removed the content passes the error to return. A caller that passes nil is sure that the file was published, so a
// consumer has taken it, and the best guess at its name is the first that is free.
func Vanished(ctx context.Context, p Storage, m *connector.Message, names []string, ifMissing error) (string, error) {
	if ifMissing != nil {
		name, err := Holder(ctx, p, m, names)
		if name == "" && err == nil {
			return "", ifMissing
		}
		return name, err
	}
	if len(names) == 1 {
		return names[0], nil
	}
	// Where several names hold the content, the earlier ones are those of other documents.
	guess := ""
	for _, name := range slices.Backward(names) {
		same, err := Holds(ctx, p, name, m)
		if same {
			return name, nil
		}
		if err != nil {
			guess = name
		}
	}
	return cmp.Or(guess, names[0]), nil
}

// settleVanished settles a message whose hidden file was not found.
func (p *Publisher) settleVanished(ctx context.Context, m *connector.Message, hidden hiddenFile, first bool) (string, error) {
	// A share that is away has lost no file, and published none. It may be back by now, so the file is sought once
	// more between two looks at the folder.
	if err := p.verify(ctx, siteOf(m)); err != nil {
		return "", err
	}
	why, err := p.otherCause(ctx, m, hidden, first)
	if err != nil {
		return "", p.explain(ctx, m, err)
	}
	_, err = p.folder.Stat(ctx, hidden.path)
	if !errors.Is(err, fs.ErrNotExist) {
		return "", cmp.Or(err, fmt.Errorf("%s was away for a moment", p.folder))
	}
	if err := p.verify(ctx, siteOf(m)); err != nil {
		return "", err
	}
	if why == "" {
		return Vanished(ctx, p.folder, m, m.Names, nil)
	}
	return Vanished(ctx, p.folder, m, m.OwnNames(), Doubt(m.Names[0], why))
}

// otherCause says what other than publishing may have taken a hidden file away, or returns an empty string.
func (p *Publisher) otherCause(ctx context.Context, m *connector.Message, hidden hiddenFile, first bool) (string, error) {
	const replaced = "it was about to appear in a folder that has since been removed or replaced"
	site := siteOf(m)
	now, err := p.folder.Identify(ctx, path.Dir(hidden.path))
	described := !hidden.written.IsZero()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replaced, nil
	case err != nil:
		return "", err
	case now.Differs(hidden.folder), now.Known() != hidden.folder.Known() && described:
		return replaced, nil
	case !hidden.folder.Known() && site.Absences != hidden.absences:
		return "it was about to appear when its folder went away, and nothing shows that the same folder came back", nil
	case first:
		return "another program took or removed the hidden file before it got its name; have it leave .tranche-* alone", nil
	case described && time.Since(hidden.written) > CleanupAge:
		return "its hidden file is gone after more than a day, renamed or else removed by a cleaning job", nil
	}
	renaming, err := p.folder.Renaming(ctx, path.Dir(hidden.path))
	if renaming != Moves {
		return "its hidden file is gone from a server that does not rename files, and may have been discarded", err
	}
	return "", err
}

// settleIfCopied settles an earlier try on a server where the hidden file outlasts its rename, and so proves nothing.
// On other servers it returns an empty name and no error.
func (p *Publisher) settleIfCopied(ctx context.Context, m *connector.Message, hidden hiddenFile) (string, error) {
	_, err := p.folder.Stat(ctx, hidden.path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	renaming, err := p.folder.Renaming(ctx, path.Dir(hidden.path))
	if err != nil || renaming != Copies {
		return "", err
	}
	return Vanished(ctx, p.folder, m, m.OwnNames(), Doubt(m.Names[0], copiedAndTaken))
}

func (p *Publisher) copies(ctx context.Context, hidden string) bool {
	renaming, err := p.folder.Renaming(ctx, path.Dir(hidden))
	return err == nil && renaming == Copies
}
