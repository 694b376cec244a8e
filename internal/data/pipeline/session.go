package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/process/wait"
)

// largeLock lets one goroutine at a time build a record of more than format.LargeRecord.
var largeLock = make(chan struct{}, 1)

// session is the reusable memory of one call on a document.
type session struct {
	*Pipeline
	document *Document
	run      *mapping.Run
	reader   format.Reader
	views    map[*split.Projection]*split.View
	view     *split.View   // of outside
	wanted   *format.Shape // what the reader is to build
	chunk    table.Row
	gathered Rows // mapped, and not yet staged
	borrower encode.Borrower
	matches  []record.ID
	caches   []*lookup.Cache // one for each of the pipeline's services, while transactions are mapped
	large    bool            // it holds the largeLock
	grown    bool            // it has held it, so its memory is too large to keep
}

// session begins a call on the document. The caller must release it.
func (d *Document) session() *session {
	p := d.pipeline
	s, _ := p.sessions.Get().(*session)
	if s == nil {
		s = &session{Pipeline: p, run: p.program.NewRun(), wanted: p.shape, views: map[*split.Projection]*split.View{}}
		s.reader = p.format.NewReader(s)
		s.gathered.Chunks = make([]Texts, len(p.targets))
	}
	if s.document != d {
		clear(s.views)
		s.document = d
		s.view = d.index.NewView(p.outside)
		s.view.Tree.LineOf = s.reader.LineOf
	}
	s.reader.Open(d.format, 0)
	return s
}

// release ends the call. A session that has grown large is dropped, and any other is kept for the next call.
func (s *session) release() {
	if !s.grown {
		s.sessions.Put(s)
		return
	}
	huge := s.view.Tree.Size() > format.MaxRecord/2
	*s = session{large: s.large}
	if huge {
		runtime.GC() // so that the next to take the lock gets this memory, and not as much again
	}
	s.unlockLarge()
}

// LockLarge waits until the session may hold more than format.LargeRecord.
func (s *session) LockLarge(ctx context.Context) error {
	if s.large {
		return nil
	}
	if err := wait.Slot(ctx, largeLock); err != nil {
		return err
	}
	s.large = true
	s.grown = true
	return nil
}

// unlockLarge gives up the largeLock, as a session must before it waits for another.
func (s *session) unlockLarge() {
	if s.large {
		s.large = false
		<-largeLock
	}
}

// viewOf returns the session's view of a projection.
func (s *session) viewOf(projection *split.Projection) *split.View {
	v := s.views[projection]
	if v == nil {
		v = s.document.index.NewView(projection)
		s.views[projection] = v
		v.Tree.LineOf = v.LineOf
	}
	return v
}

// first returns the first match of a path from the group of its level that holds offset, or record.None.
func (s *session) first(ctx context.Context, p *projectedPath, offset int64) (*split.View, record.ID, error) {
	v := s.viewOf(p.projection)
	group, err := v.Show(ctx, p.level, offset)
	if err != nil {
		return nil, record.None, err
	}
	return v, p.First(v.Tree, group), nil
}

// key returns a transaction's key, which is valid until the next call.
func (s *session) key(ctx context.Context, t *split.Transaction) ([]byte, error) {
	p := s.Pipeline.key
	if p == nil {
		return t.Key, nil
	}
	v := s.viewOf(p.projection)
	node, err := v.ShowTransaction(ctx, t)
	if err != nil {
		return nil, err
	}
	node = p.First(v.Tree, node)
	if node == record.None {
		return nil, nil
	}
	return split.TrimKey(v.Tree.String(node)), nil
}

// eachInUnit visits the transactions of a unit.
func (s *session) eachInUnit(ctx context.Context, unit Unit, visit func(*split.Transaction) error) error {
	entries := s.document.index.Entries(unit.First)
	for range unit.Count {
		if !entries.Next(ctx) {
			return cmp.Or(entries.Err(), fmt.Errorf("the document has no transaction %d", unit.First+unit.Count-1))
		}
		if entries.Number == unit.First {
			s.reader.Open(s.document.format, entries.Offset+unit.Bytes)
		}
		if err := visit(&entries.Transaction); err != nil {
			return err
		}
	}
	return nil
}

// record builds the tree of the reader's transaction, or of a part of it, with what surrounds it.
func (s *session) record(ctx context.Context, t *split.Transaction, p *format.Part) (record.ID, error) {
	if err := s.enter(ctx, t); err != nil {
		return record.None, err
	}
	node, err := s.reader.Read(ctx, s.view, p, s.wanted)
	if err != nil {
		return record.None, err
	}
	s.view.Leave()
	return node, nil
}

// enter builds what stands before a transaction in its tree, and the trees of its groups.
func (s *session) enter(ctx context.Context, t *split.Transaction) error {
	if err := s.view.Enter(ctx, t); err != nil {
		return err
	}
	for _, g := range s.groups {
		v := s.viewOf(g.projection)
		level := max(g.level-(s.depth()-t.Depth), 0) // as many steps up from a transaction that stands higher
		group, err := v.Show(ctx, level, t.Offset)
		if err != nil {
			return err
		}
		s.run.Groups[g.level] = mapping.Group{Tree: v.Tree, Node: group, Offset: v.Groups[level].Offset}
	}
	return nil
}

// eachPart builds the parts of the reader's transaction from a boundary on that begin before end.
func (s *session) eachPart(ctx context.Context, t *split.Transaction, from split.Boundary, end int64, visit func(*format.Part, record.ID) error) error {
	boundaries := s.document.index.Boundaries(from.Offset)
	for p := (format.Part{Boundary: from}); p.Offset < end; {
		next, err := boundaries.Next(ctx)
		if err != nil {
			return err
		}
		p.End = next.Offset
		node, err := s.record(ctx, t, &p)
		if err != nil {
			return err
		}
		if err := visit(&p, node); err != nil {
			return err
		}
		p.Boundary = next
	}
	return nil
}
