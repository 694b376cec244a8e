package pipeline

import (
	"context"
	"iter"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/split"
)

// lookahead runs through the chunks ahead of the writing, because a group's header counts what follows it. It adds up
// many groups at a time, so that the store is rarely asked to jump between the two places.
type lookahead struct {
	next    func() (Chunk, error, bool)
	stop    func()
	tallies []encode.Tally // of the groups still to be written; the last may be incomplete
	beyond  int64          // the first transaction after the last of those
}

const groupsAhead = 4096

// tallyOf returns what the message holds of its next group of a level.
func (m *message) tallyOf(ctx context.Context, level int, g split.Group) (*encode.Tally, error) {
	if g.Count == m.document.index.Transactions || !m.target.Format.Batch || m.chunk.Number == 0 {
		return &m.whole, nil
	}
	if m.ahead == nil {
		m.ahead = make([]*lookahead, m.depth())
	}
	l := m.ahead[level]
	if l == nil {
		l = &lookahead{}
		l.next, l.stop = iter.Pull2(m.chunks)
		m.ahead[level] = l
	}
	if len(l.tallies) < 2 {
		if err := m.lookAhead(ctx, level, l); err != nil {
			return nil, err
		}
	}
	tally := &l.tallies[0]
	l.tallies = l.tallies[1:]
	return tally, nil
}

func (m *message) lookAhead(ctx context.Context, level int, l *lookahead) error {
	for index := m.document.index; len(l.tallies) < groupsAhead; {
		chunk, err, more := l.next()
		if err != nil {
			return err
		}
		if !more {
			return nil
		}
		if chunk.Number >= l.beyond {
			t, err := index.Transaction(ctx, chunk.Number)
			if err != nil {
				return err
			}
			if int(t.Depth) <= level {
				continue // It stands higher up, in no such group.
			}
			g, _, err := index.Group(ctx, level, t.Offset)
			if err != nil {
				return err
			}
			l.tallies = append(l.tallies, encode.Tally{})
			l.beyond = g.First + g.Count
		}
		if err := m.target.add(&l.tallies[len(l.tallies)-1], chunk); err != nil {
			return err
		}
	}
	return nil
}

func (m *message) stopLookingAhead() {
	for _, l := range m.ahead {
		if l != nil {
			l.stop()
		}
	}
}
