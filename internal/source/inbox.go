package source

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/store"
)

const (
	// unmovable is the key of the incident of files that stay in the inbox.
	unmovable = "unmovable"
	// moveAgainAfter spares an inbox full of such files a try at each in every poll.
	moveAgainAfter = 30 * time.Second
	// receiptLife is how long a receipt outlives its file. Only a crash or somebody's hand leaves one behind.
	receiptLife = time.Hour
)

// inbox is a source of files.
type inbox struct {
	connector.Inbox
	// folder is nil unless the inbox is on this machine.
	folder *inboxFolder
	swept  time.Time
	// logged has the reason that was last logged for each file that is passed over.
	logged map[string]string

	mutex sync.Mutex
	stuck map[string]failedMove // by receipt
}

type failedMove struct {
	at  time.Time
	err error
}

// receipt is in the store from before a file is read until it has left the inbox. So all who take the file meanwhile
// make the same document, while the same file put back later is a new arrival.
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
	stuckBefore := in.stuck
	in.stuck = map[string]failedMove{}
	var (
		taking     errgroup.Group
		slots      = make(chan struct{}, p.width())
		inOrder    = p.width() == 1
		overtaking bool // the next file would pass one that could not be taken
	)
	for _, f := range files {
		name := receiptName(p.Flow.Name, f)
		if move := stuckBefore[name]; time.Since(move.at) < moveAgainAfter {
			in.noteStuck(name, move)
			continue
		}
		slots <- struct{}{}
		if overtaking {
			break
		}
		if err = p.AwaitRoom(ctx); err != nil {
			break
		}
		taking.Go(func() error {
			defer func() { <-slots }()
			err := in.take(ctx, p, f, name)
			if err != nil && inOrder {
				overtaking = true
			}
			return err
		})
	}
	err = errors.Join(err, taking.Wait())
	if len(in.stuck) == 0 && err == nil {
		return p.Resolve(ctx, unmovable)
	}
	return errors.Join(err, in.reportStuck(ctx, p))
}

// logPassedOver names each file that the listing has left out, once for as long as it stays so.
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

func (in *inbox) take(ctx context.Context, p *Poll, f connector.File, name string) error {
	s := p.Engine.Store
	if err := store.FirstWins(store.PutJSON(ctx, s, name, receipt{Origin: rand.Text()})); err != nil {
		return err
	}
	r, err := store.ReadJSON[receipt](ctx, s, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another process has just moved the file
	} else if err != nil {
		return err
	}
	d, err := in.document(ctx, p, f, r)
	if errors.Is(err, connector.ErrChanged) || errors.Is(err, errGone) {
		p.Engine.Logger.Info("a file is passed over", "flow", p.Flow.Name, "name", f.Name, "why", err.Error())
		return s.Delete(ctx, name)
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	refusal, err := p.Refusal(ctx, d)
	if err != nil {
		return err
	}
	if refusal == "" {
		err = in.Archive(ctx, f)
	} else {
		err = in.Refuse(ctx, f, refusal)
	}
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
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return s.Replace(ctx, name, data)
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
	taken, err := p.Submit(ctx, Arrival{Name: f.Name, Origin: r.Origin, Content: readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		return n, gone(err)
	})})
	return taken.Document, err
}

// gone tells a file that has left the inbox from anything that the store may miss.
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
