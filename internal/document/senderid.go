package document

import (
	"context"
	"fmt"
	"strconv"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

// claimSenderID holds the document if the sender's own id for it already stands for other content.
func (d *Document) claimSenderID(ctx context.Context, senderID string) (held bool, err error) {
	for turn := 1; senderID != ""; turn++ {
		name := "sender-ids/" + hashOf(d.Flow, senderID) + "/" + strconv.Itoa(turn)
		if err := store.FirstWins(store.PutJSON(ctx, d.engine.Store, name, d.ID)); err != nil {
			return false, err
		}
		id, err := store.ReadJSON[string](ctx, d.engine.Store, name)
		if err != nil {
			return false, err
		}
		owner, err := d.engine.Document(ctx, id)
		if err != nil || owner.Identity == d.Identity {
			return false, err
		}
		// A document that was cancelled before it sent anything gives its id up.
		if unsent, err := owner.withdrawn(ctx); err != nil {
			return false, err
		} else if !unsent {
			return d.Hold(ctx, HoldIdentity, fmt.Sprintf("the sender's id %q is already that of %s, whose content differs", senderID, id))
		}
	}
	return false, nil
}

// withdrawn reports whether the document was cancelled before it sent anything.
func (d *Document) withdrawn(ctx context.Context) (bool, error) {
	s, err := d.Stand(ctx)
	if err != nil || s.Status() != ack.Cancelled {
		return false, err
	}
	return !s.Tried(), nil
}
