package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/store"
)

// What cannot be made again from the input has a second copy: a manifest is stored by id and by identity, and the input
// and the flow come back when the same file is submitted again.

func manifestName(id string) string { return "documents/" + id + "/manifest" }

func claimName(identity string, occurrence int) string {
	return "identities/" + identity + "/" + strconv.Itoa(occurrence)
}

// idEnding is what an id has after the document's name.
func idEnding(identity string, occurrence int) string {
	return "-" + hashOf(identity, strconv.Itoa(occurrence))[:12]
}

// manifestOf reads a manifest by the document's id.
func (e *Engine) manifestOf(ctx context.Context, id string) (Manifest, error) {
	manifest, damage := store.ReadJSON[Manifest](ctx, e.Store, manifestName(id))
	if store.DamageIn(damage) == nil && !e.lostManifest(ctx, id, damage) {
		return manifest, damage
	}
	claims, err := e.Store.List(ctx, "identities")
	if err != nil {
		return manifest, err
	}
	for _, claim := range claims {
		identity, number, _ := strings.Cut(strings.TrimPrefix(claim.Name, "identities/"), "/")
		occurrence, _ := strconv.Atoi(number)
		if strings.HasSuffix(id, idEnding(identity, occurrence)) {
			return e.restoreManifest(ctx, manifestName(id), claim.Name)
		}
	}
	return manifest, damage
}

// lostManifest reports whether a manifest could not be found although there are other signs of its document.
func (e *Engine) lostManifest(ctx context.Context, id string, reading error) bool {
	if !errors.Is(reading, fs.ErrNotExist) {
		return false
	}
	// After an error here, the next look tries again.
	records, _ := e.Store.Children(ctx, RecordsOf(id))
	open, _ := e.OpenIDs(ctx)
	return len(records) > 0 || slices.Contains(open, id)
}

// claimOf reads a manifest by the content's identity.
func (e *Engine) claimOf(ctx context.Context, identity string, occurrence int) (Manifest, error) {
	manifest, damage := store.ReadJSON[Manifest](ctx, e.Store, claimName(identity, occurrence))
	if store.DamageIn(damage) == nil {
		return manifest, damage
	}
	ids, err := e.IDs(ctx)
	if err != nil {
		return manifest, err
	}
	for _, id := range ids {
		if strings.HasSuffix(id, idEnding(identity, occurrence)) {
			return e.restoreManifest(ctx, claimName(identity, occurrence), manifestName(id))
		}
	}
	return manifest, damage
}

func (e *Engine) restoreManifest(ctx context.Context, damaged, sound string) (Manifest, error) {
	manifest, err := store.ReadJSON[Manifest](ctx, e.Store, sound)
	if err != nil {
		return manifest, err
	}
	e.Logger.Warn("a damaged manifest in the store is restored from its copy", "name", damaged)
	return manifest, store.ReplaceJSON(ctx, e.Store, damaged, manifest)
}

// restoreFlow stores a flow again, if this process has opened it from its file.
func (e *Engine) restoreFlow(ctx context.Context, revision Revision) error {
	e.mutex.Lock()
	f := e.flows[revision.Hash]
	e.mutex.Unlock()
	if f == nil || f.stored == nil {
		return errBeyondMending
	}
	return e.replaceFlow(ctx, f)
}

func (e *Engine) replaceFlow(ctx context.Context, f *Flow) error {
	var bundle bytes.Buffer
	if err := f.stored.WriteJSON(&bundle); err != nil {
		return err
	}
	return e.Store.Replace(ctx, flowName(f.revision), bundle.Bytes())
}

// restoreFrom gives a document that a fault holds the input and flow of a submission with the same content.
// If the fault was damage to either, the document goes on.
func (d *Document) restoreFrom(ctx context.Context, f *Flow, payloads string) error {
	control, err := d.Control(ctx)
	if err != nil || !control.Faulted() || control.Ended() || control.Purged() {
		return err
	}
	inputDamaged, err := isDamaged(ctx, d.engine.Store, inputName(d.Payloads))
	if err == nil && inputDamaged {
		err = d.replaceInput(ctx, inputName(payloads))
	}
	if err != nil {
		return fmt.Errorf("restoring the input of %s: %w", d.ID, err)
	}
	flowDamaged, err := isDamaged(ctx, d.engine.Store, flowName(f.revision))
	if err == nil && flowDamaged {
		err = d.engine.replaceFlow(ctx, f)
	}
	if err != nil {
		return fmt.Errorf("restoring the flow of %s: %w", d.ID, err)
	}
	if !inputDamaged && !flowDamaged {
		return nil
	}
	d.engine.Logger.Warn("the damaged copy in the store is replaced by this one, and the document goes on", "document", d.ID)
	return d.Release(ctx)
}

// isDamaged reads a whole object. One that is missing counts as damaged.
func isDamaged(ctx context.Context, s store.Store, name string) (bool, error) {
	object, err := s.Open(ctx, name)
	if err == nil {
		defer func() { _ = object.Close() }()
		err = copyObject(io.Discard, object)
	}
	if store.DamageIn(store.MustExist(name, err)) != nil {
		return true, nil
	}
	return false, err
}

// copyObject reads in large pieces, since each read may be a request to a server.
func copyObject(to io.Writer, object store.Object) error {
	// The wrapper hides a ReadFrom method, which would use a small buffer of its own.
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, io.NewSectionReader(object, 0, object.Size()), make([]byte, 4<<20))
	return err
}

func (d *Document) replaceInput(ctx context.Context, from string) error {
	s := d.engine.Store
	sound, err := s.Open(ctx, from)
	if err != nil {
		return err
	}
	defer func() { _ = sound.Close() }()
	if err := s.Delete(ctx, inputName(d.Payloads)); err != nil {
		return err
	}
	defer d.forgetReaders()
	return store.FirstWins(store.Write(ctx, s, inputName(d.Payloads), func(w io.Writer) error {
		return copyObject(w, sound)
	}))
}
