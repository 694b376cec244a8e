package mapping

import (
	"errors"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

func (r *Run) writeRecord(t *Target, e encode.Encoder) {
	if t.fields == nil {
		n := r.rows[len(r.rows)-1]
		if err := e.CopyRecord(t.name, n.tree, n.id); err != nil {
			r.reportRecord(n, err)
		}
		return
	}
	name := r.openRecord(t, e, r.recordName(t))
	for _, f := range t.fields {
		r.field(f, r.rows[f.level])
	}
	if err := e.CloseRecord(name); err != nil {
		r.reportRecord(r.rows[len(r.rows)-1], err)
	}
}

func (r *Run) recordName(t *Target) *encode.Field {
	if t.name == nil && t.Format.Markup {
		return r.dataField(record.Spelling(r.in.Tree.Nodes[r.in.Transaction].Name))
	}
	return t.name
}

// reportRecord reports a record that the target's format cannot hold.
func (r *Run) reportRecord(at node, err error) {
	r.report(fault{code: codeValue, at: at, message: "the record " + err.Error()})
}

// A list that may hold lines has a gap at its start, and after each item that is not one.
func (r *Run) beginItems(p *reader) {
	if p.spread {
		r.writer.Gap()
	}
}

func (r *Run) beginItem(p *reader, item node) (line bool) {
	line = p.spread && item.inLine()
	if line {
		r.writer.BeginLine()
	}
	return line
}

func (r *Run) endItem(p *reader, line bool) {
	if line {
		r.writer.EndLine()
	} else if p.spread {
		r.writer.Gap()
	}
}

func (r *Run) fields(fields []*field, context node) {
	for _, f := range fields {
		r.field(f, context)
	}
}

func (r *Run) field(f *field, context node) {
	r.origin = context
	if r.deleting() && r.deletedField(f, context) {
		return
	}
	if !f.direct || !r.plainValue(f, context) {
		r.anyField(f, context)
	}
}

func (r *Run) anyField(f *field, context node) {
	switch f.op {
	case pathOp:
		if f.Join != nil {
			r.joined(f, context)
			return
		}
		if f.typed && r.isNested(f, r.first(f.reader, context), context) {
			r.copy(f, context)
			return
		}
		n, several := r.single(f.reader, context)
		if several != nil {
			r.reportError(several, context, f.Name)
			_ = r.writer.Value(f.out, record.Null, nil) // nothing cannot fail
			return
		}
		r.absent = n.id == record.None
		if !r.absent {
			r.origin = n
		}
		r.value(f, f.out, n.scalar(), n.tree.Notation)
	case exprOp:
		r.computed(f, context)
	case constOp:
		_ = r.writer.Value(f.out, f.fallback.kind, f.fallback.text) // it was tried with the flow
	case groupOp:
		r.writer.Open(f.out)
		r.fields(f.fields, context)
		r.writer.Close(f.out)
	case eachOp:
		r.each(f, context)
	case copyOp:
		r.copy(f, context)
	case goOp:
		r.callMapper(f, context)
	}
}

// isNested reports whether a path's first match is a record or stands for a list.
func (r *Run) isNested(f *field, n, context node) bool {
	if n.id == record.None {
		return f.Default == nil && !r.format.Flat && !f.out.Attribute && r.isEmptyList(f.reader, context)
	}
	found := &n.tree.Nodes[n.id]
	if found.Flags&record.Item == 0 || picksOne(f.reader) {
		return found.Kind > record.Null
	}
	filtered := f.reader.path.Steps[len(f.reader.path.Steps)-1].Predicates != nil
	return !filtered || found.Kind > record.Null
}

// value converts and writes a value that came from r.origin.
func (r *Run) value(f *field, out *encode.Field, v scalar, notation decimal.Notation) {
	resolved, err := f.resolve(v, notation, &r.text)
	if err == errRequired {
		r.reportMissing(f, r.origin)
	} else if err != nil {
		r.reportValue(f, v.text, err)
	}
	if err := r.writer.Value(out, resolved.kind, resolved.text); err != nil {
		r.reportValue(f, resolved.text, err)
	}
}

var errRequired = errors.New("is required")

// resolve returns what a field writes for a value: its default, or the value as its type. With an error that is Null.
func (f *field) resolve(v scalar, notation decimal.Notation, room *[]byte) (scalar, error) {
	switch {
	case (f.as > asString || f.Default != nil || f.Required) && v.blank():
		if f.Required && f.Default == nil {
			return f.fallback, errRequired
		}
		return f.fallback, nil
	case f.as == asIs || v.kind == record.Null:
		return v, nil
	case f.as == asString:
		return scalar{record.Text, v.text}, nil
	}
	v, err := f.convert(v, notation, room)
	if err != nil {
		return scalar{kind: record.Null}, err
	}
	return v, nil
}

func (r *Run) reportValue(f *field, text []byte, err error) {
	r.report(fault{code: codeValue, at: r.origin, message: f.Name + ": " + quote(text) + " " + err.Error()})
}

func (r *Run) reportMissing(f *field, at node) {
	missing := fault{code: codeMissing, at: at, message: f.Name + " is required, and has no value"}
	cause, known := r.environment.latestAbsence()
	if known && f.op == exprOp {
		missing.message = f.Name + " is required, and " + cause.String()
	}
	if f.reader != nil {
		missing.message = f.Name + " is required, and " + f.reader.code.Text + " is missing or empty"
		if r.absent {
			missing.below = f.reader.code.Text
		}
	}
	r.report(missing)
}

// requireSome reports a required list without items. A transaction in several parts has lines.
func (r *Run) requireSome(f *field, context node, matches []record.ID) {
	if f.Required && len(matches) == 0 && (!f.reader.spread || r.in.Parts == 1) {
		r.absent = true
		r.reportMissing(f, context)
	}
}

func (r *Run) each(f *field, context node) {
	w := r.writer
	tree, matches := r.all(f.reader, context)
	r.requireSome(f, context, matches)
	w.OpenList(f.out)
	r.beginItems(f.reader)
	for _, id := range matches {
		item := (node{tree, id})
		if tree.Nodes[id].Kind != record.Null {
			line := r.beginItem(f.reader, item)
			r.origin = item
			w.Open(f.out.Item)
			r.fields(f.fields, item)
			w.Close(f.out.Item)
			r.endItem(f.reader, line)
		}
	}
	w.CloseList(f.out)
	r.pop(matches)
}

// takesNested reports whether a list or a record can be written for a field, and reports a fault if not.
func (r *Run) takesNested(f *field, at node) bool {
	if r.format.Flat || f.out.Attribute && !r.format.PlainKeys ||
		f.Name == encode.TextField && r.format.Markup {
		r.report(fault{code: codeValue, at: at, message: f.Name + " " + encode.ErrNested.Error()})
		return false
	}
	return true
}

func (r *Run) copy(f *field, context node) {
	tree, matches := r.all(f.reader, context)
	defer r.pop(matches)
	if !r.takesNested(f, context) {
		return
	}
	r.requireSome(f, context, matches)
	out := f.out
	list := f.list || len(matches) > 1 || len(matches) == 0 && r.isEmptyList(f.reader, context) ||
		len(matches) == 1 && tree.Nodes[matches[0]].Flags&record.Item != 0 && !picksOne(f.reader)
	if list {
		r.writer.OpenList(f.out)
		r.beginItems(f.reader)
		out = out.Item
	} else if len(matches) == 0 {
		_ = r.writer.Value(out, record.Null, nil) // nothing cannot fail
	}
	for _, id := range matches {
		n := node{tree, id}
		line := r.beginItem(f.reader, n)
		r.copyNode(f, out, n)
		r.endItem(f.reader, line)
	}
	if list {
		r.writer.CloseList(f.out)
	}
}

func (r *Run) copyNode(f *field, out *encode.Field, n node) {
	var err error
	r.origin = n
	if n.id == record.Root {
		n.id = n.tree.Nodes[record.Root].First
	}
	found := &n.tree.Nodes[n.id]
	if found.Flags&record.Attribute != 0 {
		err = r.writer.Value(out, found.Kind, n.tree.String(n.id))
	} else {
		err = r.writer.Copy(out, n.tree, n.id)
	}
	if err != nil {
		if n.tree != r.in.Tree && n.tree != r.builder.tree {
			n = r.transaction()
		}
		r.report(fault{code: codeValue, at: n, message: f.Name + " " + err.Error()})
	}
}
