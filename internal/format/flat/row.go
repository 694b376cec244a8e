package flat

import (
	"context"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

// Choose declines a file with several currency signs in a column, since its notation differs from row to row.
func (r *reader) Choose(columns []record.Symbol) bool {
	return r.Lines == flatfile.None && r.document.layout.Mixed == nil && r.parser.Choose(columns)
}

func (r *reader) ReadRow(ctx context.Context, t *split.Transaction) (*record.Row, error) {
	size := t.End - t.Offset
	if size > format.WindowBytes {
		return nil, nil
	}
	text, err := r.input.From(ctx, split.Range{From: t.Offset, To: t.End})
	if err != nil {
		return nil, err
	}
	p := r.parser
	if !p.Parse(text, true) || int64(len(p.Raw)) != size || p.Type != r.Detail || p.Fault.Code != "" {
		return nil, nil
	}
	r.row.Cells = p.Chosen()
	r.row.Notation = r.document.layout.Notation
	return &r.row, nil
}
