package collect

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"example.com/tranche/internal/store"
)

// busyAfter is how many times quiet a source may go on without a pause before its pieces are tried all the same.
const busyAfter = 20

// Drained records that the source has been found empty.
func (p *Pool) Drained(ctx context.Context) error {
	s := p.shelf()
	records, err := s.Children(ctx, s.name("waiting"))
	if err != nil || len(records) == 0 {
		return err
	}
	return s.Replace(ctx, s.name("drained"), []byte(records[len(records)-1]))
}

// Silence says when a source counts as quiet.
type Silence struct {
	Quiet time.Duration
	// Polled says that silence counts only once the source is Drained: a worker that is down hears nothing either.
	Polled bool
	// Broken says that a piece is arriving now.
	Broken bool
}

// AttemptIfDue makes an attempt if the source is quiet, and otherwise returns how soon it may be.
// With 0, nothing is due before a piece is added or the source is drained.
func (p *Pool) AttemptIfDue(ctx context.Context, silence Silence) (wait time.Duration, err error) {
	s := p.shelf()
	last, err := p.settle(ctx)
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
		// A corrected flow may order the pieces, and spare copies grow old.
		revision, err := p.Engine.KeepFlow(ctx, p.Flow)
		if err == nil && (revision.Hash != last.Flow || last.Held == nil && time.Since(last.At) >= day) {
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
	if first, _ := parseRecord(untried[0]); heard.After(last.At) && min(time.Since(first), time.Since(last.At)) > busyAfter*silence.Quiet {
		_, err = p.attempt(ctx, scope{upTo: newest, early: true})
		return max(wait, 0), err
	}
	return max(wait, 0), nil
}

// Untried reports whether a piece has come since the last attempt.
func (p *Pool) Untried(ctx context.Context) (bool, error) {
	s := p.shelf()
	last, err := s.latest(ctx)
	if err != nil {
		return false, err
	}
	records, err := s.Children(ctx, s.name("waiting"))
	return len(slices.DeleteFunc(records, recordAmong(last.Tried))) > 0, err
}

// Attempt tries all pieces now, and returns the set that is held afterwards, or nil.
func (p *Pool) Attempt(ctx context.Context) (*Set, error) { return p.attempt(ctx, scope{}) }

// AttemptWith tries pieces that a person has named, with those that earlier attempts have left, but with none that
// the source is still collecting.
func (p *Pool) AttemptWith(ctx context.Context, ids []string) (*Set, error) {
	return p.attempt(ctx, scope{named: true, ids: ids})
}

// scope is the pieces of an attempt.
type scope struct {
	// upTo, if given, is the record of the last.
	upTo  string
	named bool
	ids   []string
	// early says that more are on their way, so nothing is held.
	early bool
}

func (p *Pool) attempt(ctx context.Context, sc scope) (*Set, error) {
	revision, err := p.Engine.KeepFlow(ctx, p.Flow)
	if err != nil {
		return nil, err
	}
	j := p.newJudge()
	defer j.close(ctx)
	t, err := p.takeTurn(ctx, j, func(last, next *turn, waiting []Piece) error {
		if err := p.shelf().sweep(ctx, waiting); err != nil {
			return err
		}
		isKnown := among(slices.Concat(last.Tried, sc.ids))
		waiting = slices.DeleteFunc(waiting, func(p Piece) bool {
			return !isKnown(p.Piece) && (sc.named || sc.upTo != "" && p.record() > sc.upTo)
		})
		s := &sorting{judge: j, ctx: ctx, turn: next}
		if err := s.classify(plain(waiting)); err != nil {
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
		if left := slices.Concat(s.fresh, s.doubted); len(left) > 0 {
			next.hold(Set{Flow: p.Flow.Name, Revision: revision, Queue: p.Queue}, left, *s.hold, waiting)
		} else {
			next.Held = nil
			isSpent := among(next.Spent)
			s.spend(plain(slices.DeleteFunc(waiting, func(old Piece) bool {
				return isSpent(old.Piece) || time.Since(old.Arrived) < max(p.Flow.Keep, day)
			})))
		}
		next.Flow, next.Tried = revision.Hash, idsOf(slices.Concat(s.fresh, s.doubted, s.copies))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.Held, nil
}

// DocumentsOf returns the ids of the latest documents that have had such pieces.
func (p *Pool) DocumentsOf(ctx context.Context, pieces []Piece) (ids []string, err error) {
	s := p.shelf()
	for _, piece := range pieces {
		origin, err := s.Read(ctx, s.name("used", key(piece.Piece)))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		record, err := store.ReadJSON[joined](ctx, s, s.name("joined", string(origin)))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, record.Document) {
			ids = append(ids, record.Document)
		}
	}
	return ids, nil
}
