package mapping

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

// Most maps of flat files only pick columns, give them types and add constants. Such a program can read a row's values
// where they stand, so that no tree is built and no path is followed. This way knows nothing of errors: a row with a
// fault is mapped again in the general way, which says what is wrong and where.

// planRows sets Columns if every target can be written from them alone, and CanonicalColumns likewise.
func (p *Program) planRows() error {
	if !p.traits.ChecksNames || p.rules != nil || p.line != nil || p.flow.Records.HasDeletes {
		return nil
	}
	columns := []record.Symbol{}
	if p.flow.Records.Compared() && p.canonical != nil && placeColumns(p.canonical, &columns) {
		p.CanonicalColumns = slices.Clone(columns)
	}
	for _, t := range p.Targets {
		if !t.isPlain() || !placeColumns(t.fields, &columns) {
			return nil
		}
	}
	p.Columns = columns
	return nil
}

// isPlain reports whether a target gets one record for every transaction, straight from its fields.
func (t *Target) isPlain() bool {
	framed := t.header != nil || t.trailer != nil || t.Settings != nil || t.Format.Bare
	return !framed && t.when == nil && t.rows == nil && !t.readsCanonical && t.fields != nil
}

// placeColumns gives each field that reads a column its place in a list. It reports false if a field needs a tree.
func placeColumns(fields []*field, columns *[]record.Symbol) bool {
	for _, f := range fields {
		switch {
		case f.op == constOp:
		case f.op == groupOp:
			if !placeColumns(f.fields, columns) {
				return false
			}
		case f.direct && f.reader.namesChild():
			name := f.reader.path.Steps[0].Local
			if !slices.Contains(*columns, name) {
				*columns = append(*columns, name)
			}
			f.place = slices.Index(*columns, name)
		default:
			return false
		}
	}
	return true
}

// namesChild reports whether a relative path is only the name of something directly in its context.
func (r *reader) namesChild() bool {
	p := r.path
	if r.onGroup || p.Up > 0 || p.Guards != nil || len(p.Steps) != 1 {
		return false
	}
	s := &p.Steps[0]
	return s.Predicates == nil && !s.Attribute && s.Local != record.Symbol{} && s.Space == record.Symbol{}
}

// EncodeRow maps a row of the program's Columns for every target. If it reports true, EmitRow hands out the
// results. Otherwise the row has a fault, and must be mapped from Begin on.
func (r *Run) EncodeRow(row *record.Row) bool {
	for i, t := range r.program.Targets {
		e := r.encoders[i]
		e.Reset(false)
		e.OpenRecord(t.name)
		if !r.rowFields(e, t.fields, row) || e.CloseRecord(t.name) != nil {
			return false
		}
	}
	return true
}

// EmitRow gives emit a target's chunk of what EncodeRow or EncodePicked has mapped. The error is emit's.
func (r *Run) EmitRow(t *Target, emit func(section int, data []byte) error) error {
	return r.encoders[t.index].Chunks(1, nil, emit)
}

// CanonicalOfRow is Canonical for a program that has CanonicalColumns. It returns no tree if the row has a fault, and
// must be mapped from Begin on.
func (r *Run) CanonicalOfRow(row *record.Row) (*record.Tree, record.ID) {
	b := r.openCanonical()
	if !r.rowFields(b, r.program.canonical, row) {
		return nil, record.None
	}
	b.tree.Close()
	return b.tree, b.record
}

func (r *Run) rowFields(w encode.Writer, fields []*field, row *record.Row) bool {
	notation := row.Notation
	if notation == decimal.Plain {
		notation = r.program.traits.Notation
	}
	for _, f := range fields {
		v := f.fallback
		var err error
		switch f.op {
		case groupOp:
			w.Open(f.out)
			if !r.rowFields(w, f.fields, row) {
				return false
			}
			w.Close(f.out)
			continue
		case pathOp:
			cell := &row.Cells[f.place]
			if f.as == asString && f.Default == nil && !f.Required {
				v = scalar{record.Text, cell.Text}
			} else {
				v, err = f.resolve(scalar{cell.Kind, cell.Text}, notation, &r.text)
			}
		}
		if err != nil || w.Value(f.out, v.kind, v.text) != nil {
			return false
		}
	}
	return true
}
