package document

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// latestName has the id of a recent document of a flow, and only shortens the walk to the newest.
func latestName(flow string) string { return "latest/" + flow }

// supersede makes this the newest document of a flow whose documents describe the same records. Each is superseded
// by exactly one other, so two that arrive together still form a chain.
func (d *Document) supersede(ctx context.Context) error {
	return d.enterChain(ctx, func(*Document) error { return nil })
}

// supersedeLate is supersede for a submission that a crash may have cut short. The document may have lain there for
// days, so it refuses to take the place of one that arrived after it.
func (d *Document) supersedeLate(ctx context.Context) error {
	return d.enterChain(ctx, func(newest *Document) error {
		if !newest.Submitted.After(d.Submitted) {
			return nil
		}
		return &problem.Refusal{Reason: "its submission was cut short, and " + newest.ID + " has come since; submit the file again if it is the newer one"}
	})
}

// enterChain puts the document at the chain's end if allow has no error for the one that is there, unless it is in
// the chain already.
func (d *Document) enterChain(ctx context.Context, allow func(newest *Document) error) error {
	s := d.engine.Store
	pointer := latestName(d.Flow)
	latest, err := s.Read(ctx, pointer)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.FirstWins(store.Put(ctx, s, pointer, []byte(d.ID)))
		if err == nil {
			latest, err = s.Read(ctx, pointer)
		}
	}
	if err != nil || string(latest) == d.ID {
		return err
	}
	// Looked at after the pointer, so that a process that stalls here never walks on from a newer document.
	if overtaken, err := s.Exists(ctx, d.mark(markSuperseded)); overtaken || err != nil {
		return err
	}
	var older *Document
	for id := string(latest); id != d.ID && err == nil; {
		older, err = d.engine.Document(ctx, id)
		if err == nil {
			id, err = d.succeed(ctx, older, allow)
		}
	}
	if err == nil {
		err = older.reopenIfHeld(ctx)
	}
	if err != nil {
		return err
	}
	return s.Replace(ctx, pointer, []byte(d.ID))
}

// succeed supersedes a document unless another has, and returns the id of the one that did.
func (d *Document) succeed(ctx context.Context, older *Document, allow func(*Document) error) (string, error) {
	s := d.engine.Store
	mark := older.mark(markSuperseded)
	next, err := store.ReadJSON[ending](ctx, s, mark)
	if errors.Is(err, fs.ErrNotExist) {
		err = allow(older)
		if err == nil {
			err = putMark(ctx, older, ending{At: time.Now(), By: d.ID}, markSuperseded)
		}
		if err == nil {
			next, err = store.ReadJSON[ending](ctx, s, mark)
		}
	}
	return next.By, err
}

// LatestArrival is when an exclusive flow's newest document was submitted, or the zero time.
func (e *Engine) LatestArrival(ctx context.Context, flow string) (time.Time, error) {
	id, err := e.Store.Read(ctx, latestName(flow))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	d, err := e.Document(ctx, string(id))
	if err != nil {
		return time.Time{}, err
	}
	return d.Submitted, nil
}

// reopenIfHeld gives a held document the work of acknowledging that it is superseded.
func (d *Document) reopenIfHeld(ctx context.Context) error {
	if control, err := d.Control(ctx); err != nil || control.Hold == "" || control.Ending == ledger.Cancelled {
		return err
	}
	return d.markOpen(ctx)
}

// superseded returns the flow's superseded documents that have work to do. Arrival says nothing here: of two that are
// stored side by side, the one that began first may be the newer.
func (d *Document) superseded(ctx context.Context) (map[string]*Standing, error) {
	ids, err := d.engine.openBefore(ctx, "open/"+d.Flow, "")
	found := map[string]*Standing{}
	for i := 0; i < len(ids) && err == nil; i++ {
		var s *Standing
		s, err = d.engine.stand(ctx, ids[i])
		if err == nil && ids[i] != d.ID && s.has(markSuperseded) {
			found[ids[i]] = s
		}
	}
	return found, err
}

// SupersededHolds lists the flow's older documents whose workflows wait for a release that is no longer needed.
func (d *Document) SupersededHolds(ctx context.Context) (ids []string, err error) {
	older, err := d.superseded(ctx)
	for id, s := range older {
		if s.Hold != "" {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// awaitSuperseded waits for the messages that older documents still have in flight, so that none lands after ours.
func (d *Document) awaitSuperseded(ctx context.Context) error {
	older, err := d.superseded(ctx)
	for id, s := range older {
		if s.Draining {
			return &delivery.Later{Delay: 200 * time.Millisecond, Reason: "waiting for the last messages of " + id}
		}
	}
	return err
}
