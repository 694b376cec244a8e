package mapping

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// A deletion is a transaction that removes a record, so all that is known of it is its key. It is either in the input,
// or added by a job. Its maps give the key, constants, and expressions that read no data.
// Flat output keeps its other columns, empty.

// compileComparison finds the canonical's key. Without a map it sees to it that the whole source record can be compared.
func (p *Program) compileComparison() (err error) {
	spec := p.flow.Records
	if !spec.Compared() {
		return nil
	}
	if p.canonical == nil {
		_, err = p.top().read(flow.Code{At: spec.At, Text: "."}, copied)
	}
	fields := p.canonical
	for _, name := range flow.Steps(spec.ComparedBy) {
		i := slices.IndexFunc(fields, func(f *field) bool { return f.Name == name })
		p.keyField = nil
		if i < 0 {
			break
		}
		p.keyField = fields[i]
		fields = fields[i].fields
	}
	return err
}

// BeginDeletion starts on a deletion, in place of Begin.
func (r *Run) BeginDeletion(v Variables) {
	if r.bare == nil {
		r.bare = record.New()
	}
	name := "record"
	last := r.program.transaction[len(r.program.transaction)-1]
	if last.Name != "*" {
		name = last.Local.Value()
	}
	tree := r.bare
	steps := flow.Steps(r.program.flow.Records.ComparedBy)
	tree.Reset()
	transaction := tree.Open(r.dataField(name).Name, record.Object, 0)
	for _, step := range steps[:len(steps)-1] {
		tree.Open(r.dataField(step).Name, record.Object, 0)
	}
	tree.Value(r.dataField(steps[len(steps)-1]).Name, record.Text, v.Key, 0)
	for range steps {
		tree.Close()
	}
	r.begin(Input{Tree: tree, Transaction: transaction, Variables: v})
}

func (r *Run) deleting() bool { return r.in.Tree == r.bare || r.objectDeleted }

// isObjectKey reports whether a path is all that the input has of a deleted record.
func (p *Program) isObjectKey(code flow.Code) bool {
	return p.flow.Records.HasDeletes && code.Text == p.flow.Read.Key.Text
}

// isKey reports whether a field is the key, in the flow's map or in a target's copy of it.
func (p *Program) isKey(f *field) bool {
	k := p.keyField
	if k != nil {
		return f.At == k.At && f.Name == k.Name && f.Path == k.Path && f.Expr == k.Expr
	}
	return f.op == pathOp && !f.reader.inside.inCanonical && f.Path.Text == p.flow.Read.Key.Text
}

// deletedField writes what a deletion has of a field. It reports false for one that is written as usual.
func (r *Run) deletedField(f *field, context node) bool {
	value := scalar{kind: record.Null}
	switch {
	case r.objectDeleted && (f.op == pathOp || f.op == copyOp) && r.first(f.reader, context).id != record.None:
		return false
	case r.program.isKey(f):
		value = (scalar{record.Text, r.in.Key})
		if (f.as == asInteger || f.as == asDecimal) && decimal.IsPlain(value.text) {
			value.kind = record.Number
		}
	case f.op == groupOp, f.op == constOp, f.op == exprOp && !f.expression.readsData:
		return false
	case f.op == pathOp && f.reader.inside.inCanonical && r.first(f.reader, context).id != record.None:
		return false
	case !r.format.Flat:
		return true
	}
	if err := r.writer.Value(f.out, value.kind, value.text); err != nil {
		r.reportValue(f, value.text, err)
	}
	return true
}
