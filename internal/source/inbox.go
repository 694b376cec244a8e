package source

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/store"
)

const (
	// unmovable is the key of the incident about files that are stored but cannot be moved out of the inbox.
	unmovable = "unmovable"
	// moveAgainAfter is the pause between two tries at moving such a file, so that a poll need not try them all.
	moveAgainAfter = 30 * time.Second
	// receiptLife is how long a receipt is kept once its file is gone. One is left behind only by a crash, or when a
	// person removes the file.
	receiptLife = time.Hour
)

// inbox is a source of files.
type inbox struct {
	connector.Inbox
	// folder is nil unless the inbox is on this machine.
	folder *inboxFolder
	// swept is when old receipts were last removed.
	swept time.Time
	// logged has the reason that was last logged for each file that is passed over.
	logged map[string]string

	mutex sync.Mutex
	// stuck has the files that could not be moved, by the name of their receipt.
	stuck map[string]failedMove
}

type failedMove struct {
	at  time.Time
	err error
}

// receipt is in the store from before a file is read until it has left the inbox. Every process that takes the file in
// that time uses the same Origin, and so makes the same document. The same file put back later is a new arrival.
type receipt struct {
	Origin string
	// Document, or else Piece, is set once a move has failed, so that the file is not read again.
	Document string `json:",omitempty"`
	Piece    bool   `json:",omitempty"`
}

func receiptName(flow string, f connector.File) string {
	return fmt.Sprintf("taken/%s/%.16x", flow, sha256.Sum256([]byte(f.Identity())))
}

// Poll implements Source.
func (in *inbox) Poll(ctx context.Context, p *Poll) error {
	if in.folder != nil {
		if err := in.folder.find(ctx, p.Engine); err != nil {
			return err
		}
	}
	files, err := in.List(ctx)
	if err != nil {
		return err
	}
	in.logPassedOver(p)
	if err := in.sweep(ctx, p, files); err != nil {
		return err
	}
	err = in.takeAll(ctx, p, files)
	if len(in.stuck) == 0 && err == nil {
		return p.Resolve(ctx, unmovable)
	}
	return errors.Join(err, in.reportStuck(ctx, p))
}

// takeAll takes files side by side. If the flow needs them in order, it takes one at a time and stops at the first
// that fails.
func (in *inbox) takeAll(ctx context.Context, p *Poll, files []connector.File) error {
	stuckBefore := in.stuck
	in.stuck = map[string]failedMove{}
	var taking errgroup.Group
	slots := make(chan struct{}, p.width())
	inOrder := p.width() == 1
	// blocked is written only while the single slot is held, so the slot guards it.
	blocked := false
	for _, f := range files {
		name := receiptName(p.Flow.Name, f)
		move := stuckBefore[name]
		if time.Since(move.at) < moveAgainAfter {
			in.noteStuck(name, move)
			continue
		}
		slots <- struct{}{}
		if blocked {
			break
		}
		if err := p.AwaitRoom(ctx); err != nil {
			return errors.Join(err, taking.Wait())
		}
		taking.Go(func() error {
			defer func() { <-slots }()
			err := in.take(ctx, p, f, name)
			if err != nil && inOrder {
				blocked = true
			}
			return err
		})
	}
	return taking.Wait()
}

// logPassedOver logs each file that the listing has left out. It logs a file again only if the reason changes.
func (in *inbox) logPassedOver(p *Poll) {
	reasons := map[string]string{}
	for _, f := range in.PassedOver() {
		reasons[f.Name] = f.Unfit
		if in.logged[f.Name] != f.Unfit {
			p.Engine.Logger.Info("a file is passed over", "flow", p.Flow.Name, "name", f.Name, "why", f.Unfit)
		}
	}
	in.logged = reasons
}

// take stores one file as a document, and then moves it out of the inbox. name is that of the file's receipt.
func (in *inbox) take(ctx context.Context, p *Poll, f connector.File, name string) error {
	s := p.Engine.Store
	if err := store.FirstWins(store.PutJSON(ctx, s, name, receipt{Origin: rand.Text()})); err != nil {
		return fmt.Errorf("recording that %s is being taken: %w", f.Name, err)
	}
	r, err := store.ReadJSON[receipt](ctx, s, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Another process has just moved the file.
	}
	if err != nil {
		return err
	}
	var d *document.Document
	err = problem.Guard(func() (err error) {
		d, err = in.document(ctx, p, f, r)
		return err
	})
	if errors.Is(err, connector.ErrChanged) || errors.Is(err, errGone) {
		p.Engine.Logger.Info("a file is passed over", "flow", p.Flow.Name, "name", f.Name, "why", err.Error())
		return s.Delete(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	refusal, err := p.Refusal(ctx, d)
	if err != nil {
		return err
	}
	err = problem.Guard(func() error {
		if refusal == "" {
			return in.Archive(ctx, f)
		}
		return in.Refuse(ctx, f, refusal)
	})
	if err == nil || errors.Is(err, connector.ErrChanged) {
		return s.Delete(context.WithoutCancel(ctx), name)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	in.noteStuck(name, failedMove{time.Now(), err})
	if r.Document != "" || r.Piece {
		return nil
	}
	r.Piece = d == nil
	if !r.Piece {
		r.Document = d.ID
	}
	return store.ReplaceJSON(ctx, s, name, r)
}

var errGone = errors.New("the file is gone")

// document submits a file, unless its receipt says what became of it.
func (in *inbox) document(ctx context.Context, p *Poll, f connector.File, r receipt) (*document.Document, error) {
	if r.Piece {
		return nil, nil
	}
	if r.Document != "" {
		return p.Engine.Document(ctx, r.Document)
	}
	content, err := in.Open(ctx, f)
	if err != nil {
		return nil, gone(err)
	}
	defer func() { _ = content.Close() }()
	read := func(buffer []byte) (n int, err error) {
		// A panic that went up through the submission would leave the goroutines that store the file waiting.
		err = problem.Guard(func() (err error) {
			n, err = content.Read(buffer)
			return err
		})
		return n, gone(err)
	}
	taken, err := p.Submit(ctx, Arrival{Name: f.Name, Origin: r.Origin, Content: readerFunc(read)})
	return taken.Document, err
}

// gone turns the absence of the file into errGone, so that it cannot be mistaken for a missing object in the store.
func gone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errGone
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

func (in *inbox) noteStuck(name string, move failedMove) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.stuck[name] = move
}

func (in *inbox) reportStuck(ctx context.Context, p *Poll) error {
	var files listing
	for _, move := range in.stuck {
		files.add(move.err.Error())
	}
	if files.count == 0 {
		return nil
	}
	return p.Raise(ctx, unmovable, "files cannot be moved out of the inbox", files.String()+
		"\n\nThey are stored, and are not processed again. Let Tranche move them, or remove them yourself.")
}

// sweep removes old receipts of files that are no longer there.
func (in *inbox) sweep(ctx context.Context, p *Poll, files []connector.File) error {
	if time.Since(in.swept) < receiptLife/2 {
		return nil
	}
	receipts, err := p.Engine.Store.List(ctx, "taken/"+p.Flow.Name)
	if err != nil {
		return err
	}
	listed := make(map[string]bool, len(files))
	for _, f := range files {
		listed[receiptName(p.Flow.Name, f)] = true
	}
	for _, entry := range receipts {
		if !listed[entry.Name] && time.Since(entry.Modified) > receiptLife {
			if err := p.Engine.Store.Delete(ctx, entry.Name); err != nil {
				return err
			}
		}
	}
	in.swept = time.Now()
	return nil
}
