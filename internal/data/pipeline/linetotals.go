package pipeline

import (
	"bytes"
	"context"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// lineTotals are a transaction's sums for Program.LineTotals.
type lineTotals struct {
	sums []decimal.Decimal
	// unread has the first value that is no number, if any.
	unread split.Amount
	filled mapping.FilledLists
}

// sumLines reads a transaction that has several parts from end to end. Its slices share the result.
func (s *session) sumLines(ctx context.Context, t *split.Transaction) (lineTotals, error) {
	if len(s.program.LineTotals) == 0 && !s.program.NeedsFilledLists() {
		return lineTotals{}, nil
	}
	if s.isPrefetching() && s.program.NeedsFilledLists() {
		// Finding the filled lists takes answers that are not there yet. Stand-ins will do for learning the keys.
		return lineTotals{sums: make([]decimal.Decimal, len(s.program.LineTotals))}, nil
	}
	if s.document.index.Slices(t) == 1 {
		return s.addUpLines(ctx, t)
	}
	s.unlockLarge()
	return s.document.lineTotals.get(t.Number, func() (lineTotals, error) { return s.addUpLines(ctx, t) })
}

func (s *session) addUpLines(ctx context.Context, t *split.Transaction) (lineTotals, error) {
	totals := lineTotals{sums: make([]decimal.Decimal, len(s.program.LineTotals)), filled: mapping.FilledLists{}}
	if err := s.reader.Begin(t, t.Start(), false); err != nil {
		return totals, err
	}
	err := s.eachPart(ctx, t, t.Start(), t.End, func(p *format.Part, node record.ID) error {
		tree := s.view.Tree
		if s.program.NeedsFilledLists() {
			variables := mapping.Variables{Document: s.document.source.Document, Folder: s.document.source.Subfolder, Number: t.Number, Part: p.Part, Parts: int(t.Parts)}
			s.run.Begin(mapping.Input{Tree: tree, Transaction: node, Variables: variables, LineTotals: totals.sums})
			s.run.NoteFilledLists(totals.filled)
			if err := s.lookupErr(); err != nil {
				return err
			}
		}
		for i, total := range s.program.LineTotals {
			s.matches = total.Path.All(s.matches[:0], tree, node)
			for _, id := range s.matches {
				text := bytes.TrimSpace(tree.String(id))
				if len(text) == 0 || !s.reader.Owns(&tree.Nodes[id]) {
					continue
				}
				value, err := tree.Decimal(id)
				if err == nil {
					totals.sums[i] = totals.sums[i].Add(value)
				} else if totals.unread.Fault == "" {
					totals.unread.SetError(text, err, tree.Line(id))
				}
			}
		}
		return s.reader.Err()
	})
	return totals, err
}
