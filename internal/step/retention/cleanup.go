// Package retention removes payloads once they are no longer needed. It promises that the ledger and the
// acknowledgement of a document stay, and that payloads stay for as long as anything could still be sent or replayed.
package retention

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Step cleans a store.
type Step struct {
	Documents *document.Catalog
}

const (
	// orphanAge is how long payloads without a document have been untouched when their submitter is taken for dead.
	orphanAge = 24 * time.Hour
	faultAge  = 7 * 24 * time.Hour
)

// Options says how to clean the store.
type Options struct {
	// MaxNotDue, if not 0, ends the pass after that many documents that are not due. They are met in random order.
	MaxNotDue int
	// Settle runs a superseded document to its end.
	Settle func(context.Context, *document.Document) error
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
func (s *Step) CleanUp(ctx context.Context, options Options) (Cleaned, error) {
	names, err := s.Documents.Store.Children(ctx, document.PayloadsFolder)
	if err != nil {
		return Cleaned{}, fmt.Errorf("listing the payloads: %w", err)
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	var cleaned Cleaned
	var firstFailure error
	for tried, name := range names {
		notDue := tried - cleaned.Documents - cleaned.Orphans
		if ctx.Err() != nil || options.MaxNotDue > 0 && notDue >= options.MaxNotDue {
			break
		}
		err := s.clean(ctx, document.Payloads(document.PayloadsFolder+"/"+name), options, &cleaned)
		if firstFailure == nil && !errors.Is(err, ErrNeeded) {
			firstFailure = err
		}
	}
	return cleaned, errors.Join(firstFailure, s.removeOldFaults(ctx), ctx.Err())
}

func (s *Step) clean(ctx context.Context, payloads document.Payloads, options Options, cleaned *Cleaned) error {
	id, err := s.ownerOf(ctx, payloads)
	if err != nil {
		return fmt.Errorf("looking for the document of %s: %w", payloads, err)
	}
	if id == "" {
		return s.removeOrphan(ctx, payloads, cleaned)
	}
	d, err := s.Documents.Document(ctx, id)
	if errors.Is(err, document.ErrUnknown) {
		return nil // Submitting it again finishes its registration.
	}
	if err != nil {
		return err
	}
	due, err := isDue(ctx, d, options)
	if err != nil || !due {
		return err
	}
	bytes, err := s.Purge(ctx, d)
	if err != nil {
		return err
	}
	cleaned.Documents++
	cleaned.Bytes += bytes
	return nil
}

// ownerOf returns the id of the document that has these payloads, or "".
func (s *Step) ownerOf(ctx context.Context, payloads document.Payloads) (string, error) {
	identity, err := s.Documents.Store.Read(ctx, payloads.Owner())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	taken, err := s.Documents.Occurrences(ctx, string(identity))
	if err != nil {
		return "", err
	}
	for occurrence := taken; occurrence > 0; occurrence-- {
		manifest, err := s.Documents.ClaimOf(ctx, string(identity), occurrence)
		if err != nil {
			return "", err
		}
		if manifest.Payloads == payloads {
			return manifest.ID, nil
		}
	}
	return "", nil
}

func (s *Step) removeOrphan(ctx context.Context, payloads document.Payloads, cleaned *Cleaned) error {
	entries, err := s.Documents.Store.List(ctx, string(payloads))
	if err != nil {
		return fmt.Errorf("listing %s: %w", payloads, err)
	}
	recent := func(entry store.Entry) bool { return time.Since(entry.Modified) < orphanAge }
	if len(entries) == 0 || slices.ContainsFunc(entries, recent) {
		return nil
	}
	bytes, err := s.remove(ctx, payloads)
	cleaned.Orphans++
	cleaned.Bytes += bytes
	return err
}

// isDue reports, without folding the ledger, whether the document has been over for its flow's keep.
func isDue(ctx context.Context, d *document.Document, options Options) (bool, error) {
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if state.Purged {
		return true, nil // The purge was cut short.
	}
	last, err := d.Issued(ctx, state.Ack)
	if err != nil {
		return false, err
	}
	superseded := state.Ending == ledger.Superseded
	unsettled := last.Finished == nil || last.Status == ack.Held
	switch {
	case unsettled && superseded:
		// Its parent may be waiting for a release that will never come.
		if err := d.MarkOpen(ctx); err != nil {
			return false, err
		}
		return false, options.Settle(ctx, d)
	case unsettled, last.Status == ack.Partial && !superseded:
		return false, nil
	default:
		return time.Since(*last.Finished) >= d.Keep, nil
	}
}

func (s *Step) removeOldFaults(ctx context.Context) error {
	faults, err := s.Documents.Store.List(ctx, document.FaultsFolder)
	if err != nil {
		return fmt.Errorf("listing the faults: %w", err)
	}
	for _, fault := range faults {
		if time.Since(fault.Modified) <= faultAge {
			continue
		}
		if err := s.Documents.Store.Delete(ctx, fault.Name); err != nil {
			return fmt.Errorf("removing an old fault: %w", err)
		}
	}
	return nil
}
