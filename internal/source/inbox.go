package source

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
)

const (
	// unmovable is the key of the incident about files that are stored but cannot be moved out of the inbox.
	unmovable = "unmovable"
	// moveAgainAfter is the pause between two tries at moving such a file, so that a poll need not try them all.
	moveAgainAfter = 30 * time.Second
)

// inbox is a source of files.
type inbox struct {
	connector.Inbox
	// folder is nil unless the inbox is on this machine.
	folder *inboxFolder
	// shared is nil unless the inbox is a connector.FolderInbox, which other flows may take files from too.
	shared *sharing
	// cleared is when old files were last cleared from the archive and the refused folder.
	cleared time.Time
	// swept is when old receipts were last removed.
	swept time.Time
	// logged has the reason that was last logged for each file that is passed over.
	logged map[string]string

	mutex sync.Mutex
	// stuck has the files that could not be moved, by the name of their receipt.
	stuck map[string]failedMove
}

func newInbox(from connector.Inbox, o Options) *inbox {
	in := &inbox{Inbox: from, folder: folderOf(from)}
	folders, hasFolders := from.(connector.FolderInbox)
	if hasFolders {
		in.shared = &sharing{FolderInbox: folders, own: memberOf(o.Flow)}
	}
	return in
}

type failedMove struct {
	at  time.Time
	err error
}

// Poll implements Source.
func (in *inbox) Poll(ctx context.Context, p *Poll) error {
	if in.folder != nil {
		if err := in.folder.find(ctx, p.Engine); err != nil {
			return err
		}
	}
	files, err := in.List(ctx)
	if err != nil {
		return err
	}
	in.logPassedOver(p)
	if err := in.sweep(ctx, p, files); err != nil {
		return err
	}
	if in.shared == nil {
		return in.takeListed(ctx, p, files)
	}
	files, err = in.shared.begin(ctx, p, files)
	if err != nil {
		return err
	}
	return errors.Join(in.takeListed(ctx, p, files), in.shared.report(ctx, p), in.clear(ctx, p))
}

func (in *inbox) takeListed(ctx context.Context, p *Poll, files []connector.File) error {
	err := in.takeAll(ctx, p, files)
	if len(in.stuck) == 0 && err == nil {
		return p.Resolve(ctx, unmovable)
	}
	return errors.Join(err, in.reportStuck(ctx, p))
}

// takeAll takes files side by side. If the flow needs them in order, it takes one at a time and stops at the first
// that fails.
func (in *inbox) takeAll(ctx context.Context, p *Poll, files []connector.File) error {
	stuckBefore := in.stuck
	in.stuck = map[string]failedMove{}
	var taking errgroup.Group
	slots := make(chan struct{}, p.width())
	inOrder := p.width() == 1
	// blocked is written only while the single slot is held, so the slot guards it.
	blocked := false
	for _, f := range files {
		name := in.receiptName(p, f)
		move := stuckBefore[name]
		if time.Since(move.at) < moveAgainAfter {
			in.noteStuck(name, move)
			continue
		}
		slots <- struct{}{}
		if blocked {
			break
		}
		if err := p.AwaitRoom(ctx); err != nil {
			return errors.Join(err, taking.Wait())
		}
		taking.Go(func() error {
			defer func() { <-slots }()
			err := in.take(ctx, p, f, name)
			if err != nil && inOrder {
				blocked = true
			}
			return err
		})
	}
	return taking.Wait()
}

// logPassedOver logs each file that the listing has left out. It logs a file again only if the reason changes.
func (in *inbox) logPassedOver(p *Poll) {
	reasons := map[string]string{}
	for _, f := range in.PassedOver() {
		reasons[f.Path()] = f.Unfit
		if in.logged[f.Path()] != f.Unfit {
			p.Engine.Logger.Info("a file is passed over", "flow", p.Flow.Name, "name", f.Path(), "why", f.Unfit)
		}
	}
	in.logged = reasons
}

func (in *inbox) noteStuck(name string, move failedMove) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.stuck[name] = move
}

func (in *inbox) reportStuck(ctx context.Context, p *Poll) error {
	var files listing
	for _, move := range in.stuck {
		files.add(move.err.Error())
	}
	if files.count == 0 {
		return nil
	}
	return p.Raise(ctx, unmovable, "files cannot be moved out of the inbox", files.String()+
		"\n\nThey are stored, and are not processed again. Let Tranche move them, or remove them yourself.")
}
