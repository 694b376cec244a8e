package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/store"
)

// take stores one file as a document, and then moves it out of the inbox. name is that of the file's receipt.
func (in *inbox) take(ctx context.Context, p *Poll, f connector.File, name string) error {
	content := &fileContent{ctx: ctx, inbox: in.Inbox, file: f}
	defer content.close()
	var r *receipt
	var d *document.Document
	err := problem.Guard(func() (err error) {
		r, err = in.claim(ctx, p, content, name)
		if r != nil {
			d, err = in.document(ctx, p, content, *r)
		}
		return err
	})
	content.close()
	switch {
	case errors.Is(err, connector.ErrChanged) || errors.Is(err, errGone):
		p.Engine.Logger.Info("a file is passed over", "flow", p.Flow.Name, "name", f.Path(), "why", err.Error())
		if r == nil {
			return nil
		}
		return p.Engine.Store.Delete(ctx, name)
	case err != nil:
		return fmt.Errorf("%s: %w", f.Path(), err)
	case r == nil:
		return nil
	}
	return in.moveOut(ctx, p, f, name, *r, d)
}

// claim returns the file's receipt, which it writes if there is none. It returns nil if the file is not this flow's.
func (in *inbox) claim(ctx context.Context, p *Poll, content *fileContent, name string) (*receipt, error) {
	s := p.Engine.Store
	r, err := store.ReadJSON[receipt](ctx, s, name)
	if errors.Is(err, fs.ErrNotExist) {
		r = receipt{Flow: p.Flow.Name, Origin: rand.Text()}
		if in.shared != nil {
			v, err := in.shared.route(ctx, p, content, name)
			if err != nil || !v.isFor(p.Flow.Name) {
				return nil, err
			}
			r.Refusal = v.refusal
		}
		if err := store.FirstWins(store.PutJSON(ctx, s, name, r)); err != nil {
			return nil, fmt.Errorf("recording that it is being taken: %w", err)
		}
		r, err = store.ReadJSON[receipt](ctx, s, name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil // Another process has just moved the file.
	case err != nil:
		return nil, err
	case !r.isOf(p.Flow.Name):
		in.shared.noteClaimed(content.file, r.Flow)
		return nil, nil
	}
	return &r, nil
}

// document submits a file, unless its receipt says what became of it.
func (in *inbox) document(ctx context.Context, p *Poll, content *fileContent, r receipt) (*document.Document, error) {
	if r.Piece || r.Refusal != "" {
		return nil, nil
	}
	if r.Document != "" {
		return p.Engine.Document(ctx, r.Document)
	}
	arrival, err := content.arrival(r.Origin)
	if err != nil {
		return nil, err
	}
	taken, err := p.Submit(ctx, arrival)
	return taken.Document, err
}

// moveOut archives or refuses a file that has been dealt with. Its document is nil if it has made none.
func (in *inbox) moveOut(ctx context.Context, p *Poll, f connector.File, name string, r receipt, d *document.Document) error {
	refusal, err := p.Refusal(ctx, d)
	if err != nil {
		return err
	}
	if r.Refusal != "" {
		refusal = r.Refusal
		p.reportProblem(strayText(f, r))
		if err := p.Raise(ctx, strayKey(r), "a file fits no flow", strayText(f, r)); err != nil {
			return err
		}
	}
	if in.shared != nil {
		if err := in.shared.noteHandled(ctx, p, f); err != nil {
			return err
		}
	}
	s := p.Engine.Store
	err = problem.Guard(func() error { return in.setAside(ctx, p, f, refusal, d) })
	if err == nil || errors.Is(err, connector.ErrChanged) {
		ctx = context.WithoutCancel(ctx)
		return errors.Join(p.Resolve(ctx, strayKey(r)), s.Delete(ctx, name))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	in.noteStuck(name, failedMove{time.Now(), err})
	if r.Document != "" || r.Piece || r.Refusal != "" {
		return nil
	}
	r.Piece = d == nil
	if !r.Piece {
		r.Document = d.ID
	}
	return store.ReplaceJSON(ctx, s, name, r)
}
