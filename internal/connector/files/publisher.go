package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
)

// Publisher is a connector.Locator on a folder. Prepare writes a hidden file, which its token names, and Commit renames
// it. Nothing else takes that file away, so after a crash its absence shows that the message was published.
type Publisher struct {
	// Direct has files written under their final names. The folder must then be a Creator.
	Direct bool

	folder  Folder
	commits Commits
}

// NewPublisher returns a publisher that owns the folder.
func NewPublisher(folder Folder) *Publisher { return &Publisher{folder: folder} }

// CheckNames refuses a message that has no name, or one that leaves the folder.
func CheckNames(m *connector.Message) error {
	if len(m.Names) == 0 {
		return connector.Refuse("the message has no file name")
	}
	for _, name := range m.Names {
		if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\\\x00") {
			return connector.Refuse("%q is not a file name within the folder", name)
		}
	}
	return nil
}

// Prepare implements connector.Publisher.
func (p *Publisher) Prepare(ctx context.Context, m *connector.Message, epoch int) (string, error) {
	if err := CheckNames(m); err != nil {
		return "", err
	}
	if err := p.enter(ctx, m); err != nil {
		return "", err
	}
	if err := CheckRestored(ctx, p.folder, m); err != nil {
		return "", err
	}
	if p.Direct {
		return PrepareDirect(m, epoch), nil
	}
	hidden := hiddenFile{path: hiddenPath(m, epoch), written: time.Now(), absences: siteOf(m).Absences}
	err := p.folder.Write(ctx, hidden.path, m.Body)
	if err != nil {
		return "", p.explain(ctx, m, err)
	}
	if siteOf(m).Known() || m.Site == nil {
		hidden.folder, err = p.folder.Identify(ctx, path.Dir(hidden.path))
	}
	if err == nil {
		// The share may have gone just before the write, which then went under its mount point.
		err = p.guard(ctx, m)
	}
	if err != nil {
		_ = p.folder.Remove(ctx, hidden.path)
		return "", p.explain(ctx, m, err)
	}
	m.Untried = hidden.token()
	return m.Untried, nil
}

// Commit implements connector.Publisher. After a refusal the hidden file stays, as its absence would mean sent.
func (p *Publisher) Commit(ctx context.Context, m *connector.Message, token string) (string, error) {
	if err := CheckNames(m); err != nil {
		return "", err
	}
	creator, canCreate := p.folder.(Creator)
	if canCreate && IsDirect(token) {
		return p.commits.Do(m, token, func(first bool) (string, error) { return p.publishDirect(ctx, creator, m, first) })
	}
	hidden, err := parseToken(m, token)
	if err != nil {
		return "", err
	}
	return p.commits.Do(m, token, func(first bool) (string, error) { return p.publish(ctx, m, hidden, first) })
}

func (p *Publisher) publishDirect(ctx context.Context, creator Creator, m *connector.Message, first bool) (string, error) {
	if !first {
		// The file may be in a folder that is away.
		if err := p.verify(ctx, siteOf(m)); err != nil {
			return "", err
		}
	}
	name, err := CommitDirect(ctx, creator, m, first)
	if errors.Is(err, connector.ErrUnpublished) {
		err = Unpublished(p.explain(ctx, m, err))
	}
	return name, err
}

// publish renames the hidden file to the first of the message's names that it can have. First says that no earlier
// call has tried.
func (p *Publisher) publish(ctx context.Context, m *connector.Message, hidden hiddenFile, first bool) (string, error) {
	if !first {
		name, err := p.settleIfCopied(ctx, m, hidden)
		if name != "" || err != nil {
			return name, err
		}
	}
	for _, name := range m.Names {
		done, err := p.publishAs(ctx, m, hidden.path, name, first)
		if done {
			return name, nil
		}
		_, statErr := p.folder.Stat(ctx, hidden.path)
		refused := errors.Is(err, ErrRenameRefused)
		switch {
		case refused && p.copies(ctx, hidden.path):
			return "", Doubt(name, copiedAndTaken)
		case refused && (statErr == nil || first):
			return "", Unpublished(err)
		case errors.Is(statErr, fs.ErrNotExist) && (err == nil || refused || errors.Is(err, fs.ErrNotExist)):
			return p.settleVanished(ctx, m, hidden, first)
		case err != nil:
			return "", p.explain(ctx, m, err)
		case statErr != nil:
			return "", statErr
		}
	}
	return "", NamesTaken(m)
}

// publishAs reports false and no error if the name holds another file than the message's.
func (p *Publisher) publishAs(ctx context.Context, m *connector.Message, from, name string, first bool) (bool, error) {
	for tries := 1; ; tries++ {
		renameErr := p.folder.Rename(ctx, from, name)
		if !errors.Is(renameErr, fs.ErrExist) {
			return renameErr == nil, renameErr
		}
		own, err := Holds(ctx, p.folder, name, m)
		if own {
			own, err = p.isOwnFile(ctx, m, from, name, renameErr, first)
		}
		if own {
			// The name is evidence enough. A server that renames by copying may never let the hidden file go.
			_ = p.folder.Remove(ctx, from)
			return true, nil
		}
		takenMeanwhile := errors.Is(err, fs.ErrNotExist)
		if takenMeanwhile && p.copies(ctx, from) {
			return false, Doubt(name, copiedAndTaken)
		}
		if !takenMeanwhile {
			return false, err
		}
		if tries == 3 {
			return false, fmt.Errorf("%s keeps coming and going", name)
		}
	}
}

// Sweep implements connector.Publisher.
func (p *Publisher) Sweep(ctx context.Context, m *connector.Message, epoch int) {
	if CheckNames(m) != nil {
		return
	}
	for ; epoch > 0; epoch-- {
		err := p.folder.Remove(ctx, hiddenPath(m, epoch))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}

// Close implements connector.Sink.
func (p *Publisher) Close() error { return p.folder.Close() }
