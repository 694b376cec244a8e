package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store"
)

// stallLife is how long the note of a stall counts. Its writer renews it, and may die without removing it.
const stallLife = 2 * time.Minute

// WaitingFor begins the reason of a document that waits for a receiver or for its turn.
const WaitingFor = "waiting for "

// ReportStall tells the operator why work that will go on by itself is not going on now.
func (c *Catalog) ReportStall(err error) {
	metrics.Stalls.WithLabelValues().Inc()
	if store.IsFull(err) {
		c.Logger.Warn("the disk is full; the work is paused, and goes on when there is room")
	} else {
		c.Logger.Warn("a step failed and will be tried again", "error", err)
	}
}

// KeepFault stores an error's text, which may quote a payload, and returns words that say where it is.
func (c *Catalog) KeepFault(ctx context.Context, fault error) string {
	name := FaultsFolder + "/" + Hash(fault.Error())[:16]
	if err := store.FirstWins(store.Put(ctx, c.Store, name, []byte(fault.Error()+"\n"))); err != nil {
		return "the worker's log says why"
	}
	return "the worker's log and " + name + " in the store say why"
}

// NoteStall records why a document stands still, where the ledger does not show it.
func (c *Catalog) NoteStall(ctx context.Context, flow, id, reason string) error {
	return c.Store.Replace(ctx, stallName(flow, id), []byte(time.Now().UTC().Format(time.RFC3339)+" "+reason))
}

// ClearStall undoes NoteStall.
func (c *Catalog) ClearStall(ctx context.Context, flow, id string) error {
	return c.Store.Delete(ctx, stallName(flow, id))
}

// AnyStalled reports whether a document of a flow stands still, and removes the notes that no longer count.
func (c *Catalog) AnyStalled(ctx context.Context, flow string) (bool, error) {
	notes, err := c.Store.List(ctx, "stalls/"+flow)
	if err != nil {
		return false, fmt.Errorf("listing the stalls of flow %s: %w", flow, err)
	}
	for _, note := range notes {
		if time.Since(note.Modified) < stallLife {
			return true, nil
		}
		if err := c.Store.Delete(ctx, note.Name); err != nil {
			return false, fmt.Errorf("removing an old note of a stall: %w", err)
		}
	}
	return false, nil
}

// Stall returns the reason that NoteStall was last given, or "".
func (d *Document) Stall(ctx context.Context) (string, error) {
	note, err := d.Store().Read(ctx, stallName(d.Flow, d.ID))
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading why %s stands still: %w", d.ID, err)
	}
	stamp, reason, _ := strings.Cut(string(note), " ")
	written, err := time.Parse(time.RFC3339, stamp)
	if err != nil || time.Since(written) > stallLife {
		return "", nil
	}
	return reason, nil
}
