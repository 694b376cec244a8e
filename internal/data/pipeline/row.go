package pipeline

import (
	"context"

	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// rowReader returns the session's reader if the flow can map the document's rows without trees, and otherwise nil.
func (s *session) rowReader() format.RowReader {
	reader, readsRows := s.reader.(format.RowReader)
	keyNeedsTree := s.Pipeline.key != nil || s.heldKey != nil
	if !readsRows || keyNeedsTree || s.program.Columns == nil || !reader.Choose(s.program.Columns) {
		return nil
	}
	return reader
}

// row stages a transaction that is a single row without a fault. For any other it stages nothing, and reports false.
func (m *mapper) row(ctx context.Context, t *split.Transaction) (staged bool, err error) {
	if len(t.Key) > split.MaxKey || m.work.Skip != nil && m.work.Skip(t.Number) {
		return false, nil
	}
	notation, isRow, err := m.rows.ReadRow(ctx, t)
	if !isRow || !m.run.EncodeRow(m.rows, notation) {
		return false, err
	}
	if err := m.stage.Transaction(t.Number, t.Key, t.Line, 1); err != nil {
		return false, err
	}
	m.input.Part = 1
	for i, target := range m.targets {
		m.target = i
		if err := m.run.EmitRow(target.Target, m.emit); err != nil {
			return false, err
		}
	}
	return true, nil
}
