package collect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

const (
	turnVersion = 1
	// turnsKept is how far a writer may fall behind and still find its number taken. One that falls further writes
	// a turn that is not the latest, which nobody reads.
	turnsKept = 100
)

// turn is one decision.
type turn struct {
	Version, Number int
	At              time.Time
	// Flow is the hash of the flow under which the pieces that stay were tried. Without one, an attempt is due.
	Flow      string
	Documents []joining `json:",omitempty"`
	// Spent are the pieces that leave the pool once the documents are stored.
	Spent []string `json:",omitempty"`
	// Tried are the pieces that stay, and need no attempt until another comes.
	Tried []string `json:",omitempty"`
	Held  *Set     `json:",omitempty"`
	// Cancelled is the set that this turn drops.
	Cancelled *Set `json:",omitempty"`
}

// joining is a document that has been decided on.
type joining struct {
	fragments.Document
	Name, Origin string
	// Resolves is the held set that it has pieces of.
	Resolves string `json:",omitempty"`
}

// joined is what stays of a document's pieces.
type joined struct {
	Document string
	Keys     []string
}

func (s shelf) turnName(number int) string { return s.name("turns", fmt.Sprintf("%012d", number)) }

func (s shelf) latest(ctx context.Context) (*turn, error) {
	names, err := s.Children(ctx, s.name("turns"))
	if err != nil || len(names) == 0 {
		return &turn{}, err
	}
	number, _ := strconv.Atoi(names[len(names)-1])
	t, err := store.ReadJSON[*turn](ctx, s, s.turnName(number))
	if err == nil && t.Version != turnVersion {
		err = fmt.Errorf("%s in the store has version %d, and this program reads version %d", s.turnName(number), t.Version, turnVersion)
	}
	return t, err
}

// settle carries out the latest turn, if nobody has, and returns it.
func (p *Pool) settle(ctx context.Context) (*turn, error) { return p.settleWith(ctx, nil) }

func (p *Pool) settleWith(ctx context.Context, j *judge) (*turn, error) {
	s := p.shelf()
	t, err := s.latest(ctx)
	if err != nil || len(t.Spent) == 0 {
		return t, err
	}
	records, err := s.Children(ctx, s.name("waiting"))
	isSpent := recordAmong(t.Spent)
	records = slices.DeleteFunc(records, func(name string) bool { return !isSpent(name) })
	if err != nil || len(records) == 0 {
		return t, err
	}
	for _, d := range t.Documents {
		if err := p.join(ctx, d, j); err != nil {
			return nil, err
		}
	}
	if set := t.Cancelled; set != nil {
		if err := store.FirstWins(store.PutJSON(ctx, s, s.name("cancelled", set.ID), set)); err != nil {
			return nil, err
		}
	}
	// The record goes last, since it is what shows that something is left to do.
	return t, each(records, func(_ int, name string) error {
		_, id := parseRecord(name)
		if err := s.Delete(ctx, s.name("content", id)); err != nil {
			return err
		}
		return s.Delete(ctx, s.name("waiting", name))
	})
}

func (p *Pool) join(ctx context.Context, d joining, j *judge) error {
	s := p.shelf()
	if done, err := s.Exists(ctx, s.name("joined", d.Origin)); done || err != nil {
		return err
	}
	content := fragments.Join(ctx, s.open, d.Pieces)
	defer func() { _ = content.Close() }()
	stored, err := p.Submit(ctx, Joined{Name: d.Name, Origin: "pieces " + d.Origin, Content: content.Reader(), Trial: j.take(d.Pieces)})
	if err != nil {
		if done, _ := s.Exists(ctx, s.name("joined", d.Origin)); done {
			return nil // another process was faster, and has removed the pieces
		}
		return err
	}
	record := joined{Document: stored.ID, Keys: keysOf(d.Pieces)}
	err = each(record.Keys, func(_ int, k string) error { return s.Replace(ctx, s.name("used", k), []byte(d.Origin)) })
	if err == nil && d.Resolves != "" {
		err = store.FirstWins(store.Put(ctx, s, s.name("resolved", d.Resolves), []byte(stored.ID)))
	}
	if err == nil {
		err = store.PutJSON(ctx, s, s.name("joined", d.Origin), record)
	}
	if err == nil {
		p.Engine.Logger.Info("pieces are joined", "flow", s.flow, "document", stored.ID, "pieces", len(d.Pieces), "by", d.Basis)
	}
	return store.FirstWins(err)
}

// decider fills in the turn after last, which begins with last's hold.
type decider func(last, next *turn, waiting []Piece) error

// takeTurn decides and carries out a turn. If another process takes the number first, it decides anew.
func (p *Pool) takeTurn(ctx context.Context, j *judge, decide decider) (*turn, error) {
	s := p.shelf()
	for {
		last, err := p.settle(ctx)
		if err != nil {
			return nil, err
		}
		next := &turn{Version: turnVersion, Number: last.Number + 1, At: time.Now().UTC(), Held: last.Held}
		waiting, err := s.waiting(ctx)
		if err == nil {
			err = decide(last, next, waiting)
		}
		if err == nil {
			err = store.PutJSON(ctx, s, s.turnName(next.Number), next)
		}
		if err != nil {
			// The other's turn may also have removed the pieces that this one was reading.
			if now, _ := s.latest(ctx); now != nil && now.Number > last.Number && (errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist)) {
				continue
			}
			return nil, err
		}
		_, err = p.settleWith(ctx, j)
		if err == nil && next.Number > turnsKept {
			err = s.Delete(ctx, s.turnName(next.Number-turnsKept))
		}
		return next, err
	}
}

// deliver adds a document to the turn. If it has pieces of the held set, that set is over.
func (t *turn) deliver(d fragments.Document) {
	j := joining{Document: d, Name: documentName(d.Pieces), Origin: rand.Text()}
	if t.Held != nil && slices.ContainsFunc(d.Pieces, among(t.Held.IDs)) {
		j.Resolves = t.Held.ID
		t.Held = nil
	}
	t.Documents, t.Spent = append(t.Documents, j), append(t.Spent, idsOf(d.Pieces)...)
}

// documentName is what the pieces' names begin with, as batch.xml for batch.xml.001 and its like.
func documentName(pieces []fragments.Piece) string {
	if len(pieces) == 1 && pieces[0].Name != "" {
		return pieces[0].Name
	}
	shared := pieces[0].Name
	for _, p := range pieces {
		for p.Name != "" && !strings.HasPrefix(p.Name, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	stem, _, cut := strings.Cut(shared, ".xml")
	if !cut {
		stem = strings.TrimRight(shared, "0123456789-_.")
	}
	return cmp.Or(stem, "joined") + ".xml"
}
