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

// newIncidentAfter is how long after an alert further left-over fragments raise a new one. Those that come sooner are
// taken for part of the same incident.
const newIncidentAfter = time.Hour

// Set is the fragments of a flow that no attempt could place. People see it as a held document. It keeps its ID while
// fragments are added, and ends once any of them is in a document. It is stored, so its fields keep their names.
type Set struct {
	ID, Flow string
	// Revision and Queue are those of the last attempt.
	Revision document.Revision
	Queue    string
	Reason   string
	Pieces   ack.Fragments
	// IDs are the fragments that are held. Pieces describes them for people, along with any copies that a candidate
	// names.
	IDs       []string
	Began     time.Time
	Cancelled *time.Time `json:",omitempty"`
	// Incident is when the present trouble began. Each new value raises one alert.
	Incident time.Time
}

// hold puts the fragments that are left into the held set, or into a new one.
func (decided *decision) hold(set Set, left []fragments.Fragment, h fragments.Hold, waiting []Arrival) {
	set.IDs = idsOf(left)
	set.Reason = h.Reason
	set.Pieces = ack.Fragments{Cause: string(h.Cause), Candidates: h.Candidates, Closest: h.Closest}
	isLeft := among(set.IDs)
	named := slices.Concat(h.Candidates...)
	for _, p := range waiting {
		if isLeft(p.Fragment) || slices.Contains(named, p.String()) {
			stored := folder{flow: set.Flow}.name("content", p.ID)
			set.Pieces.Fragments = append(set.Pieces.Fragments, ack.Fragment{Name: p.String(), Size: p.Summary.Size, Arrived: p.Arrived.Truncate(time.Millisecond), Stored: stored})
		}
	}
	if len(decided.Documents) > 0 {
		set.Reason = "pieces are left over after a document was joined: " + set.Reason
	}
	set.ID = document.Slug(set.Flow+"-pieces") + "-" + strings.ToLower(rand.Text()[:12])
	set.Began = set.Pieces.Fragments[0].Arrived
	set.Incident = decided.At
	old := decided.Held
	if old != nil {
		// A set that has grown is a new incident after a while, or at once if it has turned ambiguous: an incomplete
		// set only needs time, but an ambiguous one needs a person.
		grown := len(set.IDs) > len(old.IDs)
		set.ID = old.ID
		if !grown || decided.At.Sub(old.Incident) < newIncidentAfter && (h.Cause != fragments.Ambiguous || old.Pieces.Cause == set.Pieces.Cause) {
			set.Incident = old.Incident
		}
	}
	decided.Held = &set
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

// Has reports whether any of these fragments is held.
func (s *Set) Has(ids []string) bool {
	if s == nil {
		return false
	}
	isHeld := among(s.IDs)
	return slices.ContainsFunc(ids, func(id string) bool { return isHeld(fragments.Fragment{ID: id}) })
}

// Held returns the pool's set, or nil.
func (p *Pool) Held(ctx context.Context) (*Set, error) {
	decided, err := p.folder().latest(ctx)
	if err != nil {
		return nil, err
	}
	return decided.Held, nil
}

// Sets returns the held and the cancelled sets of all flows.
func Sets(ctx context.Context, from store.Store) (sets []*Set, err error) {
	flows, err := from.Children(ctx, root)
	if err != nil {
		return nil, fmt.Errorf("listing the flows that have pieces: %w", err)
	}
	for _, flow := range flows {
		s := folder{from, flow}
		decided, err := s.latest(ctx)
		if err != nil {
			return nil, err
		}
		if decided.Held != nil {
			sets = append(sets, decided.Held)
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
	return sets, nil
}

// Find returns the one set whose ID starts or ends with text. If there is none, but a set with exactly that ID has
// become a document, it returns the document's id. Otherwise it returns neither.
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
		id, err := from.Read(ctx, folder{from, flow}.name("resolved", text))
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
			return nil, string(id), err
		}
	}
	return nil, "", err
}

// require fails unless the set with this ID is the one that is held.
func (decided *decision) require(id string) error {
	if decided.Held == nil || decided.Held.ID != id {
		return fmt.Errorf("%s is no longer held; starter status %[1]s says what became of it", id)
	}
	return nil
}

// Release makes a document of a held set's fragments, in the order that a person gives. That uses them up, so it
// refuses an order that is no document. Unless forced, it also refuses one that leaves fragments out and fails a check.
// Fragments that the order leaves out wait for the next attempt.
func (p *Pool) Release(ctx context.Context, id string, order []string, force bool) error {
	checker := p.newChecker()
	defer checker.close(ctx)
	_, err := p.makeDecision(ctx, checker, func(last, next *decision, waiting []Arrival) error {
		if err := last.require(id); err != nil {
			return err
		}
		isTried := among(last.Tried)
		chosen, err := fragments.Choose(slices.DeleteFunc(fragmentsOf(waiting), func(p fragments.Fragment) bool { return !isTried(p) }), order)
		if err != nil {
			return err
		}
		d := chosen.Documents[0]
		tried, err := checker.try(ctx, d.Fragments)
		switch {
		case err != nil:
			return err
		case tried.refusal != "":
			return fmt.Errorf("the pieces stay held, because in that order they are no document: %s", tried.refusal)
		case tried.doubt != "" && !force && last.Held.Has(idsOf(chosen.Left)):
			return fmt.Errorf("the pieces stay held, because that order leaves some out and %s. If it is right, add --force", tried.doubt)
		}
		// The fragments that are left out count as tried, so that AttemptWith takes them too.
		next.deliver(d)
		next.Tried = idsOf(chosen.Left)
		return nil
	})
	return err
}

// Cancel drops the fragments of a held set, with their copies, and returns the set. A fragment that has come since
// stays.
func (p *Pool) Cancel(ctx context.Context, id string) (*Set, error) {
	decided, err := p.makeDecision(ctx, nil, func(last, next *decision, waiting []Arrival) error {
		if err := last.require(id); err != nil {
			return err
		}
		isHeld := among(last.Held.IDs)
		isTried := among(last.Tried)
		dropped := map[string]bool{}
		for _, arrival := range slices.DeleteFunc(fragmentsOf(waiting), func(p fragments.Fragment) bool { return !isTried(p) }) {
			if isHeld(arrival) || dropped[key(arrival)] {
				next.Spent = append(next.Spent, arrival.ID)
				dropped[key(arrival)] = true
			} else {
				next.Tried = append(next.Tried, arrival.ID)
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
	return decided.Cancelled, nil
}
