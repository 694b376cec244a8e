package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Manifest is what is fixed when a document is submitted. It cannot be made again, so it is stored twice: by the
// document's id, and as a claim on the identity of its content. Each copy restores the other.
type Manifest struct {
	ID, Name, Flow string
	// Folder is the subfolder of the inbox that the document came in, or empty.
	Folder string `json:",omitempty"`
	// Identity is the hash of the Sender and the content.
	Identity string
	// Occurrence counts the documents of one identity, from 1.
	Occurrence int
	Size       int64
	Encoding   codec.Encoding
	Payloads   Payloads
	Submitted  time.Time
	// Queue is the task queue of the document's workflows.
	Queue    string
	Fanout   string
	Keep     time.Duration
	Revision Revision
	// PackLimit is the most transactions in a pack, or zero for the default.
	PackLimit int64 `json:",omitempty"`
	// Borrows says that staged bytes may refer to the input. Bytes that are staged again must be what they were, so it
	// is settled when the document arrives.
	Borrows bool `json:",omitempty"`
	// Origin names the arrival at the flow's source, if it came from one.
	Origin string `json:",omitempty"`
	// Corrects names the document or the transaction that a person has said this one corrects.
	Corrects string `json:",omitempty"`
	// Refusal says why the input could not even be stored as text.
	Refusal string `json:",omitempty"`
	// Polled is set if the source made the document itself, in a numbered poll.
	Polled *Polled `json:",omitempty"`
}

// Sender is the flow's name, with the folder if there is one. Only documents of one sender can repeat each other.
func (m *Manifest) Sender() string {
	if m.Folder == "" {
		return m.Flow
	}
	return m.Flow + "/" + m.Folder
}

// Revision is a flow as a document knows it.
type Revision struct {
	Hash string
	Plan ledger.Plan
	// Splitting changes with any key that decides what the transactions and parts are.
	Splitting string
}

// Polled is what a manifest says of the poll that made the document.
type Polled struct {
	Number int64 `json:"Turn"`
	// Before is the document of the poll before.
	Before string
	Known  Known
	// SkipsTargets says that some transactions are not for every target.
	SkipsTargets bool `json:"Spares"`
}

// Known says which trouble the flow's alert has just heard of, and need not hear of again.
type Known struct{ Invalid, Failed bool }

// ReadManifest reads a document's manifest, and mends nothing.
func ReadManifest(ctx context.Context, s store.Store, id string) (Manifest, error) {
	return store.ReadJSON[Manifest](ctx, s, manifestName(id))
}

// Claim stores a manifest as an occurrence of its content. It fails with fs.ErrExist if another was first.
func (c *Catalog) Claim(ctx context.Context, manifest Manifest) error {
	if err := store.PutJSON(ctx, c.Store, claimName(manifest.Identity, manifest.Occurrence), manifest); err != nil {
		return fmt.Errorf("claiming occurrence %d of the content: %w", manifest.Occurrence, err)
	}
	return nil
}

// Occurrences counts the documents that have been made of one content.
func (c *Catalog) Occurrences(ctx context.Context, identity string) (int, error) {
	claims, err := c.Store.Children(ctx, claimsFolder(identity))
	if err != nil {
		return 0, fmt.Errorf("looking for documents with the same content: %w", err)
	}
	return len(claims), nil
}

// Add stores a manifest by its id, unless that has been done, and opens the document.
func (c *Catalog) Add(ctx context.Context, manifest Manifest) (*Document, error) {
	if err := store.FirstWins(store.PutJSON(ctx, c.Store, manifestName(manifest.ID), manifest)); err != nil {
		return nil, fmt.Errorf("storing the manifest of %s: %w", manifest.ID, err)
	}
	return c.Document(ctx, manifest.ID)
}

// Has reports whether there is a manifest with an id, sound or not.
func (c *Catalog) Has(ctx context.Context, id string) (bool, error) {
	return c.Store.Exists(ctx, manifestName(id))
}

// manifestOf reads a manifest by the document's id.
func (c *Catalog) manifestOf(ctx context.Context, id string) (Manifest, error) {
	manifest, damage := ReadManifest(ctx, c.Store, id)
	if store.DamageIn(damage) == nil && !c.lostManifest(ctx, id, damage) {
		return manifest, damage
	}
	claims, err := c.Store.List(ctx, "identities")
	if err != nil {
		return Manifest{}, fmt.Errorf("looking for the copy of the manifest of %s: %w", id, err)
	}
	for _, claim := range claims {
		identity, number, _ := strings.Cut(strings.TrimPrefix(claim.Name, "identities/"), "/")
		occurrence, _ := strconv.Atoi(number)
		if strings.HasSuffix(id, IDEnding(identity, occurrence)) {
			return c.restoreManifest(ctx, manifestName(id), claim.Name)
		}
	}
	return Manifest{}, damage
}

// lostManifest reports whether a manifest could not be found although there are other signs of its document.
func (c *Catalog) lostManifest(ctx context.Context, id string, reading error) bool {
	if !errors.Is(reading, fs.ErrNotExist) {
		return false
	}
	// After an error here, the next call tries again.
	records, _ := c.Store.Children(ctx, RecordsOf(id))
	open, _ := c.OpenIDs(ctx)
	return len(records) > 0 || slices.Contains(open, id)
}

// ClaimOf reads a manifest by the content's identity.
func (c *Catalog) ClaimOf(ctx context.Context, identity string, occurrence int) (Manifest, error) {
	manifest, damage := store.ReadJSON[Manifest](ctx, c.Store, claimName(identity, occurrence))
	if store.DamageIn(damage) == nil {
		return manifest, damage
	}
	ids, err := c.IDs(ctx)
	if err != nil {
		return Manifest{}, err
	}
	for _, id := range ids {
		if strings.HasSuffix(id, IDEnding(identity, occurrence)) {
			return c.restoreManifest(ctx, claimName(identity, occurrence), manifestName(id))
		}
	}
	return Manifest{}, damage
}

func (c *Catalog) restoreManifest(ctx context.Context, damaged, sound string) (Manifest, error) {
	manifest, err := store.ReadJSON[Manifest](ctx, c.Store, sound)
	if err != nil {
		return Manifest{}, err
	}
	c.Logger.Warn("a damaged manifest in the store is restored from its copy", "name", damaged)
	if err := store.ReplaceJSON(ctx, c.Store, damaged, manifest); err != nil {
		return Manifest{}, fmt.Errorf("restoring %s: %w", damaged, err)
	}
	return manifest, nil
}

// MayJoinPacks is false for a document of the first release, whose ledger is filed by the packs of that release.
func (m *Manifest) MayJoinPacks() bool { return m.PackLimit > 0 }
