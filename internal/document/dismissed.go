package document

import (
	"context"
	"errors"
	"io/fs"

	"example.com/tranche/internal/store"
)

// Dismiss records that a person does not want to be reminded of some trouble, which the text identifies.
func (d *Document) Dismiss(ctx context.Context, trouble string) error {
	return d.Store().Replace(ctx, d.RecordName("dismissed"), []byte(trouble))
}

// IsDismissed reports whether some trouble is the last that was dismissed.
func (d *Document) IsDismissed(ctx context.Context, trouble string) (bool, error) {
	last, err := d.Store().Read(ctx, d.RecordName("dismissed"))
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		return false, nil
	}
	return string(last) == trouble, err
}

// IsResubmitted reports whether the same content has since become a further document.
func (d *Document) IsResubmitted(ctx context.Context) (bool, error) {
	return d.Store().Exists(ctx, claimName(d.Identity, d.Occurrence+1))
}
