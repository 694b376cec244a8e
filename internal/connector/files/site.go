package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"example.com/tranche/internal/connector"
)

// ApprovalName is the file with which a person says that a folder is the right one, though it is not the one known.
const ApprovalName = ".tranche-use-this-folder"

// Locate implements connector.Locator.
func (p *Publisher) Locate(ctx context.Context, known connector.Site, create bool) (connector.Site, error) {
	var site connector.Site
	err := p.verify(ctx, known)
	switch {
	case errors.Is(err, errMissing) && create:
		site.Made = true
		err = p.folder.Create(ctx)
	case errors.Is(err, connector.ErrAway) && p.approved(ctx):
		err = nil
	}
	if err != nil {
		return site, err
	}
	site.FolderID, err = p.folder.Identify(ctx, ".")
	if err != nil {
		return site, err
	}
	site.Mount, err = p.folder.Mount(ctx)
	return site, err
}

func (p *Publisher) approved(ctx context.Context) bool {
	_, err := p.folder.Stat(ctx, ApprovalName)
	return err == nil
}

var errMissing = errors.New("it is missing")

// verify fails with connector.ErrAway unless the folder is there, and is the known one.
func (p *Publisher) verify(ctx context.Context, known connector.Site) error {
	// This look comes first, as it makes an automounter mount the share.
	id, err := p.folder.Identify(ctx, ".")
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	if known.Mount != "" {
		mounted, err := p.folder.Mounted(ctx, known.Mount)
		if err != nil {
			return err
		}
		if !mounted {
			return p.away(fmt.Errorf("nothing is mounted at %s", known.Mount))
		}
	}
	if missing {
		return p.away(errMissing)
	}
	if id.Differs(known.FolderID) {
		return p.away(errors.New("another folder has taken its place"))
	}
	return nil
}

func (p *Publisher) away(cause error) error {
	return fmt.Errorf("%w %s: %w. Bring it back or, if it is gone on purpose, make the folder with an empty file named %s in it",
		connector.ErrAway, p.folder, cause, ApprovalName)
}

// guard verifies the folder around a write. It can skip that where nothing is known of the folder but that it exists,
// because the write itself then fails if it does not.
func (p *Publisher) guard(ctx context.Context, m *connector.Message) error {
	if m.Site == nil || !m.Site.Known() && m.Site.Mount == "" {
		return nil
	}
	return p.verify(ctx, *m.Site)
}

// enter makes sure of the folder before a write. A message that is bound to no site goes to whichever has the name.
func (p *Publisher) enter(ctx context.Context, m *connector.Message) error {
	if m.Site != nil {
		return p.guard(ctx, m)
	}
	_, err := p.Locate(ctx, connector.Site{}, true)
	return err
}

// explain returns the folder's absence in place of a write's error, if that is the cause.
func (p *Publisher) explain(ctx context.Context, m *connector.Message, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	away := p.verify(ctx, siteOf(m))
	if errors.Is(away, connector.ErrAway) {
		return away
	}
	return err
}

func siteOf(m *connector.Message) connector.Site {
	if m.Site == nil {
		return connector.Site{}
	}
	return *m.Site
}
