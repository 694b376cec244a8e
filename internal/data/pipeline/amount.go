package pipeline

import (
	"context"
	"errors"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

func (s *session) evaluate(o *mapping.Operand, in mapping.Input) (a split.Amount) {
	in.Document = s.document.source.Document
	in.Folder = s.document.source.Subfolder
	s.run.Begin(in)
	var err error
	a.Sum, a.Found, err = s.run.Evaluate(o, in.Transaction)
	if err != nil {
		a.Fault = err.Error()
		a.Found = false
	}
	return a
}

// amount returns what a transaction adds to a total.
func (s *session) amount(ctx context.Context, c *check, t *split.Transaction) (split.Amount, error) {
	if c.amount == nil {
		return t.Amount(c.slot), nil
	}
	a, err := s.readAmount(ctx, c, t)
	if size, ok := errors.AsType[*format.SizeError](err); ok {
		return split.Amount{Fault: size.Message}, nil
	}
	return a, err
}

func (s *session) readAmount(ctx context.Context, c *check, t *split.Transaction) (a split.Amount, err error) {
	in := mapping.Input{Tree: s.view.Tree}
	in.Key, err = s.key(ctx, t)
	if err != nil {
		return a, err
	}
	if err := s.reader.Begin(t, t.Start(), false); err != nil {
		return a, err
	}
	in.Number = t.Number
	if t.Parts == 1 || t.Parts > MaxParts {
		in.Transaction, err = s.record(ctx, t, nil)
		if err != nil {
			return a, err
		}
		return s.evaluate(c.amount, in), nil
	}
	totals, err := s.sumLines(ctx, t)
	if err != nil {
		return totals.unread, err
	}
	if totals.unread.Fault != "" {
		return totals.unread, nil
	}
	in.Parts = int(t.Parts)
	in.LineTotals = totals.sums
	err = s.eachPart(ctx, t, t.Start(), t.Offset+1, func(_ *format.Part, node record.ID) error {
		in.Transaction = node
		a = s.evaluate(c.amount, in)
		return nil
	})
	return a, err
}
