package document

import (
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// This file has what a document stores as a correction, and the index that leads from a key to the documents which have
// rejected it. Package correction decides what goes in them.

// Originals says which invalid transactions of one earlier document this one corrects. The pairs are sorted by the
// number of the invalid transaction.
type Originals struct {
	Document string
	Pairs    []ledger.Pair
}

// IsCorrection reports whether the document corrects invalid transactions of another.
func (s State) IsCorrection() bool { return s.has(FlagCorrects) }

// RecordOriginals makes the document a correction, unless it is one already.
func (d *Document) RecordOriginals(ctx context.Context, originals []Originals) error {
	return setFlag(ctx, d, FlagCorrects, originals)
}

// Originals returns what the document corrects, which for most is nothing.
func (d *Document) Originals(ctx context.Context, state State) ([]Originals, error) {
	if !state.IsCorrection() {
		return nil, nil
	}
	return store.ReadJSON[[]Originals](ctx, d.Store(), d.FlagName(FlagCorrects))
}

// RecordUnlinked notes why a document that may be a correction is not taken as one.
func (d *Document) RecordUnlinked(ctx context.Context, why string) error {
	return setFlag(ctx, d, FlagUnlinked, why)
}

// Unlinked returns what RecordUnlinked has noted, or "" if the document has become a correction since.
func (d *Document) Unlinked(ctx context.Context, state State) (string, error) {
	if !state.has(FlagUnlinked) || state.IsCorrection() {
		return "", nil
	}
	return store.ReadJSON[string](ctx, d.Store(), d.FlagName(FlagUnlinked))
}

// fewRejects is the most rejects that a unit enters in the index by key. With more, the document is entered once, and
// is searched for every key. So the index stays small both for a million rejects and for a million documents.
const fewRejects = 8

// rejectsOf is the index of one Manifest.Sender. It is named by a hash, since a partner's folder may have any name.
func rejectsOf(sender string) string { return "rejects/" + Hash(sender)[:32] }

func rejectedKeyFolder(sender, key string) string {
	return rejectsOf(sender) + "/keys/" + Hash(key)[:32]
}

func manyRejectsFolder(sender string) string { return rejectsOf(sender) + "/many" }

func repeatedKeyName(sender, key string) string {
	return rejectsOf(sender) + "/repeated/" + Hash(key)[:32]
}

// IndexRejects lets a unit's invalid transactions be found by key. Call it before their rejects are sent.
func (d *Document) IndexRejects(ctx context.Context, first int64) error {
	listing, err := d.Ledger.List(ctx, first)
	if err != nil {
		return err
	}
	compact, err := d.Ledger.Compact(ctx, listing)
	if compact == nil {
		return err
	}
	staged := compact.Runs // Each invalid transaction is a run of its own.
	var folders []string
	for i := range staged.Transactions {
		if !staged.Invalid(i) || len(staged.Key(i)) == 0 {
			continue
		}
		if len(folders) == fewRejects {
			folders = []string{manyRejectsFolder(d.Sender())}
			break
		}
		folders = append(folders, rejectedKeyFolder(d.Sender(), string(staged.Key(i))))
	}
	for _, folder := range folders {
		if err := store.FirstWins(store.Put(ctx, d.Store(), folder+"/"+d.ID, nil)); err != nil {
			return fmt.Errorf("indexing the rejects of %s: %w", d.ID, err)
		}
	}
	return nil
}

// HasRejected reports whether a sender has an index of rejects at all.
func (c *Catalog) HasRejected(ctx context.Context, sender string) (bool, error) {
	parts, err := c.Store.Children(ctx, rejectsOf(sender))
	if err != nil {
		return false, fmt.Errorf("looking for rejects: %w", err)
	}
	return len(parts) > 0, nil
}

// MayHaveRejected lists the documents of a sender that may have rejected a key. It takes up to limit of those that are
// entered under the key itself, and these come first.
func (c *Catalog) MayHaveRejected(ctx context.Context, sender, key string, limit int) ([]string, error) {
	byKey, err := c.Store.Children(ctx, rejectedKeyFolder(sender, key))
	if err != nil {
		return nil, fmt.Errorf("looking for rejects: %w", err)
	}
	many, err := c.Store.Children(ctx, manyRejectsFolder(sender))
	if err != nil {
		return nil, fmt.Errorf("looking for rejects: %w", err)
	}
	byKey = byKey[:min(len(byKey), limit)]
	many = slices.DeleteFunc(many, func(id string) bool { return slices.Contains(byKey, id) })
	return slices.Concat(byKey, many), nil
}

// UnindexRejects takes a purged document out of the index, as far as it is found there under a key.
func (d *Document) UnindexRejects(ctx context.Context, key string) error {
	for _, folder := range []string{rejectedKeyFolder(d.Sender(), key), manyRejectsFolder(d.Sender())} {
		if err := d.Store().Delete(ctx, folder+"/"+d.ID); err != nil {
			return fmt.Errorf("taking %s out of the index of rejects: %w", d.ID, err)
		}
	}
	return nil
}

// MarkKeyRepeated notes that a key stands for several transactions of a sender, which saves searching for them again.
func (c *Catalog) MarkKeyRepeated(ctx context.Context, sender, key string) error {
	return store.FirstWins(store.Put(ctx, c.Store, repeatedKeyName(sender, key), nil))
}

// KeyRepeated reports whether MarkKeyRepeated has been called.
func (c *Catalog) KeyRepeated(ctx context.Context, sender, key string) (bool, error) {
	return c.Store.Exists(ctx, repeatedKeyName(sender, key))
}
