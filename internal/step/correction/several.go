package correction

import (
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// People paste several rejects into one file, and senders send a wholly invalid file again. Unless such a file is linked,
// a replay of the originals sends them a second time. Only its first transaction is looked up, so that an ordinary
// document pays for one look-up whatever its size.

// maxCompared bounds the transactions of one document that are compared with rejects.
const maxCompared = 200

var errEnough = errors.New("enough keys are read")

// findSeveral finds the originals of a document with several transactions, which nobody has said to be a correction.
func (f *finder) findSeveral(ctx context.Context) (finding, error) {
	some, err := f.Documents.HasRejected(ctx, f.document.Sender())
	if err != nil || !some {
		return finding{}, err
	}
	err = f.eachKey(ctx, func(_ int64, key []byte) error {
		f.key = string(key)
		return errEnough
	})
	if err != nil && !errors.Is(err, errEnough) {
		return finding{}, err
	}
	first, err := f.findByKey(ctx)
	if err != nil || len(first.originals) == 0 {
		return finding{suspected: first.suspected}, err
	}
	d, err := f.Documents.Document(ctx, first.originals[0].Document)
	if err != nil {
		return finding{}, err
	}
	alike, count, err := f.resemblingIn(ctx, d)
	if err != nil || count == f.summary.Actual {
		return finding{originals: alike}, err
	}
	if count == 0 {
		alike = first.originals
	}
	const why = "its first transaction is a corrected reject of %s, but not all the others clearly are. " +
		"If they are, run the same file with --corrects %[1]s"
	return finding{originals: alike, doubt: fmt.Sprintf(why, d.ID), stops: true}, nil
}

// resemblingIn returns and counts the rejects of a document that have the key of a transaction, and resemble it.
func (f *finder) resemblingIn(ctx context.Context, d *document.Document) (originals []document.Originals, count int64, err error) {
	var pairs []ledger.Pair
	seen := map[string]bool{}
	var keys []string
	err = f.eachKey(ctx, func(_ int64, key []byte) error {
		if len(keys) == maxCompared {
			return errEnough
		}
		keys = append(keys, string(key))
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, 0, err
	}
	for i, key := range keys {
		if key == "" || seen[key] {
			continue
		}
		seen[key] = true
		r, err := f.soleReject(ctx, d, key)
		if err != nil {
			return nil, 0, err
		}
		if r == nil {
			continue
		}
		number := int64(i + 1)
		alike, err := f.resembles(ctx, number, r)
		if err != nil {
			return nil, 0, err
		}
		if alike {
			pairs = append(pairs, ledger.Pair{Invalid: r.Number, Correction: number})
		}
	}
	originals, err = toOriginals(ctx, d, pairs)
	return originals, int64(len(pairs)), err
}

// soleReject returns a document's transaction with a key, if there is just one and it is a reject. Otherwise it is nil.
func (f *finder) soleReject(ctx context.Context, d *document.Document, key string) (*reject, error) {
	positions, count, err := f.Inspect.Positions(ctx, d, key, 1)
	if err != nil || count != 1 {
		return nil, err
	}
	return f.rejectAt(ctx, d, positions[0].Number)
}
