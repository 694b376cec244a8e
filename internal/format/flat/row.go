package flat

import (
	"context"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

// Choose declines a file with several currency signs in a column, since its notation differs from row to row.
func (r *reader) Choose(columns []record.Symbol) bool {
	return r.Lines == flatfile.None && r.document.layout.Mixed == nil && r.parser.Choose(columns)
}

func (r *reader) ReadRow(ctx context.Context, t *split.Transaction) (decimal.Notation, bool, error) {
	size := t.End - t.Offset
	if size > format.WindowBytes {
		return 0, false, nil
	}
	text, err := r.input.From(ctx, split.Range{From: t.Offset, To: t.End})
	if err != nil {
		return 0, false, err
	}
	p := r.parser
	isRow := p.Parse(text, true) && int64(len(p.Raw)) == size && p.Type == r.Detail && p.Fault.Code == ""
	return r.document.layout.Notation, isRow, nil
}

func (r *reader) Value(place int) ([]byte, record.Kind) { return r.parser.Chosen(place) }
