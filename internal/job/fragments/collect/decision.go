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
	decisionVersion = 1
	// decisionsKept is how many decisions stay in the store. A writer that has fallen behind by fewer finds its number
	// taken. One that has fallen further behind writes a decision that is not the latest, which nobody reads.
	decisionsKept = 100
)

// decision is what an attempt or a person has decided about the pool. It is stored, so its fields keep their names.
type decision struct {
	Version, Number int
	At              time.Time
	// Flow is the hash of the flow that tried the fragments that stay. If it is empty, an attempt is due.
	Flow      string
	Documents []plannedDocument `json:",omitempty"`
	// Spent are the fragments that leave the pool once the documents are stored.
	Spent []string `json:",omitempty"`
	// Tried are the fragments that stay, and need no attempt until another comes.
	Tried []string `json:",omitempty"`
	Held  *Set     `json:",omitempty"`
	// Cancelled is the set that this decision drops.
	Cancelled *Set `json:",omitempty"`
}

// plannedDocument is a document that has been decided on.
type plannedDocument struct {
	fragments.Document
	Name, Origin string
	// Resolves is the ID of the held set that it takes fragments from.
	Resolves string `json:",omitempty"`
}

// joinedRecord remembers which fragments a document was made of, after they are gone.
type joinedRecord struct {
	Document string
	Keys     []string
}

func (s folder) decisionName(number int) string { return s.name("turns", fmt.Sprintf("%012d", number)) }

// latest returns the latest decision, or an empty one if there has been none.
func (s folder) latest(ctx context.Context) (*decision, error) {
	names, err := s.Children(ctx, s.name("turns"))
	if err != nil {
		return nil, fmt.Errorf("listing the decisions about pieces: %w", err)
	}
	if len(names) == 0 {
		return &decision{}, nil
	}
	number, _ := strconv.Atoi(names[len(names)-1])
	latest, err := store.ReadJSON[*decision](ctx, s, s.decisionName(number))
	if err != nil {
		return nil, fmt.Errorf("reading the latest decision about pieces: %w", err)
	}
	if latest.Version != decisionVersion {
		return nil, fmt.Errorf("%s in the store has version %d, and this program reads version %d", s.decisionName(number), latest.Version, decisionVersion)
	}
	return latest, nil
}

// finishLatest carries out the latest decision, unless that has been done, and returns it.
func (p *Pool) finishLatest(ctx context.Context) (*decision, error) {
	return p.finishLatestWith(ctx, nil)
}

// finishLatestWith is finishLatest with a checker that may already have the indexes of the documents.
func (p *Pool) finishLatestWith(ctx context.Context, j *checker) (*decision, error) {
	s := p.folder()
	decided, err := s.latest(ctx)
	if err != nil || len(decided.Spent) == 0 {
		return decided, err
	}
	records, err := s.Children(ctx, s.name("waiting"))
	isSpent := recordAmong(decided.Spent)
	records = slices.DeleteFunc(records, func(name string) bool { return !isSpent(name) })
	if err != nil || len(records) == 0 {
		return decided, err
	}
	for _, d := range decided.Documents {
		if err := p.join(ctx, d, j); err != nil {
			return nil, err
		}
	}
	set := decided.Cancelled
	if set != nil {
		if err := store.FirstWins(store.PutJSON(ctx, s, s.name("cancelled", set.ID), set)); err != nil {
			return nil, err
		}
	}
	// A fragment's record is deleted last, since it is what shows that the decision is not finished.
	return decided, inParallel(records, func(_ int, name string) error {
		_, id := parseRecord(name)
		if err := s.Delete(ctx, s.name("content", id)); err != nil {
			return err
		}
		return s.Delete(ctx, s.name("waiting", name))
	})
}

// join submits a document that has been decided on, and records which fragments it has used. It may be repeated.
func (p *Pool) join(ctx context.Context, d plannedDocument, checker *checker) error {
	s := p.folder()
	recordName := s.name("joined", d.Origin)
	done, err := s.Exists(ctx, recordName)
	if err != nil {
		return err
	}
	if done {
		return nil
	}
	content := fragments.Join(ctx, s.open, d.Fragments)
	defer func() { _ = content.Close() }()
	stored, err := p.Submit(ctx, Joined{Name: d.Name, Origin: "pieces " + d.Origin, Content: content.Reader(), Payloads: checker.take(d.Fragments)})
	if err != nil {
		// Another process may have been faster, and have removed the fragments.
		done, _ = s.Exists(ctx, recordName)
		if done {
			return nil
		}
		return err
	}
	record := joinedRecord{Document: stored.ID, Keys: keysOf(d.Fragments)}
	err = inParallel(record.Keys, func(_ int, k string) error { return s.Replace(ctx, s.name("used", k), []byte(d.Origin)) })
	if err == nil && d.Resolves != "" {
		err = store.FirstWins(store.Put(ctx, s, s.name("resolved", d.Resolves), []byte(stored.ID)))
	}
	if err == nil {
		err = store.PutJSON(ctx, s, recordName, record)
	}
	if err == nil {
		p.Engine.Logger.Info("pieces are joined", "flow", s.flow, "document", stored.ID, "pieces", len(d.Fragments), "by", d.Basis)
	}
	if err := store.FirstWins(err); err != nil {
		return fmt.Errorf("recording the pieces of %s: %w", stored.ID, err)
	}
	return nil
}

// decider fills in next, the decision that follows last. It starts out with the set that last holds.
type decider func(last, next *decision, waiting []Arrival) error

// makeDecision makes, stores and carries out the next decision. If another process stores one first, it decides anew.
func (p *Pool) makeDecision(ctx context.Context, j *checker, decide decider) (*decision, error) {
	s := p.folder()
	for {
		last, err := p.finishLatest(ctx)
		if err != nil {
			return nil, err
		}
		next := &decision{Version: decisionVersion, Number: last.Number + 1, At: time.Now().UTC(), Held: last.Held}
		waiting, err := s.waiting(ctx)
		if err == nil {
			err = decide(last, next, waiting)
		}
		if err == nil {
			err = store.PutJSON(ctx, s, s.decisionName(next.Number), next)
		}
		if err != nil {
			// The other's decision has taken our number, or has removed fragments that we were reading.
			now, _ := s.latest(ctx)
			if now != nil && now.Number > last.Number && (errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist)) {
				continue
			}
			return nil, err
		}
		_, err = p.finishLatestWith(ctx, j)
		if err == nil && next.Number > decisionsKept {
			err = s.Delete(ctx, s.decisionName(next.Number-decisionsKept))
		}
		return next, err
	}
}

// deliver adds a document to the decision. If it has fragments of the held set, that set is no longer held.
func (decided *decision) deliver(d fragments.Document) {
	j := plannedDocument{Document: d, Name: documentName(d.Fragments), Origin: rand.Text()}
	if decided.Held != nil && slices.ContainsFunc(d.Fragments, among(decided.Held.IDs)) {
		j.Resolves = decided.Held.ID
		decided.Held = nil
	}
	decided.Documents = append(decided.Documents, j)
	decided.Spent = append(decided.Spent, idsOf(d.Fragments)...)
}

// documentName returns what the fragments' names have in common, such as batch.xml for batch.xml.001 and batch.xml.002.
func documentName(list []fragments.Fragment) string {
	if len(list) == 1 && list[0].Name != "" {
		return list[0].Name
	}
	shared := list[0].Name
	for _, p := range list {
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
