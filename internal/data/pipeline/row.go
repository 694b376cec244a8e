package pipeline

import (
	"context"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// rowReader returns the session's reader if it can give some columns of the document's rows without trees, and
// otherwise nil.
func (s *session) rowReader(columns []record.Symbol) format.RowReader {
	reader, readsRows := s.reader.(format.RowReader)
	keyNeedsTree := s.Pipeline.key != nil || s.heldKey != nil
	if !readsRows || keyNeedsTree || columns == nil || !reader.Choose(columns) {
		return nil
	}
	return reader
}

// row stages a transaction that is a single row without a fault. For any other it stages nothing, and reports false.
func (m *mapper) row(ctx context.Context, t *split.Transaction) (staged bool, err error) {
	if len(t.Key) > split.MaxKey || m.work.Skip != nil && m.work.Skip(t.Number) {
		return false, nil
	}
	row, err := m.rows.ReadRow(ctx, t)
	if row == nil || !m.run.EncodeRow(row) {
		return false, err
	}
	if err := m.stage.Transaction(t.Number, t.Key, t.Line, 1); err != nil {
		return false, err
	}
	m.input.Part = 1
	return true, m.emitEncoded()
}

// emitEncoded stages what the run has mapped for all targets at once.
func (m *mapper) emitEncoded() error {
	for i, target := range m.targets {
		m.target = i
		if err := m.run.EmitRow(target.Target, m.emit); err != nil {
			return err
		}
	}
	return nil
}

// canonicalOfRow returns the canonical of a transaction that is a single row without a fault. Any other gets no tree.
func (s *session) canonicalOfRow(ctx context.Context, rows format.RowReader, t *split.Transaction) (Row, error) {
	source, err := rows.ReadRow(ctx, t)
	if source == nil || len(t.Key) > split.MaxKey {
		return Row{}, err
	}
	row := Row{Number: t.Number, Key: t.Key}
	row.Tree, row.Record = s.run.CanonicalOfRow(source)
	return row, nil
}
