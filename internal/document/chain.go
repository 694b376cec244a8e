package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// The documents of an exclusive flow describe the same records, so only the newest may send. Each is superseded by
// exactly one other, and so they form a chain, even if two arrive together.

// Supersede makes this the newest document of its flow, unless it is in the chain already.
func (d *Document) Supersede(ctx context.Context) error {
	return d.enterChain(ctx, func(*Document) error { return nil })
}

// SupersedeLate is Supersede for a submission that a crash may have cut short. The document may have lain there for
// days, so it gives a *problem.Refusal rather than take the place of one that arrived after it.
func (d *Document) SupersedeLate(ctx context.Context) error {
	return d.enterChain(ctx, func(newest *Document) error {
		if !newest.Submitted.After(d.Submitted) {
			return nil
		}
		return &problem.Refusal{Reason: "its submission was cut short, and " + newest.ID + " has come since; submit the file again if it is the newer one"}
	})
}

// enterChain puts the document at the chain's end, if allow has no error for the one that is there.
func (d *Document) enterChain(ctx context.Context, allow func(newest *Document) error) error {
	id, err := d.recentInChain(ctx)
	if err != nil {
		return fmt.Errorf("looking for the newest document of flow %s: %w", d.Flow, err)
	}
	if id == d.ID {
		return nil
	}
	// This is read after the pointer, so that a process that stalls here never walks on from a newer document.
	overtaken, err := d.Store().Exists(ctx, d.FlagName(FlagSuperseded))
	if err != nil || overtaken {
		return err
	}
	var older *Document
	for id != d.ID {
		older, err = d.catalog.Document(ctx, id)
		if err != nil {
			return err
		}
		id, err = d.succeed(ctx, older, allow)
		if err != nil {
			return err
		}
	}
	if err := older.reopenIfHeld(ctx); err != nil {
		return err
	}
	return d.Store().Replace(ctx, latestName(d.Flow), []byte(d.ID))
}

// recentInChain returns the id that the flow's pointer has. The first document of a flow gives it its own.
func (d *Document) recentInChain(ctx context.Context) (string, error) {
	pointer := latestName(d.Flow)
	id, err := d.Store().Read(ctx, pointer)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(id), err
	}
	if err := store.FirstWins(store.Put(ctx, d.Store(), pointer, []byte(d.ID))); err != nil {
		return "", err
	}
	id, err = d.Store().Read(ctx, pointer)
	return string(id), err
}

// succeed supersedes a document unless another has, and returns the id of the one that did.
func (d *Document) succeed(ctx context.Context, older *Document, allow func(*Document) error) (string, error) {
	end, err := older.End(ctx, ledger.Superseded)
	if !errors.Is(err, fs.ErrNotExist) {
		return end.By, err
	}
	if err := allow(older); err != nil {
		return "", err
	}
	if err := setFlag(ctx, older, FlagSuperseded, End{At: time.Now(), By: d.ID}); err != nil {
		return "", err
	}
	end, err = older.End(ctx, ledger.Superseded)
	return end.By, err
}

// reopenIfHeld gives a held document the work of acknowledging that it is superseded.
func (d *Document) reopenIfHeld(ctx context.Context) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if !state.Held() || state.Ending == ledger.Cancelled {
		return nil
	}
	return d.MarkOpen(ctx)
}

// LatestArrival is when an exclusive flow's newest document was submitted, or the zero time.
func (c *Catalog) LatestArrival(ctx context.Context, flow string) (time.Time, error) {
	id, err := c.Store.Read(ctx, latestName(flow))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("looking for the newest document of flow %s: %w", flow, err)
	}
	d, err := c.Document(ctx, string(id))
	if err != nil {
		return time.Time{}, err
	}
	return d.Submitted, nil
}

// OpenSuperseded returns the flow's other documents that are superseded and have work to do, by id. The time of arrival
// says nothing here: of two that are stored side by side, the one that began first may be the newer.
func (d *Document) OpenSuperseded(ctx context.Context) (map[string]*Status, error) {
	ids, err := d.catalog.OpenIDsOf(ctx, d.Flow)
	if err != nil {
		return nil, err
	}
	found := map[string]*Status{}
	for _, id := range ids {
		s, err := d.catalog.StatusOf(ctx, id)
		if err != nil {
			return nil, err
		}
		if id != d.ID && s.Superseded() {
			found[id] = s
		}
	}
	return found, nil
}
