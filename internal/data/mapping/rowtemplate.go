package mapping

import (
	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

// rowTemplate is the chunk of a row in a format with JSONValues. Its names, constants and punctuation are the same in
// every row, so the format's encoder writes them once, and only the values of columns are filled in.
type rowTemplate struct {
	slots []slot
	// end is the text after the last slot.
	end []byte
}

// slot is the place of a column's value, with the text before it.
type slot struct {
	lead  []byte
	field *field
}

// newRowTemplate returns nil if the target's format needs its encoder for each row.
func newRowTemplate(t *Target) *rowTemplate {
	if !t.Format.JSONValues {
		return nil
	}
	e := t.Format.NewEncoder()
	template := &rowTemplate{end: encode.BeginWhole(nil)}
	taken := 0
	// take moves what the encoder has written since the last call to the template's end.
	take := func() {
		template.end = append(template.end, e.Bytes()[taken:]...)
		taken = len(e.Bytes())
	}
	const placeholder = "0"
	e.Reset(false)
	e.OpenRecord(t.name)
	written := eachRowField(e, t.fields, func(f *field) bool {
		if f.op == constOp {
			return e.Value(f.out, f.fallback.kind, f.fallback.text) == nil
		}
		err := e.Value(f.out, record.Number, []byte(placeholder))
		take()
		template.slots = append(template.slots, slot{lead: template.end[:len(template.end)-len(placeholder)], field: f})
		template.end = nil
		return err == nil
	})
	if !written || e.CloseRecord(t.name) != nil {
		return nil
	}
	take()
	return template
}

// fill appends the chunk of a row, and reports false if the row has a fault.
func (t *rowTemplate) fill(out []byte, cells []record.Cell, notation decimal.Notation, room *[]byte) ([]byte, bool) {
	for i := range t.slots {
		s := &t.slots[i]
		cell := &cells[s.field.place]
		out = append(out, s.lead...)
		if s.field.keepsText() {
			out = encode.AppendJSONString(out, cell.Text)
			continue
		}
		v, err := s.field.resolve(scalar{cell.Kind, cell.Text}, notation, room)
		if err != nil {
			return out, false
		}
		out = encode.AppendJSONValue(out, v.kind, v.text)
	}
	return append(out, t.end...), true
}
