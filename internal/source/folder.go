package source

import (
	"context"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/engine"
)

// inboxFolder is the folder of an inbox on this machine. It is made if it is missing, but never under the mount point
// of a share that has gone away, where it would look empty for ever.
type inboxFolder struct {
	place   string
	locator connector.Locator
	// known is how the folder was last found. While that holds, an idle poll need not read the store.
	known *connector.Site
}

// folderOf returns nil for an inbox that is no folder on this machine.
func folderOf(inbox connector.Inbox) *inboxFolder {
	local, isLocal := inbox.(connector.LocalInbox)
	if !isLocal {
		return nil
	}
	place, locator := local.Folder()
	return &inboxFolder{place: place, locator: locator}
}

// find makes sure that the folder is there.
func (f *inboxFolder) find(ctx context.Context, e *engine.Engine) error {
	if f.known != nil {
		now, err := f.locator.Locate(ctx, *f.known, false)
		if err == nil && now.Mount == f.known.Mount {
			return nil
		}
	}
	site, err := e.Send.Sites().Find(ctx, f.place, f.locator)
	if err != nil {
		return err
	}
	f.known = &site
	return nil
}
