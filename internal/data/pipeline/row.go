package pipeline

import (
	"context"

	"example.com/tranche/internal/data/encode"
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

// row gathers a transaction that is a single row without a fault. For any other it reports false.
func (m *mapper) row(ctx context.Context, t *split.Transaction) (gathered bool, err error) {
	if len(t.Key) > split.MaxKey || m.work.Skip != nil && m.work.Skip(t.Number) {
		return false, nil
	}
	row, err := m.rows.ReadRow(ctx, t)
	if row == nil {
		return false, err
	}
	rows := &m.gathered
	size := len(rows.Keys.Data)
	for i, target := range m.targets {
		chunks := &rows.Chunks[i]
		data, valid := m.run.AppendRow(chunks.Data, target.Target, row)
		if !valid {
			rows.dropUnfinished()
			return false, nil
		}
		// A batch reads the input from end to end, where messages of their own would each cost a read.
		if t.End-t.Offset > encode.MinSaving && m.document.source.Borrows && target.Format.Batch {
			data = m.borrower.Borrow(data, len(chunks.Data), row.Cells, t.Offset, t.End-t.Offset)
		}
		chunks.Lengths = append(chunks.Lengths, int32(len(data)-len(chunks.Data)))
		chunks.Data = data
		size += len(data)
	}
	rows.add(t)
	if size < rowsBytes {
		return true, nil
	}
	return true, m.stageRows()
}

// stageRows stages the rows that are gathered. It must be called before a transaction is passed over or staged in
// another way.
func (m *mapper) stageRows() error {
	rows := &m.gathered
	// A prefetch shares the session and has no row reader. It must not take the rows that wait for the real stage.
	if m.rows == nil || len(rows.Lines) == 0 {
		return nil
	}
	defer rows.reset()
	if stage, takesRows := m.stage.(RowStage); takesRows {
		return stage.Rows(rows)
	}
	return rows.Singly(m.stage)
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
