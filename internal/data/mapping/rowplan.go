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
	for _, t := range p.Targets {
		t.template = newRowTemplate(t)
	}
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

// AppendRow appends a target's chunk of a row of the program's Columns. It reports false if the row has a fault, and
// must be mapped from Begin on.
func (r *Run) AppendRow(out []byte, t *Target, row *record.Row) ([]byte, bool) {
	if t.template != nil {
		return t.template.fill(out, row.Cells, r.notationOf(row), &r.text)
	}
	e := r.encoders[t.index]
	e.Reset(false)
	e.OpenRecord(t.name)
	if !r.rowFields(e, t.fields, row) || e.CloseRecord(t.name) != nil {
		return out, false
	}
	return append(encode.BeginWhole(out), e.Bytes()...), true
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

func (r *Run) notationOf(row *record.Row) decimal.Notation {
	if row.Notation == decimal.Plain {
		return r.program.traits.Notation
	}
	return row.Notation
}

// keepsText reports whether a field writes any value as the text that it is.
func (f *field) keepsText() bool { return f.as == asString && f.Default == nil && !f.Required }

func (r *Run) rowFields(w encode.Writer, fields []*field, row *record.Row) bool {
	notation := r.notationOf(row)
	return eachRowField(w, fields, func(f *field) bool {
		v := f.fallback
		var err error
		if f.op == pathOp {
			cell := &row.Cells[f.place]
			v = scalar{record.Text, cell.Text}
			if !f.keepsText() {
				v, err = f.resolve(scalar{cell.Kind, cell.Text}, notation, &r.text)
			}
		}
		return err == nil && w.Value(f.out, v.kind, v.text) == nil
	})
}

// eachRowField writes the groups of a map, and has write write each other field until that reports false.
func eachRowField(w encode.Writer, fields []*field, write func(*field) bool) bool {
	for _, f := range fields {
		if f.op != groupOp {
			if !write(f) {
				return false
			}
			continue
		}
		w.Open(f.out)
		if !eachRowField(w, f.fields, write) {
			return false
		}
		w.Close(f.out)
	}
	return true
}
