package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

// A file is cleared only by its record, which is written before it is moved. So its time counts from the move, and no
// file is removed that Tranche did not put there.

const (
	// uncleared is the key of the incident about old files that cannot be removed.
	uncleared = "uncleared"
	// clearEvery is the longest time between two looks for old files.
	clearEvery = time.Hour
)

// asideRecord is the stored record of an archived or refused file that is to be cleared.
type asideRecord struct {
	connector.Aside
	Document string
}

// shelf is the archive or the folder of refused files.
type shelf struct {
	// records is the folder in the store.
	records string
	keep    time.Duration
}

func (in *inbox) shelf(p *Poll, refused bool) shelf {
	records := "aside/" + p.Flow.Name + in.shared.own.inbox()
	if refused {
		return shelf{records + "/refused", p.Flow.Source.KeepRefused}
	}
	return shelf{records + "/archive", p.Flow.Source.KeepArchive}
}

// setAside refuses a file if there is a reason, and otherwise archives it. A file that made no document belongs to no
// flow, so no flow's time applies to it, and it is kept.
func (in *inbox) setAside(ctx context.Context, p *Poll, f connector.File, reason string, d *document.Document) error {
	var to shelf
	if in.shared != nil && d != nil {
		to = in.shelf(p, reason != "")
	}
	switch {
	case to.keep == 0 && reason == "":
		return in.Archive(ctx, f)
	case to.keep == 0:
		return in.Refuse(ctx, f, reason)
	}
	return in.shared.SetAside(ctx, f, reason, func(a connector.Aside) error {
		record := asideRecord{Aside: a, Document: d.ID}
		// A file that is put back and moved again replaces its record, and so its time begins anew.
		return store.ReplaceJSON(ctx, p.Engine.Store, to.records+"/"+digest(a.Path), record)
	})
}

// clear removes the files whose time is over. One that cannot be removed stops neither the others nor the poll.
func (in *inbox) clear(ctx context.Context, p *Poll) error {
	var shelves []shelf
	pause := clearEvery
	for _, s := range []shelf{in.shelf(p, false), in.shelf(p, true)} {
		if s.keep != 0 {
			shelves = append(shelves, s)
			pause = min(pause, s.keep/2)
		}
	}
	if time.Since(in.cleared) < pause {
		return nil
	}
	var failures listing
	for _, s := range shelves {
		entries, err := p.Engine.Store.List(ctx, s.records)
		if err != nil {
			return fmt.Errorf("listing the files that are to be cleared: %w", err)
		}
		for _, entry := range entries {
			if time.Since(entry.Modified) < s.keep {
				continue
			}
			err := in.clearOne(ctx, p, entry.Name, s.keep)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				failures.add(err.Error())
			}
		}
	}
	in.cleared = time.Now()
	return p.raiseIfAny(ctx, uncleared, "old files cannot be cleared", failures, "Let Tranche remove them, or remove them yourself.")
}

func (in *inbox) clearOne(ctx context.Context, p *Poll, name string, keep time.Duration) error {
	s := p.Engine.Store
	record, err := store.ReadJSON[asideRecord](ctx, s, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case store.DamageIn(err) != nil:
		return s.Delete(ctx, name) // Nothing says which file it was, so that stays.
	case err != nil || time.Since(record.At) < keep:
		return err
	}
	needed, err := isNeeded(ctx, p, record.Document)
	if err != nil || needed {
		return err
	}
	if err := in.shared.Clear(ctx, record.Aside); err != nil {
		return fmt.Errorf("%s: %w", record.Path, err)
	}
	return s.Delete(ctx, name)
}

// isNeeded reports whether a document is unfinished, so that its file may yet have to replace a damaged copy in the store.
func isNeeded(ctx context.Context, p *Poll, id string) (bool, error) {
	if id == "" {
		return false, nil
	}
	d, err := p.Engine.Document(ctx, id)
	if err != nil {
		return false, err
	}
	state, err := d.State(ctx)
	if err != nil || state.Purged || state.Ended() {
		return false, err
	}
	if state.Ack == 0 || state.Held() {
		return true, nil
	}
	last, err := d.Issued(ctx, state.Ack)
	if err != nil {
		return false, err
	}
	if last.Status != ack.Complete {
		return true, nil // A partial document can still be replayed.
	}
	return d.IsOpen(ctx)
}
