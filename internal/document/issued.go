package document

import (
	"context"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

// Issued is one revision of the acknowledgement. Its errors are not repeated here, since the ledger has them.
type Issued struct {
	ack.Acknowledgement
	// Signature tells cheaply that nothing has happened since, and Digest that nothing of consequence has.
	Signature, Digest string
	// InDoubt counts the messages in doubt, if they are what holds the document.
	InDoubt int64 `json:",omitempty"`
	// Notifications has the acknowledgement and the alert that go out for this revision, by their kind of output.
	Notifications map[string]Notification `json:"Letters,omitempty"`
}

// Notification is an acknowledgement or an alert that is written to the store once, so that every try sends the same
// bytes.
type Notification struct {
	Object, Format, Status, Subject string
}

// Issue stores a revision of the acknowledgement, unless another attempt has stored one with its number.
func (d *Document) Issue(ctx context.Context, revision Issued) error {
	return setFlag(ctx, d, numbered(FlagAck, revision.Revision), revision)
}

// Issued reads one revision of the acknowledgement. Revision 0 is empty.
func (d *Document) Issued(ctx context.Context, revision int) (Issued, error) {
	if revision == 0 {
		return Issued{}, nil
	}
	return store.ReadJSON[Issued](ctx, d.Store(), d.FlagName(numbered(FlagAck, revision)))
}

// LastIfComplete returns the acknowledgement of a document that is known to have ended well, and otherwise nil.
func (d *Document) LastIfComplete(ctx context.Context) *ack.Acknowledgement {
	state, err := d.State(ctx)
	if err != nil {
		return nil
	}
	last, err := d.Issued(ctx, state.Ack)
	if err != nil || last.Status != ack.Complete {
		return nil
	}
	open, err := d.IsOpen(ctx)
	if err != nil || open {
		return nil
	}
	return &last.Acknowledgement
}
