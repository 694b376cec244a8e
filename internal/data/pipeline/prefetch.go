package pipeline

import (
	"context"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/split"
)

// prefetchCount is the number of transactions whose keys are gathered at a time.
const prefetchCount = 1000

// prefetchRounds bounds the rounds of a prefetch, unless the flow has more services. Answers that do not all fit into
// the cache would otherwise be fetched without end.
const prefetchRounds = 4

// eachTransaction readies the session to map the work's unit, and visits its transactions. If the flow has lookups that
// ask a service, it fetches their answers ahead of the visits.
func (s *session) eachTransaction(ctx context.Context, work Work, visit func(*split.Transaction) error) error {
	if err := s.openLookups(ctx); err != nil {
		return err
	}
	defer s.closeLookups()
	if s.caches == nil {
		return s.eachInUnit(ctx, work.Unit, visit)
	}
	whole := work.Unit
	for done := int64(0); done < whole.Count; done += prefetchCount {
		work.Unit.First = whole.First + done
		work.Unit.Count = min(prefetchCount, whole.Count-done)
		work.Unit.Bytes = whole.Bytes * work.Unit.Count / whole.Count // It only says how far to read ahead.
		if err := s.prefetch(ctx, work); err != nil {
			return err
		}
		if err := s.eachInUnit(ctx, work.Unit, visit); err != nil {
			return err
		}
	}
	return nil
}

// prefetch fills the caches with the answers that some work will need. Keys are computed by expressions, so the only
// way to learn them is to map the transactions and throw the result away.
//
// One answer may be the next key, or decide whether that is looked up, so it makes rounds until one fetches nothing. A
// key that it still misses after the last round costs a call of its own later.
func (s *session) prefetch(ctx context.Context, work Work) error {
	m := &mapper{session: s, work: work, stage: discard{}, emit: func(int, []byte) error { return nil }}
	for range max(prefetchRounds, len(s.caches)) {
		for _, cache := range s.caches {
			cache.Gather()
		}
		err := s.eachInUnit(ctx, work.Unit, func(t *split.Transaction) error { return m.transactionIfWanted(ctx, t) })
		if err != nil {
			return err
		}
		fetched := 0
		for _, cache := range s.caches {
			fetched += cache.Fetch()
		}
		if err := s.lookupErr(); err != nil {
			return err
		}
		if fetched == 0 {
			break
		}
	}
	return nil
}

// isPrefetching reports whether the session is mapping only to learn keys, so that nothing it computes may be kept.
func (s *session) isPrefetching() bool { return len(s.caches) > 0 && s.caches[0].IsGathering() }

// discard is a Stage that keeps nothing.
type discard struct{}

func (discard) Transaction(int64, []byte, int64, int) error { return nil }
func (discard) Chunk(int, int, int, []byte) error           { return nil }
func (discard) Invalid([]problem.Problem) error             { return nil }
