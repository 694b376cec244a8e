package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format"
)

// errFound ends a search before the document does.
var errFound = errors.New("found")

// listedPaths is the number of paths that match nothing which an acknowledgement spells out.
const listedPaths = 10

// UnmatchedPaths returns each path of the flow that matches nothing in the document. Records are read only for predicates,
// and for names that neither the index nor the format vouches for, and only until all have matched.
func (d *Document) UnmatchedPaths(ctx context.Context) ([]mapping.Unmatched, error) {
	p := d.pipeline
	audit := p.program.AuditPaths()
	shown, err := d.show(ctx, audit)
	if !shown {
		return nil, err
	}
	return audit.Unmatched(p.named, p.format.Declares), nil
}

// Misses is UnmatchedPaths for a caller that looks at several documents together.
func (d *Document) Misses(ctx context.Context) ([]mapping.Miss, error) {
	p := d.pipeline
	audit := p.program.AuditPaths()
	shown, err := d.show(ctx, audit)
	if !shown {
		return nil, err
	}
	return audit.Misses(p.named, p.format.Declares), nil
}

// CheckPaths adds the paths that match nothing to a summary: as doubts if they are plainly misspelt, and else as notes.
func (d *Document) CheckPaths(ctx context.Context, summary *Summary) error {
	unmatched, err := d.UnmatchedPaths(ctx)
	if err != nil {
		return fmt.Errorf("looking for the flow's paths in the document: %w", err)
	}
	summary.Notes = append(summary.Notes, d.format.Notes()...)
	var optional, others []string
	for _, u := range unmatched {
		switch {
		case u.Misspelt:
			summary.Doubts = append(summary.Doubts, u.Sentence+" (correct the path or, if the name is right, list the other name in read.ignore or give the field a default)")
		case u.Optional:
			optional = append(optional, u.Path)
		default:
			others = append(others, u.Sentence)
		}
	}
	summary.Notes = append(summary.Notes, others[:min(len(others), listedPaths)]...)
	if len(others) > listedPaths {
		summary.Notes = append(summary.Notes, fmt.Sprintf("%d more paths match nothing in this document", len(others)-listedPaths))
	}
	if optional != nil {
		summary.Notes = append(summary.Notes, "paths that the schema allows match nothing in this document: "+suggest.List(optional, listedPaths))
	}
	return nil
}

// HasUncheckedTotals reports whether EmptyTotals can find any.
func (p *Pipeline) HasUncheckedTotals() bool { return !p.program.AuditTotals().Empty() }

// EmptyTotals returns the totals in set, header and trailer that have a name which the whole document lacks.
func (d *Document) EmptyTotals(ctx context.Context) ([]mapping.EmptyTotal, error) {
	audit := d.pipeline.program.AuditTotals()
	shown, err := d.show(ctx, audit)
	if !shown {
		return nil, err
	}
	return audit.EmptyTotals(), nil
}

// show shows an audit what it needs of the document. It reports false if the document can say nothing about the
// flow's paths, as one without transactions cannot.
func (d *Document) show(ctx context.Context, audit *mapping.Audit) (shown bool, err error) {
	if d.index.Transactions == 0 {
		return false, nil
	}
	if d.pipeline.traits.ListsNames {
		names := d.index.NameTree()
		if names == nil { // The flow reads no name, so the index need not have any.
			return false, nil
		}
		audit.ShowNames(names)
	}
	if audit.NeedsRecords() {
		err = d.showRecords(ctx, audit)
	}
	return err == nil, err
}

func (d *Document) showRecords(ctx context.Context, audit *mapping.Audit) (err error) {
	s := d.session()
	defer s.release()
	if err := s.openLookups(ctx); err != nil {
		return err
	}
	defer s.closeLookups()
	s.reader.Open(d.format, d.index.Document().End)
	entries := d.index.Entries(1)
	for entries.Next(ctx) {
		err := s.showTransaction(ctx, audit, &entries.Transaction)
		if errors.Is(err, errFound) {
			return nil
		}
		_, tooLarge := errors.AsType[*format.SizeError](err)
		if err != nil && !tooLarge {
			return err
		}
	}
	return entries.Err()
}

func (s *session) showTransaction(ctx context.Context, audit *mapping.Audit, t *split.Transaction) (err error) {
	var batch mapping.Batch
	if audit.NeedsBatch() {
		batch, err = s.batch(ctx, 1, Chunk{Number: t.Number})
		if err != nil {
			return err
		}
	}
	in := mapping.Input{Tree: s.view.Tree, Variables: mapping.Variables{Document: s.document.source.Document, Folder: s.document.source.Subfolder, Number: t.Number}}
	in.Key, err = s.key(ctx, t)
	if err != nil {
		return err
	}
	look := func(_ *format.Part, node record.ID) error {
		in.Transaction = node
		s.run.Begin(in)
		audit.Record(s.run, batch)
		if err := s.lookupErr(); err != nil {
			return err
		}
		if !audit.NeedsRecords() {
			return errFound
		}
		return s.reader.Err()
	}
	if err := s.reader.Begin(t, t.Start(), false); err != nil {
		return err
	}
	if t.Parts > 1 && t.Parts <= MaxParts {
		return s.eachPart(ctx, t, t.Start(), t.End, look)
	}
	node, err := s.record(ctx, t, nil)
	if err != nil {
		return err
	}
	return look(nil, node)
}

// Stages reports whether the work has a valid transaction that a target wants. It stops at the first.
func (d *Document) Stages(ctx context.Context, work Work, target int) (bool, error) {
	watch := &targetWatch{target: target}
	err := d.Map(ctx, work, watch)
	if errors.Is(cmp.Or(err, watch.Transaction(0, nil, 0, 0)), errFound) {
		return true, nil
	}
	return false, err
}

// targetWatch is a Stage that fails with errFound after a transaction that has left a chunk for its target.
type targetWatch struct {
	target int
	staged bool
}

func (w *targetWatch) Transaction(int64, []byte, int64, int) error {
	if w.staged {
		return errFound
	}
	return nil
}

func (w *targetWatch) Chunk(target, _, _ int, _ []byte) error {
	w.staged = w.staged || target == w.target
	return nil
}

func (w *targetWatch) Invalid([]problem.Problem) error {
	w.staged = false
	return nil
}
