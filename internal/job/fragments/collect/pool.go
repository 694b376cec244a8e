// Package collect keeps a flow's pieces in the store until package fragments, or a person, has put them in order. It
// knows nothing of Temporal. It promises that a piece stays until its document is stored or a person drops it, and
// that no piece goes into two documents, however many processes work on the pool and wherever they crash.
//
// Every decision is a turn: a record with the next number, which only one writer can take. It is carried out
// afterwards, by anyone and any number of times, and always before the next is made. Below pieces/FLOW/ in the store:
//
//	content/ID        a piece's bytes
//	waiting/TIME-ID   its name, mark and summary; writing this is what adds it
//	drained           the newest piece at the time when the source was last found empty
//	turns/N           the latest decisions
//	joined/ORIGIN     a document that was made, and the keys of its pieces
//	used/KEY          the origin of the latest document that had such a piece
//	resolved/SET      the document that a held set became
//	cancelled/SET     a set that a person dropped
package collect

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

const (
	root = "pieces"
	// day is the least time for which a spare copy is kept, and how long bytes without a record may yet get one.
	day = 24 * time.Hour
	// sideBySide is how many small records are read or written at a time.
	sideBySide = 8
)

// Pool is the pieces of one flow. It is safe for concurrent use.
type Pool struct {
	Engine *document.Engine
	Flow   *document.Flow
	// Queue is the task queue of the documents.
	Queue string
	// Again forgets which pieces have been in a document before.
	Again bool
	// Submit stores a document once for each origin, and starts it.
	Submit func(context.Context, Joined) (*document.Document, error)
}

// Joined is a document to submit.
type Joined struct {
	Name, Origin string
	Content      io.Reader
	// Trial is nil where the content has not been split yet.
	Trial *document.Trial
}

// Piece is one arrival. Two with the same bytes are two pieces, of which one is a spare copy.
type Piece struct {
	fragments.Piece
	Arrived time.Time `json:"arrived"`
}

// key is the same for a piece and its redelivery. A bare number in a name may only count the arrivals.
func key(p fragments.Piece) string {
	mark := p.Mark
	if mark.FromName && mark.Count == 0 {
		mark = fragments.Mark{}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %q %t %d", p.Summary.SHA256, mark.Group, mark.Numbered, mark.Number)))
}

func keysOf(pieces []fragments.Piece) (keys []string) {
	for _, p := range pieces {
		keys = append(keys, key(p))
	}
	return keys
}

func (p Piece) record() string { return fmt.Sprintf("%016x-%s", p.Arrived.UnixNano(), p.ID) }

func parseRecord(name string) (arrived time.Time, id string) {
	stamp, id, _ := strings.Cut(name, "-")
	nanoseconds, _ := strconv.ParseInt(stamp, 16, 64)
	return time.Unix(0, nanoseconds), id
}

// shelf is a flow's folder in the store, which can be read without the flow.
type shelf struct {
	store.Store
	flow string
}

func (p *Pool) shelf() shelf { return shelf{p.Engine.Store, p.Flow.Name} }

func (s shelf) name(words ...string) string {
	return root + "/" + s.flow + "/" + strings.Join(words, "/")
}

func (s shelf) open(ctx context.Context, id string) (fragments.Content, error) {
	return s.Open(ctx, s.name("content", id))
}

// Stage stores a piece's bytes. It counts only once it is added.
func (p *Pool) Stage(ctx context.Context, name string, headers map[string]string, content io.Reader) (Piece, error) {
	s := p.shelf()
	piece := Piece{Piece: fragments.Piece{ID: strings.ToLower(rand.Text()[:12]), Name: name, Mark: fragments.ReadMark(name, headers)}}
	err := store.Write(ctx, s, s.name("content", piece.ID), func(w io.Writer) (err error) {
		piece.Summary, err = fragments.Summarise(io.TeeReader(content, w))
		return err
	})
	return piece, err
}

// Discard removes staged pieces that have not been added.
func (p *Pool) Discard(ctx context.Context, staged ...Piece) error {
	s := p.shelf()
	return each(staged, func(_ int, piece Piece) error {
		if piece.ID == "" {
			return nil
		}
		return s.Delete(context.WithoutCancel(ctx), s.name("content", piece.ID))
	})
}

// Add puts a staged piece in the pool. From then on it may be acknowledged.
func (p *Pool) Add(ctx context.Context, piece Piece) error {
	return p.shelf().add(ctx, piece, time.Now())
}

func (s shelf) add(ctx context.Context, piece Piece, arrived time.Time) error {
	piece.Arrived = arrived.UTC()
	return store.PutJSON(ctx, s, s.name("waiting", piece.record()), piece)
}

// AddMissing adds the staged pieces that are not waiting already, and returns the IDs under which all of them wait.
func (p *Pool) AddMissing(ctx context.Context, staged []Piece) (ids []string, err error) {
	s := p.shelf()
	if _, err := p.settle(ctx); err != nil {
		return nil, err
	}
	waiting, err := s.waiting(ctx)
	if err != nil {
		return nil, err
	}
	known := map[string]string{}
	for _, piece := range slices.Backward(waiting) {
		known[key(piece.Piece)] = piece.ID
	}
	var missing, spare []Piece
	for _, piece := range staged {
		k := key(piece.Piece)
		if known[k] == "" {
			known[k] = piece.ID
			missing = append(missing, piece)
		} else {
			spare = append(spare, piece)
		}
		ids = append(ids, known[k])
	}
	now := time.Now()
	// A nanosecond apart, they keep their order although they are written side by side.
	err = each(missing, func(i int, piece Piece) error { return s.add(ctx, piece, now.Add(time.Duration(i))) })
	return ids, errors.Join(err, p.Discard(ctx, spare...))
}

// PassWhole hands a staged piece that is a whole document to submit, and then forgets it.
func (p *Pool) PassWhole(ctx context.Context, piece Piece, submit func(Joined) error) (whole bool, err error) {
	s := p.shelf()
	j := p.newJudge()
	defer j.close(ctx)
	whole, err = fragments.IsWhole(ctx, piece.Piece, nil, j.options)
	if err != nil || !whole {
		return false, err
	}
	if !piece.Summary.Gzip {
		// A last line break may have come first. One that has just been spent is left to the next attempt.
		waiting, err := s.waiting(ctx)
		if err == nil {
			whole, err = fragments.IsWhole(ctx, piece.Piece, plain(waiting), j.options)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil || !whole {
			return false, err
		}
	}
	order := []fragments.Piece{piece.Piece}
	content := fragments.Join(ctx, s.open, order)
	err = submit(Joined{Name: piece.Name, Content: content.Reader(), Trial: j.take(order)})
	return true, errors.Join(err, content.Close(), p.Discard(ctx, piece))
}

var plainName = regexp.MustCompile(`^\w[\w.-]{0,79}$`)

// waiting reads the pieces in order of arrival. One whose name is not its own, or is no word in a shell, goes by its ID.
func (s shelf) waiting(ctx context.Context) ([]Piece, error) {
	names, err := s.Children(ctx, s.name("waiting"))
	if err != nil {
		return nil, err
	}
	pieces := make([]Piece, len(names))
	err = each(names, func(i int, name string) (err error) {
		pieces[i], err = store.ReadJSON[Piece](ctx, s, s.name("waiting", name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil // it has just been spent
		}
		return err
	})
	pieces = slices.DeleteFunc(pieces, func(p Piece) bool { return p.ID == "" })
	taken := map[string]bool{}
	for i := range pieces {
		if name := pieces[i].Name; taken[name] || !plainName.MatchString(name) {
			pieces[i].Name = ""
		}
		taken[pieces[i].Name] = true
	}
	return pieces, err
}

// sweep removes the bytes that a crash left without a record. Their sender was never told that they were stored.
func (s shelf) sweep(ctx context.Context, waiting []Piece) error {
	entries, err := s.List(ctx, s.name("content"))
	isWaiting := among(idsOf(plain(waiting)))
	for _, entry := range entries {
		if err == nil && time.Since(entry.Modified) > day && !isWaiting(fragments.Piece{ID: path.Base(entry.Name)}) {
			err = s.Delete(ctx, entry.Name)
		}
	}
	return err
}

func plain(pieces []Piece) []fragments.Piece {
	list := make([]fragments.Piece, len(pieces))
	for i, p := range pieces {
		list[i] = p.Piece
	}
	return list
}

func idsOf(pieces []fragments.Piece) []string {
	ids := make([]string, len(pieces))
	for i, p := range pieces {
		ids[i] = p.ID
	}
	return ids
}

// among returns a test for being one of some pieces.
func among(ids []string) func(fragments.Piece) bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return func(p fragments.Piece) bool { return set[p.ID] }
}

// recordAmong is among for the name of a piece's record.
func recordAmong(ids []string) func(string) bool {
	is := among(ids)
	return func(name string) bool {
		_, id := parseRecord(name)
		return is(fragments.Piece{ID: id})
	}
}

func each[T any](items []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	return group.Wait()
}
