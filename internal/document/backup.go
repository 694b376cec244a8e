package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// HoldRestored begins the cause of the hold that a backup puts on an unfinished document. A number follows, as a
// document may be restored again after a release.
const HoldRestored = "restored-"

// Restored reports whether the document is held because it came back from a backup.
func (c Control) Restored() bool { return strings.HasPrefix(c.Hold, HoldRestored) }

// RecordsOf is the folder of the store with all of a document but its payloads.
func RecordsOf(id string) string { return "documents/" + id }

// ReadManifest reads a document's manifest, and mends nothing.
func ReadManifest(ctx context.Context, s store.Store, id string) (Manifest, error) {
	return store.ReadJSON[Manifest](ctx, s, manifestName(id))
}

// SubmissionName is the object whose writing submitted the document.
func (m Manifest) SubmissionName() string {
	if m.Polled != nil {
		return Turn{Flow: m.Flow}.name(m.Polled.Turn)
	}
	return claimName(m.Identity, m.Occurrence)
}

// PurgeName is the object that is written before the first of the document's payloads is removed.
func (m Manifest) PurgeName() string { return RecordsOf(m.ID) + "/marks/" + markPurged }

// OpenName is the object that is there while the document has work to do.
func (m Manifest) OpenName() string { return (&Document{Manifest: m}).openName() }

// HoldCopy holds a document in a copy of the store unless it was finished, since the copy will never learn what the
// original goes on to send. It reports whether it did. wasOpen says whether the original had work to do.
func (d *Document) HoldCopy(ctx context.Context, wasOpen bool, copied time.Time) (bool, error) {
	if err := d.forgetUnknownSuccessor(ctx); err != nil {
		return false, err
	}
	// A document whose records cannot be read is not known to be finished.
	a, unreadable := d.Acknowledgement(ctx)
	if !wasOpen && unreadable == nil && a.Status != ack.Running && a.Status != ack.Held {
		return false, nil
	}
	control, err := d.Control(ctx)
	if err != nil {
		return false, err
	}
	if control.Ended() {
		return false, d.markOpen(ctx) // It has only its acknowledgement left to send.
	}
	if !control.Restored() {
		reason := fmt.Sprintf("%s of %s, which cannot know what was sent after that. "+
			"A release sends all that does not count as sent here, and so may repeat messages, under the same idempotency keys",
			ack.Restored, copied.UTC().Format(time.RFC3339))
		if _, err := d.Hold(ctx, control.nextHold(HoldRestored), reason); err != nil {
			return false, err
		}
	}
	// It is open so that a worker acknowledges the hold, and alerts.
	return true, d.markOpen(ctx)
}

// forgetUnknownSuccessor makes the document its flow's newest again if the one that superseded it came too late for
// the copy. The next one to arrive could otherwise not find the end of the chain.
func (d *Document) forgetUnknownSuccessor(ctx context.Context) error {
	successor, err := d.ending(ctx, Control{Ending: ledger.Superseded})
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		return nil
	}
	if err != nil {
		return err
	}
	return d.engine.deleteUnlessKnown(ctx, d.mark(markSuperseded), successor.By)
}

// ForgetUnknownSenderIDs frees, in a copy of the store, the senders' ids of documents that came too late for it.
func (e *Engine) ForgetUnknownSenderIDs(ctx context.Context) error {
	claims, err := e.Store.List(ctx, "sender-ids")
	if err != nil {
		return err
	}
	for _, claim := range claims {
		id, err := store.ReadJSON[string](ctx, e.Store, claim.Name)
		if err == nil {
			err = e.deleteUnlessKnown(ctx, claim.Name, id)
		}
		if err != nil && store.DamageIn(err) == nil {
			return err
		}
	}
	return nil
}

func (e *Engine) deleteUnlessKnown(ctx context.Context, name, id string) error {
	known, err := e.Store.Exists(ctx, manifestName(id))
	if known || err != nil {
		return err
	}
	return e.Store.Delete(ctx, name)
}
