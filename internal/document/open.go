package document

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store"
)

// MarkOpen puts the document on the list of those with work to do, where any worker finds it.
func (d *Document) MarkOpen(ctx context.Context) error {
	open, err := d.IsOpen(ctx)
	if err != nil || open {
		return err
	}
	if err := store.FirstWins(store.Put(ctx, d.Store(), d.OpenName(), nil)); err != nil {
		return fmt.Errorf("listing %s as open: %w", d.ID, err)
	}
	return nil
}

// MarkDone undoes MarkOpen.
func (d *Document) MarkDone(ctx context.Context) error {
	if err := d.Store().Delete(ctx, d.OpenName()); err != nil {
		return fmt.Errorf("taking %s off the list of open documents: %w", d.ID, err)
	}
	return nil
}

// IsOpen reports whether the document has work to do. A held document has none.
func (d *Document) IsOpen(ctx context.Context) (bool, error) {
	return d.Store().Exists(ctx, d.OpenName())
}

// OpenIDs lists the documents with work to do.
func (c *Catalog) OpenIDs(ctx context.Context) ([]string, error) {
	return c.openBefore(ctx, "open", "")
}

// OpenIDsOf lists those of one flow, oldest first.
func (c *Catalog) OpenIDsOf(ctx context.Context, flow string) ([]string, error) {
	return c.openBefore(ctx, "open/"+flow, "")
}

// EarlierOpenIDs lists the open documents of the same flow that arrived before this one, oldest first.
func (d *Document) EarlierOpenIDs(ctx context.Context) ([]string, error) {
	return d.catalog.openBefore(ctx, "open/"+d.Flow, d.OpenName())
}

func (c *Catalog) openBefore(ctx context.Context, folder, end string) ([]string, error) {
	entries, err := c.Store.List(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("listing the open documents: %w", err)
	}
	var ids []string
	for _, entry := range entries {
		if end == "" || entry.Name < end {
			_, id, _ := strings.Cut(path.Base(entry.Name), "-")
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// MeasureBacklog sets the gauges of the open documents and the incidents that the store has.
func (c *Catalog) MeasureBacklog(ctx context.Context) error {
	entries, err := c.Store.List(ctx, "open")
	metrics.Open.Reset()
	metrics.OldestOpen.Reset()
	if err != nil {
		return fmt.Errorf("listing the open documents: %w", err)
	}
	previous := ""
	for _, entry := range entries {
		flow := path.Base(path.Dir(entry.Name))
		metrics.Open.WithLabelValues(flow).Inc()
		if flow != previous {
			digits, _, _ := strings.Cut(path.Base(entry.Name), "-")
			arrived, _ := strconv.ParseInt(digits, 10, 64)
			metrics.OldestOpen.WithLabelValues(flow).Set(time.Since(time.Unix(0, arrived)).Seconds())
		}
		previous = flow
	}
	entries, err = c.Store.List(ctx, "incidents")
	metrics.Incidents.Reset()
	if err != nil {
		return fmt.Errorf("listing the incidents: %w", err)
	}
	for _, entry := range entries {
		metrics.Incidents.WithLabelValues(path.Base(path.Dir(entry.Name))).Inc()
	}
	return nil
}
