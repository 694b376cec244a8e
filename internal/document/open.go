package document

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

func (d *Document) openName() string {
	return fmt.Sprintf("open/%s/%020d-%s", d.Flow, d.Submitted.UnixNano(), d.ID)
}

func (d *Document) markOpen(ctx context.Context) error {
	if there, err := d.IsOpen(ctx); there || err != nil {
		return err
	}
	return store.FirstWins(store.Put(ctx, d.engine.Store, d.openName(), nil))
}

// IsOpen reports whether the document has work to do. A held document has none.
func (d *Document) IsOpen(ctx context.Context) (bool, error) {
	return d.engine.Store.Exists(ctx, d.openName())
}

// Unfinished is IsOpen, but also finds a document that a crash left off the list, and puts it back.
func (d *Document) Unfinished(ctx context.Context) (bool, error) {
	if open, err := d.IsOpen(ctx); open || err != nil {
		return open, err
	}
	if a, err := d.Acknowledgement(ctx); err != nil || a.Status != ack.Running {
		return false, err
	}
	return true, d.markOpen(ctx)
}

// Finish takes the document off the list of those with work to do, unless a replay has just put it back. It returns
// the number of messages that the settler failed to send.
func (d *Document) Finish(ctx context.Context) (undelivered int64, err error) {
	if err := d.engine.Store.Delete(ctx, d.openName()); err != nil {
		return 0, err
	}
	s, err := d.Stand(ctx)
	if err != nil || s.Status() == ack.Running {
		return 0, errors.Join(err, d.markOpen(ctx))
	}
	letters, err := d.undelivered(ctx, s, s.fold.Whole.Listing)
	for lane, unsent := range s.Outputs {
		if s.Plan.NeedsWholeDocument(lane) && !s.Ended() {
			undelivered += unsent.Failed
		}
	}
	return undelivered + int64(len(letters)), err
}

// OpenIDs lists the documents with work to do.
func (e *Engine) OpenIDs(ctx context.Context) ([]string, error) { return e.openBefore(ctx, "open", "") }

// OpenIDsOf lists those of one flow, oldest first.
func (e *Engine) OpenIDsOf(ctx context.Context, flow string) ([]string, error) {
	return e.openBefore(ctx, "open/"+flow, "")
}

// earlier lists the open documents of the same flow that arrived before this one, oldest first.
func (d *Document) earlier(ctx context.Context) ([]string, error) {
	return d.engine.openBefore(ctx, "open/"+d.Flow, d.openName())
}

func (e *Engine) openBefore(ctx context.Context, folder, end string) ([]string, error) {
	entries, err := e.Store.List(ctx, folder)
	var ids []string
	for _, entry := range entries {
		if _, id, _ := strings.Cut(path.Base(entry.Name), "-"); end == "" || entry.Name < end {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (e *Engine) stand(ctx context.Context, id string) (*Standing, error) {
	d, err := e.Document(ctx, id)
	if err != nil {
		return nil, err
	}
	return d.Stand(ctx)
}
