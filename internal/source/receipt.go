package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/store"
)

// receiptLife is how long a receipt is kept once its file is gone. One is left behind only by a crash, or when a person
// removes the file.
const receiptLife = time.Hour

// receipt is in the store from before a file is stored until it has left the inbox. Every process that takes the file in
// that time uses the same Origin, and so makes the same document. The same file put back later is a new arrival.
//
// The flows of an inbox share its receipts, and only one can write a file's. So a file stays with that flow, whatever
// crashes and however the flows change meanwhile.
type receipt struct {
	Flow   string
	Origin string
	// Refusal is set for a file that fits none of the inbox's flows, and so makes no document.
	Refusal string `json:",omitempty"`
	// Document, or else Piece, is set once a move has failed, so that the file is not read again.
	Document string `json:",omitempty"`
	Piece    bool   `json:",omitempty"`
}

// digest stands for a text in the name of an object.
func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (in *inbox) receiptFolder(p *Poll) string {
	if in.shared == nil {
		return "taken/" + p.Flow.Name
	}
	return "taken/" + in.shared.own.inbox()
}

func (in *inbox) receiptName(p *Poll, f connector.File) string {
	return in.receiptFolder(p) + "/" + digest(f.Identity())
}

// sweep removes the flow's old receipts of files that are no longer there.
func (in *inbox) sweep(ctx context.Context, p *Poll, files []connector.File) error {
	if time.Since(in.swept) < receiptLife/2 {
		return nil
	}
	if err := in.gatherReceipts(ctx, p); err != nil {
		return err
	}
	s := p.Engine.Store
	receipts, err := s.List(ctx, in.receiptFolder(p))
	if err != nil {
		return err
	}
	listed := make(map[string]bool, len(files))
	for _, f := range files {
		listed[in.receiptName(p, f)] = true
	}
	for _, entry := range receipts {
		if listed[entry.Name] || time.Since(entry.Modified) <= receiptLife {
			continue
		}
		// Another flow's file need not be in this flow's listing.
		r, err := store.ReadJSON[receipt](ctx, s, entry.Name)
		if err == nil && r.isOf(p.Flow.Name) || store.DamageIn(err) != nil {
			err = errors.Join(p.Resolve(ctx, strayKey(r)), s.Delete(ctx, entry.Name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if in.shared != nil {
		if err := in.shared.sweep(ctx, p); err != nil {
			return err
		}
	}
	in.swept = time.Now()
	return nil
}

// isOf is also true of a receipt that names no flow, which lies in a folder of the flow's own.
func (r receipt) isOf(flow string) bool { return r.Flow == flow || r.Flow == "" }

// gatherReceipts files under the inbox any receipts that the store has under the flow's name, as one of format 1 does.
func (in *inbox) gatherReceipts(ctx context.Context, p *Poll) error {
	if in.shared == nil || !in.swept.IsZero() {
		return nil
	}
	s := p.Engine.Store
	receipts, err := s.List(ctx, "taken/"+p.Flow.Name)
	if err != nil {
		return err
	}
	for _, entry := range receipts {
		r, err := store.ReadJSON[receipt](ctx, s, entry.Name)
		r.Flow = p.Flow.Name
		if err == nil {
			err = store.FirstWins(store.PutJSON(ctx, s, in.receiptFolder(p)+"/"+path.Base(entry.Name), r))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := s.Delete(ctx, entry.Name); err != nil {
			return err
		}
	}
	return nil
}
