package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// holdCopy holds a document in a copy of the store unless it was finished, since the copy will never learn what the
// original goes on to send. It reports whether it did. wasOpen says whether the original had work to do.
func holdCopy(ctx context.Context, copied *document.Catalog, d *document.Document, wasOpen bool, began time.Time) (bool, error) {
	if err := forgetUnknownSuccessor(ctx, copied, d); err != nil {
		return false, err
	}
	// A document whose records cannot be read is not known to be finished.
	a, unreadable := inspect.Acknowledgement(ctx, d)
	finished := !wasOpen && unreadable == nil && a.Status != ack.Running && a.Status != ack.Held
	if finished && a.Status == ack.Partial {
		return false, d.MarkCopied(ctx)
	}
	if finished {
		return false, nil
	}
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if state.Ended() {
		return false, d.MarkOpen(ctx) // It has only its acknowledgement left to send.
	}
	if !state.Restored() {
		reason := fmt.Sprintf("%s of %s, which cannot know what was sent after that. "+
			"A release sends all that does not count as sent here, and so may repeat messages, under the same idempotency keys",
			ack.Restored, began.UTC().Format(time.RFC3339))
		if _, err := d.Hold(ctx, state.NextCause(document.HoldRestored), reason); err != nil {
			return false, err
		}
	}
	// It is open so that a worker acknowledges the hold, and alerts.
	return true, d.MarkOpen(ctx)
}

// forgetUnknownSuccessor makes a document its flow's newest again if the one that superseded it came too late for the
// copy. The next one to arrive could otherwise not find the end of the chain.
func forgetUnknownSuccessor(ctx context.Context, copied *document.Catalog, d *document.Document) error {
	end, err := d.End(ctx, ledger.Superseded)
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		return nil
	}
	if err != nil {
		return err
	}
	return deleteUnlessKnown(ctx, copied, d.FlagName(document.FlagSuperseded), end.By)
}

// forgetUnknownSenderIDs frees the senders' ids of documents that came too late for the copy.
func forgetUnknownSenderIDs(ctx context.Context, copied *document.Catalog) error {
	claims, err := copied.Store.List(ctx, document.SenderIDsFolder)
	if err != nil {
		return fmt.Errorf("listing the senders' ids in the copy: %w", err)
	}
	for _, claim := range claims {
		id, err := store.ReadJSON[string](ctx, copied.Store, claim.Name)
		if err == nil {
			err = deleteUnlessKnown(ctx, copied, claim.Name, id)
		}
		if err != nil && store.DamageIn(err) == nil {
			return err
		}
	}
	return nil
}

// deleteUnlessKnown removes an object that points to a document, if the copy lacks that document.
func deleteUnlessKnown(ctx context.Context, copied *document.Catalog, name, id string) error {
	known, err := copied.Has(ctx, id)
	if err != nil || known {
		return err
	}
	return copied.Store.Delete(ctx, name)
}
