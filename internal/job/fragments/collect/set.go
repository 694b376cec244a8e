package collect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// newIncidentAfter is how long after an alert further pieces that find no place are news. Sooner, they are stragglers.
const newIncidentAfter = time.Hour

// Set is the pieces of a flow that no attempt could place. People see it as a held document. It keeps its ID while
// pieces are added, and is over once any of them is in a document.
type Set struct {
	ID, Flow string
	// Revision and Queue are those of the last attempt.
	Revision document.Revision
	Queue    string
	Reason   string
	Pieces   ack.Fragments
	// IDs are the pieces that are held. Pieces also has the echoes that a candidate names.
	IDs       []string
	Began     time.Time
	Cancelled *time.Time `json:",omitempty"`
	// Incident is when the trouble that support should hear of began.
	Incident time.Time
}

// hold leaves pieces in the set that is held, or in a new one.
func (t *turn) hold(set Set, left []fragments.Piece, h fragments.Hold, waiting []Piece) {
	set.IDs = idsOf(left)
	set.Reason = h.Reason
	set.Pieces = ack.Fragments{Cause: string(h.Cause), Candidates: h.Candidates, Closest: h.Closest}
	isLeft := among(set.IDs)
	named := slices.Concat(h.Candidates...)
	for _, p := range waiting {
		if isLeft(p.Piece) || slices.Contains(named, p.String()) {
			stored := shelf{flow: set.Flow}.name("content", p.ID)
			set.Pieces.Fragments = append(set.Pieces.Fragments, ack.Fragment{Name: p.String(), Size: p.Summary.Size, Arrived: p.Arrived.Truncate(time.Millisecond), Stored: stored})
		}
	}
	if len(t.Documents) > 0 {
		set.Reason = "pieces are left over after a document was joined: " + set.Reason
	}
	set.ID = document.Slug(set.Flow+"-pieces") + "-" + strings.ToLower(rand.Text()[:12])
	set.Began = set.Pieces.Fragments[0].Arrived
	set.Incident = t.At
	if old := t.Held; old != nil {
		// Pieces that were incomplete needed only patience, and ones that have turned ambiguous need a person.
		grown := len(set.IDs) > len(old.IDs)
		set.ID = old.ID
		if !grown || t.At.Sub(old.Incident) < newIncidentAfter && (h.Cause != fragments.Ambiguous || old.Pieces.Cause == set.Pieces.Cause) {
			set.Incident = old.Incident
		}
	}
	t.Held = &set
}

// Acknowledgement shows the set as a document without transactions.
func (s *Set) Acknowledgement() *ack.Acknowledgement {
	a := &ack.Acknowledgement{
		Document: s.ID, Name: fmt.Sprintf("%d pieces", len(s.IDs)), Flow: s.Flow, Revision: 1, Status: ack.Held, Reason: s.Reason,
		Started: s.Began, Finished: s.Cancelled, Targets: map[string]ledger.Counts{}, Fragments: &s.Pieces,
	}
	if len(s.IDs) == 1 {
		a.Name = "1 piece"
	}
	if s.Cancelled != nil {
		a.Status = ack.Cancelled
		a.Reason = "the pieces were dropped, having been held because " + s.Reason
	}
	return a
}

// Has reports whether any of these pieces is held.
func (s *Set) Has(ids []string) bool {
	if s == nil {
		return false
	}
	isHeld := among(s.IDs)
	return slices.ContainsFunc(ids, func(id string) bool { return isHeld(fragments.Piece{ID: id}) })
}

// Held returns the pool's set, or nil.
func (p *Pool) Held(ctx context.Context) (*Set, error) {
	t, err := p.shelf().latest(ctx)
	if err != nil {
		return nil, err
	}
	return t.Held, nil
}

// Sets returns the held and the cancelled sets of all flows.
func Sets(ctx context.Context, from store.Store) (sets []*Set, err error) {
	flows, err := from.Children(ctx, root)
	for _, flow := range flows {
		s := shelf{from, flow}
		t, err := s.latest(ctx)
		if err != nil {
			return nil, err
		}
		if t.Held != nil {
			sets = append(sets, t.Held)
		}
		ids, err := s.Children(ctx, s.name("cancelled"))
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			set, err := store.ReadJSON[*Set](ctx, s, s.name("cancelled", id))
			if err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
	}
	return sets, err
}

// Find returns the one set whose id starts or ends with a text, or else the id of the document that the set with
// this very id became. It returns neither where there is none.
func Find(ctx context.Context, from store.Store, text string) (set *Set, became string, err error) {
	sets, err := Sets(ctx, from)
	sets = slices.DeleteFunc(sets, func(s *Set) bool {
		return text == "" || !strings.HasPrefix(s.ID, text) && !strings.HasSuffix(s.ID, text)
	})
	switch {
	case err != nil:
		return nil, "", err
	case len(sets) == 1:
		return sets[0], "", nil
	case len(sets) > 1:
		return nil, "", fmt.Errorf("%q fits %d sets of pieces, such as %s and %s; give more of the id", text, len(sets), sets[0].ID, sets[1].ID)
	}
	flows, err := from.Children(ctx, root)
	for _, flow := range flows {
		id, err := from.Read(ctx, shelf{from, flow}.name("resolved", text))
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
			return nil, string(id), err
		}
	}
	return nil, "", err
}

func (t *turn) require(id string) error {
	if t.Held == nil || t.Held.ID != id {
		return fmt.Errorf("%s is no longer held; starter status %[1]s says what became of it", id)
	}
	return nil
}

// Release makes a document of a held set's pieces in the order that a person gives. Since the pieces are then gone,
// it refuses an order that is no document and, unless forced, one that fails a check while it leaves pieces out.
// Those that it leaves out await the next attempt.
func (p *Pool) Release(ctx context.Context, id string, order []string, force bool) error {
	j := p.newJudge()
	defer j.close(ctx)
	_, err := p.takeTurn(ctx, j, func(last, next *turn, waiting []Piece) error {
		if err := last.require(id); err != nil {
			return err
		}
		isTried := among(last.Tried)
		chosen, err := fragments.Choose(slices.DeleteFunc(plain(waiting), func(p fragments.Piece) bool { return !isTried(p) }), order)
		if err != nil {
			return err
		}
		d := chosen.Documents[0]
		trial, err := j.try(ctx, d.Pieces)
		switch {
		case err != nil:
			return err
		case trial.Refusal != "":
			return fmt.Errorf("the pieces stay held, because in that order they are no document: %s", trial.Refusal)
		case trial.Doubt != "" && !force && last.Held.Has(idsOf(chosen.Left)):
			return fmt.Errorf("the pieces stay held, because that order leaves some out and %s. If it is right, add --force", trial.Doubt)
		}
		// The others count as tried, so that an attempt with named pieces has them.
		next.deliver(d)
		next.Tried = idsOf(chosen.Left)
		return nil
	})
	return err
}

// Cancel drops the pieces of a held set, with their copies, and returns the set. A piece that has come since stays.
func (p *Pool) Cancel(ctx context.Context, id string) (*Set, error) {
	t, err := p.takeTurn(ctx, nil, func(last, next *turn, waiting []Piece) error {
		if err := last.require(id); err != nil {
			return err
		}
		isHeld := among(last.Held.IDs)
		isTried := among(last.Tried)
		dropped := map[string]bool{}
		for _, piece := range slices.DeleteFunc(plain(waiting), func(p fragments.Piece) bool { return !isTried(p) }) {
			if isHeld(piece) || dropped[key(piece)] {
				next.Spent = append(next.Spent, piece.ID)
				dropped[key(piece)] = true
			} else {
				next.Tried = append(next.Tried, piece.ID)
			}
		}
		next.Cancelled = last.Held
		next.Flow = last.Flow
		next.Held = nil
		next.Cancelled.Cancelled = &next.At
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.Cancelled, nil
}
