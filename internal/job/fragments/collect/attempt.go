package collect

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"example.com/tranche/internal/store"
)

// busyAfter bounds the wait for a source that never goes quiet. After this many quiet periods, its fragments are tried
// all the same.
const busyAfter = 20

// Drained records that the source has been found empty.
func (p *Pool) Drained(ctx context.Context) error {
	s := p.folder()
	records, err := s.Children(ctx, s.name("waiting"))
	if err != nil || len(records) == 0 {
		return err
	}
	return s.Replace(ctx, s.name("drained"), []byte(records[len(records)-1]))
}

// Silence says when a source counts as quiet.
type Silence struct {
	Quiet time.Duration
	// Polled means that silence counts only once Drained has been called. Otherwise a worker that was down would take
	// its own absence for silence.
	Polled bool
	// Broken means that the silence is broken: a fragment is arriving right now.
	Broken bool
}

// AttemptIfDue tries to order the fragments if the source is quiet, and otherwise returns how soon it may be. A wait of
// 0 means that nothing is due until a fragment is added or the source is drained.
func (p *Pool) AttemptIfDue(ctx context.Context, silence Silence) (wait time.Duration, err error) {
	s := p.folder()
	last, err := p.finishLatest(ctx)
	if err != nil {
		return 0, err
	}
	records, err := s.Children(ctx, s.name("waiting"))
	if err != nil || len(records) == 0 {
		return 0, err
	}
	newest := records[len(records)-1]
	untried := slices.DeleteFunc(slices.Clone(records), recordAmong(last.Tried))
	if len(untried) == 0 {
		// Nothing is new, but a corrected flow may now order the fragments, and spare copies must expire.
		if err := p.Engine.Flows.Save(ctx, p.Flow); err != nil {
			return 0, err
		}
		if p.Flow.Revision.Hash != last.Flow || last.Held == nil && time.Since(last.At) >= day {
			_, err = p.attempt(ctx, scope{upTo: newest})
		}
		return 0, err
	}
	drained, err := s.Read(ctx, s.name("drained"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	heard, _ := parseRecord(newest)
	wait = silence.Quiet - max(time.Since(heard), 0)
	if silence.Broken {
		wait = silence.Quiet
	}
	if wait <= 0 && (!silence.Polled || string(drained) >= newest) {
		_, err = p.attempt(ctx, scope{upTo: newest})
		return 0, err
	}
	first, _ := parseRecord(untried[0])
	if heard.After(last.At) && min(time.Since(first), time.Since(last.At)) > busyAfter*silence.Quiet {
		_, err = p.attempt(ctx, scope{upTo: newest, early: true})
		return max(wait, 0), err
	}
	return max(wait, 0), nil
}

// Untried reports whether a fragment has come since the last attempt.
func (p *Pool) Untried(ctx context.Context) (bool, error) {
	s := p.folder()
	last, err := s.latest(ctx)
	if err != nil {
		return false, err
	}
	records, err := s.Children(ctx, s.name("waiting"))
	return len(slices.DeleteFunc(records, recordAmong(last.Tried))) > 0, err
}

// Attempt tries all fragments now, and returns the set that is held afterwards, or nil.
func (p *Pool) Attempt(ctx context.Context) (*Set, error) { return p.attempt(ctx, scope{}) }

// AttemptWith tries the fragments that a person has named, together with those that earlier attempts have left. It
// leaves out those that the source is still collecting.
func (p *Pool) AttemptWith(ctx context.Context, ids []string) (*Set, error) {
	return p.attempt(ctx, scope{named: true, ids: ids})
}

// scope says which fragments an attempt takes, besides those that were tried before. The zero value takes all.
type scope struct {
	// upTo, if given, is the record of the last fragment to take.
	upTo string
	// named means that only the fragments in ids are taken.
	named bool
	ids   []string
	// early means that more fragments are on their way, so that nothing is held yet.
	early bool
}

// attempt makes one decision: it delivers the documents that can be proved, and holds the fragments that are left.
func (p *Pool) attempt(ctx context.Context, sc scope) (*Set, error) {
	if err := p.Engine.Flows.Save(ctx, p.Flow); err != nil {
		return nil, err
	}
	checker := p.newChecker()
	defer checker.close(ctx)
	t, err := p.makeDecision(ctx, checker, func(last, next *decision, waiting []Arrival) error {
		if err := p.folder().sweep(ctx, waiting); err != nil {
			return err
		}
		isKnown := among(slices.Concat(last.Tried, sc.ids))
		waiting = slices.DeleteFunc(waiting, func(p Arrival) bool {
			return !isKnown(p.Fragment) && (sc.named || sc.upTo != "" && p.record() > sc.upTo)
		})
		s := &triage{checker: checker, ctx: ctx, decision: next}
		if err := s.classify(fragmentsOf(waiting)); err != nil {
			return err
		}
		if sc.early {
			next.Tried = last.Tried
			return s.orderEarly()
		}
		if err := s.orderAll(); err != nil {
			return err
		}
		if err := s.orderAlone(sc.ids); err != nil {
			return err
		}
		left := slices.Concat(s.fresh, s.doubted)
		if len(left) > 0 {
			next.hold(Set{Flow: p.Flow.Name, Revision: p.Flow.Revision, Queue: p.Queue}, left, *s.hold, waiting)
		} else {
			next.Held = nil
			isSpent := among(next.Spent)
			s.spend(fragmentsOf(slices.DeleteFunc(waiting, func(old Arrival) bool {
				return isSpent(old.Fragment) || time.Since(old.Arrived) < max(p.Flow.Keep, day)
			})))
		}
		next.Flow = p.Flow.Revision.Hash
		next.Tried = idsOf(slices.Concat(s.fresh, s.doubted, s.copies))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.Held, nil
}

// DocumentsOf returns the ids of the latest documents that were made of fragments with the same keys as these.
func (p *Pool) DocumentsOf(ctx context.Context, list []Arrival) (ids []string, err error) {
	s := p.folder()
	for _, arrival := range list {
		origin, err := s.Read(ctx, s.name("used", key(arrival.Fragment)))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		record, err := store.ReadJSON[joinedRecord](ctx, s, s.name("joined", string(origin)))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, record.Document) {
			ids = append(ids, record.Document)
		}
	}
	return ids, nil
}
