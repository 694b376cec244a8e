package document

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// AddKey adds one transaction to a list of keys.
type AddKey = func(number, line int64, key []byte) error

// WriteKeys lets transactions be found by key, also after a purge. Fill adds them in order, beginning with first.
func (d *Document) WriteKeys(ctx context.Context, first int64, fill func(AddKey) error) error {
	name := KeysOf(d.ID) + "/" + strconv.FormatInt(first, 10)
	err := store.Write(ctx, d.Store(), name, func(w io.Writer) error {
		list := ledger.NewKeyWriter(w)
		add := func(number, line int64, key []byte) error {
			return list.Add(ledger.Position{Number: number, Line: line}, key)
		}
		if err := fill(add); err != nil {
			return err
		}
		return list.Flush()
	})
	if err := store.FirstWins(err); err != nil {
		return fmt.Errorf("listing the keys of %s: %w", d.ID, err)
	}
	return nil
}
