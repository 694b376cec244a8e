package gate

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

// checkSenderID holds the document if the sender's own id for it already stands for other content.
func (s *Step) checkSenderID(ctx context.Context, c Candidate) (bool, error) {
	d := c.Document
	senderID := c.Summary.Identity
	if senderID == "" {
		return false, nil
	}
	for number := 1; ; number++ {
		owner, err := s.claim(ctx, d, document.SenderIDName(d.Sender(), senderID, number))
		if err != nil {
			return false, fmt.Errorf("claiming the sender's id for %s: %w", d.ID, err)
		}
		if owner.Identity == d.Identity {
			return false, nil
		}
		status, err := owner.LoadStatus(ctx)
		if err != nil {
			return false, err
		}
		// A document that was cancelled before it sent anything gives its id up.
		if status.Phase() != ack.Cancelled || status.Tried() {
			reason := fmt.Sprintf("the sender's id %q is already that of %s, whose content differs", senderID, owner.ID)
			return d.Hold(ctx, document.HoldIdentity.Once(), reason)
		}
	}
}

// claim writes the document's id under a name unless another is there, and returns the document that has the name.
func (s *Step) claim(ctx context.Context, d *document.Document, name string) (*document.Document, error) {
	if err := store.FirstWins(store.PutJSON(ctx, d.Store(), name, d.ID)); err != nil {
		return nil, err
	}
	id, err := store.ReadJSON[string](ctx, d.Store(), name)
	if err != nil {
		return nil, err
	}
	return s.Documents.Document(ctx, id)
}
