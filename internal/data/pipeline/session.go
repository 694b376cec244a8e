package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/format/xml/envelope"
	"example.com/tranche/internal/process/wait"
)

// largeBytes is the memory from which a record is built by one goroutine at a time, and is not kept for the next call.
const largeBytes = 6 << 20

var largeTurn = make(chan struct{}, 1)

// session is the reusable memory of one call on a document.
type session struct {
	*Pipeline
	document *Document
	run      *mapping.Run
	reader   recordReader
	views    map[*split.Projection]*split.View
	view     *split.View // of outside
	lifter   envelope.Lifter
	piece    table.Row
	matches  []record.ID
	large    bool // it has the largeTurn
	grown    bool // it has had it
}

// recordReader builds records from the input, and validates them. It is not safe for concurrent use.
type recordReader interface {
	// open begins a call on a document, which may read ahead up to the given offset.
	open(d *Document, ahead int64)
	// begin begins a transaction, or the slice of one that starts at a mark.
	begin(t *split.Transaction, from split.Mark, validate bool) error
	// read reads a part, or with nil the whole transaction. With build it adds that to the view's tree.
	// It fails with a *sizeError past a limit.
	read(ctx context.Context, view *split.View, p *part, build bool) (record.ID, error)
	// owns reports whether a node of the latest part is in that part's own range.
	owns(n *record.Node) bool
	// problems is what validation has found since begin.
	problems() []problem.Problem
	// validatesSlices reports whether a transaction's slices can be validated apart.
	validatesSlices(t *split.Transaction) bool
	// lineOf returns the line of a node of the latest record. If that takes a read that fails, so does the next call of err.
	lineOf(where int64) int64
	err() error
}

// part is one part of a transaction that has several.
type part struct {
	split.Mark
	// end is that of its own range: its lines, and whatever else stands between its mark and the next.
	end int64
}

// sizeError says that a transaction is past a limit, which makes it invalid.
type sizeError struct{ message string }

func (e *sizeError) Error() string { return e.message }

func tooLarge(format string, args ...any) error { return &sizeError{fmt.Sprintf(format, args...)} }

func (d *Document) session() *session {
	p := d.pipeline
	s, _ := p.sessions.Get().(*session)
	if s == nil {
		s = &session{Pipeline: p, run: p.program.NewRun(), views: map[*split.Projection]*split.View{}}
		s.reader = p.format.newReader(s)
	}
	if s.document != d {
		clear(s.views)
		s.document, s.view = d, d.index.NewView(p.outside)
		s.view.Tree.LineOf = s.reader.lineOf
	}
	s.reader.open(d, 0)
	return s
}

func (s *session) release() {
	if !s.grown {
		s.sessions.Put(s)
		return
	}
	huge := s.view.Tree.Size() > MaxRecord/2
	*s = (session{large: s.large})
	if huge {
		runtime.GC() // so that the next in turn gets this memory, and not as much again
	}
	s.yieldTurn()
}

// takeTurn waits until the session may hold more than largeBytes.
func (s *session) takeTurn(ctx context.Context) error {
	if s.large {
		return nil
	}
	if err := wait.Slot(ctx, largeTurn); err != nil {
		return err
	}
	s.large = true
	s.grown = true
	return nil
}

// yieldTurn gives up the largeTurn, as a session must before it waits for another.
func (s *session) yieldTurn() {
	if s.large {
		s.large = false
		<-largeTurn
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

// eachTransaction readies the session to map a unit, and visits its transactions.
func (s *session) eachTransaction(ctx context.Context, unit Unit, visit func(*split.Transaction) error) (err error) {
	s.run.Tables, err = s.document.lookupTables(ctx)
	if err != nil {
		return err
	}
	entries := s.document.index.Entries(unit.First)
	for range unit.Count {
		if !entries.Next(ctx) {
			return cmp.Or(entries.Err(), fmt.Errorf("the document has no transaction %d", unit.First+unit.Count-1))
		}
		if entries.Number == unit.First {
			s.reader.open(s.document, entries.Offset+unit.Bytes)
		}
		if err := visit(&entries.Transaction); err != nil {
			return err
		}
	}
	return nil
}

// record builds the tree of the reader's transaction, or of a part of it, with what surrounds it.
func (s *session) record(ctx context.Context, t *split.Transaction, p *part) (record.ID, error) {
	if err := s.view.Enter(ctx, t); err != nil {
		return record.None, err
	}
	for _, g := range s.groups {
		v := s.viewOf(g.projection)
		level := max(g.level-(s.depth()-t.Depth), 0) // as many steps up from a transaction that stands higher
		group, err := v.Show(ctx, level, t.Offset)
		if err != nil {
			return record.None, err
		}
		s.run.Groups[g.level] = mapping.Group{Tree: v.Tree, Node: group, Offset: v.Groups[level].Offset}
	}
	node, err := s.reader.read(ctx, s.view, p, true)
	if err == nil {
		s.view.Leave()
	}
	return node, err
}

// eachPart builds the parts of the reader's transaction from a mark on that begin before end.
func (s *session) eachPart(ctx context.Context, t *split.Transaction, from split.Mark, end int64, visit func(*part, record.ID) error) error {
	marks := s.document.index.Marks(from.Offset)
	for p := (part{Mark: from}); p.Offset < end; {
		next, err := marks.Next(ctx)
		if err != nil {
			return err
		}
		p.end = next.Offset
		node, err := s.record(ctx, t, &p)
		if err == nil {
			err = visit(&p, node)
		}
		if err != nil {
			return err
		}
		p.Mark = next
	}
	return nil
}
