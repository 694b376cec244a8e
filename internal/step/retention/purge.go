package retention

import (
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/process/metrics"
)

// ErrNeeded says that a document's payloads may not be removed yet.
var ErrNeeded = errors.New("its payloads are still needed")

// Purge removes a document's payloads, whatever the flow's keep says, and returns their size.
func (s *Step) Purge(ctx context.Context, d *document.Document) (bytes int64, err error) {
	if err := requireUnneeded(ctx, d); err != nil {
		return 0, err
	}
	// The flag comes first, so that a reset never looks for what is half removed.
	if err := d.MarkPurged(ctx); err != nil {
		return 0, err
	}
	bytes, err = s.remove(ctx, d.Payloads)
	if bytes > 0 {
		metrics.Purged.WithLabelValues(d.Flow).Inc()
	}
	s.Documents.Forget(d.ID) // Its readers would keep the input's space taken.
	return bytes, err
}

func requireUnneeded(ctx context.Context, d *document.Document) error {
	open, err := d.IsOpen(ctx)
	if err != nil {
		return err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil || status.Purged {
		return err
	}
	notifications, err := status.FailedNotifications(ctx)
	if err != nil {
		return err
	}
	phase := status.Phase()
	switch {
	case open || status.Ack == 0 || phase == ack.Running:
		return fmt.Errorf("%s is running, so %w", d.ID, ErrNeeded)
	case status.Ended():
		return nil
	case phase != ack.Complete:
		return fmt.Errorf("%s is %s, so %w. To give up what is open: starter cancel %[1]s", d.ID, phase, ErrNeeded)
	case status.Unsent().Failed > 0 || len(notifications) > 0:
		return fmt.Errorf("%s has messages that were not delivered, so %w. To send them: starter replay %[1]s", d.ID, ErrNeeded)
	default:
		return nil
	}
}

func (s *Step) remove(ctx context.Context, payloads document.Payloads) (bytes int64, err error) {
	entries, err := s.Documents.Store.List(ctx, string(payloads))
	if err != nil {
		return 0, fmt.Errorf("listing %s: %w", payloads, err)
	}
	for _, entry := range entries {
		bytes += entry.Size
	}
	if err := s.Documents.Store.Delete(ctx, string(payloads)); err != nil {
		return bytes, fmt.Errorf("removing %s: %w", payloads, err)
	}
	return bytes, nil
}
