package document

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/process/metrics"
)

// ErrNeeded says that a document's payloads may not be removed yet.
var ErrNeeded = errors.New("its payloads are still needed")

// Purged reports whether the payloads are gone, or going.
func (c Control) Purged() bool { return c.has(markPurged) }

// Purge removes the payloads, whatever the flow's keep says, and returns their size. The ledger and the
// acknowledgement stay.
func (d *Document) Purge(ctx context.Context) (bytes int64, err error) {
	if err := d.requireUnneeded(ctx); err != nil {
		return 0, err
	}
	// The mark comes first, so that a reset never looks for what is half removed.
	if err := putMark(ctx, d, time.Now(), markPurged); err != nil {
		return 0, err
	}
	bytes, err = d.engine.removePayloads(ctx, d.Payloads)
	if bytes > 0 {
		metrics.Purged.WithLabelValues(d.Flow).Inc()
	}
	d.engine.documents.Remove(d.ID) // its readers would keep the input's space taken
	return bytes, err
}

func (d *Document) requireUnneeded(ctx context.Context) error {
	open, err := d.IsOpen(ctx)
	if err != nil {
		return err
	}
	s, err := d.Stand(ctx)
	if err != nil || s.Purged() {
		return err
	}
	letters, err := d.undelivered(ctx, s, s.fold.Whole.Listing)
	switch status := s.Status(); {
	case err != nil:
		return err
	case open || s.Ack == 0 || status == ack.Running:
		return fmt.Errorf("%s is running, so %w", d.ID, ErrNeeded)
	case s.Ended():
		return nil
	case status != ack.Complete:
		return fmt.Errorf("%s is %s, so %w. To give up what is open: starter cancel %[1]s", d.ID, status, ErrNeeded)
	case s.Unsent().Failed > 0 || len(letters) > 0:
		return fmt.Errorf("%s has messages that were not delivered, so %w. To send them: starter replay %[1]s", d.ID, ErrNeeded)
	}
	return nil
}

func (e *Engine) removePayloads(ctx context.Context, payloads string) (bytes int64, err error) {
	entries, err := e.Store.List(ctx, payloads)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		bytes += entry.Size
	}
	return bytes, e.Store.Delete(ctx, payloads)
}
