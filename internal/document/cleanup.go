package document

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

const (
	// orphanAge is how long payloads without a document have been untouched when their submitter is taken for dead.
	orphanAge = 24 * time.Hour
	faultAge  = 7 * 24 * time.Hour
)

// CleanUp says how to clean the store.
type CleanUp struct {
	// Patience, if not 0, ends the pass after that many documents that are not due. They are met in random order.
	Patience int
	// Settle runs a superseded document to its end.
	Settle func(context.Context, *Document) error
}

// Cleaned is what a pass has removed.
type Cleaned struct {
	Documents int   `json:"documents"`
	Orphans   int   `json:"orphans"`
	Bytes     int64 `json:"bytes"`
}

// CleanUp purges the documents whose keep is over, and removes what interrupted submissions and old faults have left.
// Its cost grows with the documents that have payloads, not with all there have been. One that cannot be cleaned does
// not stop the others.
func (e *Engine) CleanUp(ctx context.Context, how CleanUp) (cleaned Cleaned, err error) {
	names, err := e.Store.Children(ctx, "payloads")
	if err != nil {
		return cleaned, err
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for tried, name := range names {
		if ctx.Err() != nil || how.Patience > 0 && tried-cleaned.Documents-cleaned.Orphans >= how.Patience {
			break
		}
		if failure := e.clean(ctx, "payloads/"+name, how, &cleaned); err == nil && !errors.Is(failure, ErrNeeded) {
			err = failure
		}
	}
	return cleaned, errors.Join(err, e.removeOldFaults(ctx), ctx.Err())
}

func (e *Engine) clean(ctx context.Context, payloads string, how CleanUp, cleaned *Cleaned) error {
	id, err := e.ownerOf(ctx, payloads)
	if err != nil {
		return err
	}
	if id == "" {
		return e.removeOrphan(ctx, payloads, cleaned)
	}
	d, err := e.Document(ctx, id)
	if errors.Is(err, ErrUnknown) {
		return nil // submitting it again finishes its registration
	} else if err != nil {
		return err
	}
	if due, err := d.due(ctx, how); err != nil || !due {
		return err
	}
	bytes, err := d.Purge(ctx)
	if err == nil {
		cleaned.Documents++
		cleaned.Bytes += bytes
	}
	return err
}

// ownerName is the object that leads from payloads to their document. It is written before the document exists, so
// payloads without it have none.
func ownerName(payloads string) string { return payloads + "/identity" }

// ownerOf returns the id of the document that has these payloads, or "".
func (e *Engine) ownerOf(ctx context.Context, payloads string) (string, error) {
	identity, err := e.Store.Read(ctx, ownerName(payloads))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	folder := "identities/" + string(identity) + "/"
	taken, err := e.Store.Children(ctx, folder)
	for occurrence := len(taken); occurrence > 0 && err == nil; occurrence-- {
		var manifest Manifest
		manifest, err = e.claimOf(ctx, string(identity), occurrence)
		if manifest.Payloads == payloads {
			return manifest.ID, nil
		}
	}
	return "", err
}

func (e *Engine) removeOrphan(ctx context.Context, payloads string, cleaned *Cleaned) error {
	entries, err := e.Store.List(ctx, payloads)
	if err != nil || len(entries) == 0 || slices.ContainsFunc(entries, func(entry store.Entry) bool { return time.Since(entry.Modified) < orphanAge }) {
		return err
	}
	bytes, err := e.removePayloads(ctx, payloads)
	cleaned.Orphans++
	cleaned.Bytes += bytes
	return err
}

// due reports, from the marks alone, whether the document has been over for its flow's keep.
func (d *Document) due(ctx context.Context, how CleanUp) (bool, error) {
	control, err := d.Control(ctx)
	if err != nil || control.Purged() {
		return err == nil, err
	}
	last, err := d.issuedAt(ctx, control.Ack)
	if err != nil {
		return false, err
	}
	switch superseded := control.Ending == ledger.Superseded; {
	case superseded && (last.Finished == nil || last.Status == ack.Held):
		// Its parent may be waiting for a release that will never come.
		if err := d.markOpen(ctx); err != nil {
			return false, err
		}
		return false, how.Settle(ctx, d)
	case last.Finished == nil || !superseded && (last.Status == ack.Partial || last.Status == ack.Held):
		return false, nil
	}
	return time.Since(*last.Finished) >= d.Keep, nil
}

func (e *Engine) removeOldFaults(ctx context.Context) error {
	faults, err := e.Store.List(ctx, "faults")
	for _, fault := range faults {
		if err == nil && time.Since(fault.Modified) > faultAge {
			err = e.Store.Delete(ctx, fault.Name)
		}
	}
	return err
}
