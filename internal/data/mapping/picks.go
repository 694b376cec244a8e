package mapping

import (
	"slices"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
)

// Most maps of XML go down from the transaction by plain names. A reader can put what those lead to into cells, so that
// no tree is built and no path is followed. The id of a context is then the index of its item's first cell. This way
// knows nothing of errors: a transaction with a fault is mapped again from its tree, which says what is wrong and where.

// PlanPicks returns what must be picked for EncodePicked, or nil if the program needs trees. Call it once, before the
// first NewRun.
func (p *Program) PlanPicks() format.Picks {
	if !p.traits.Markup || p.rules != nil || p.line != nil || len(p.kinds) != 1 || p.flow.Records.HasDeletes {
		return nil
	}
	planner := pickPlanner{Program: p, picks: format.NewPicks()}
	for _, t := range p.Targets {
		if !t.isPlain() || !planner.placeFields(t.fields, 0) {
			return nil
		}
	}
	return planner.picks
}

type pickPlanner struct {
	*Program
	picks format.Picks
}

// placeFields gives a cell to each path of some fields in the items of a list. It reports false if one needs a tree.
func (p *pickPlanner) placeFields(fields []*field, in int) bool {
	return !slices.ContainsFunc(fields, func(f *field) bool { return !p.placeField(f, in) })
}

func (p *pickPlanner) placeField(f *field, in int) bool {
	switch f.op {
	case constOp:
		return true
	case groupOp:
		return p.placeFields(f.fields, in)
	case pathOp:
		return f.Join == nil && !f.typed && p.placeValue(f.reader, in)
	case eachOp:
		list, ok := p.place(f.reader, in, true)
		return ok && p.placeFields(f.fields, list)
	case exprOp:
		e := f.expression
		return e.quick.exists() && !e.readsCanonical &&
			!slices.ContainsFunc(e.values, func(r *reader) bool { return !p.placeValue(r, in) }) &&
			!slices.ContainsFunc(e.totals, func(r *reader) bool { return !p.placeTotal(r, in) })
	}
	return false
}

func (p *pickPlanner) place(r *reader, in int, isList bool) (index int, ok bool) {
	if r.onGroup || r.fromRecord || r.path.Absolute || r.path.Up > 0 || r.path.Guards != nil {
		return 0, false
	}
	index, ok = p.picks.Add(in, r.path.Steps, isList)
	if ok {
		r.cell = record.ID(p.picks[index].Place)
	}
	return index, ok
}

// placeValue leaves a path without a cell if it stays outside the transaction, and can start from there.
func (p *pickPlanner) placeValue(r *reader, in int) bool {
	if _, ok := p.place(r, in, false); ok {
		return true
	}
	hasPredicates := r.written.Guards != nil || slices.ContainsFunc(r.written.Steps, func(s path.Step) bool { return s.Predicates != nil })
	if hasPredicates || r.fromRecord || in > 0 && !r.written.Absolute {
		return false
	}
	return !path.MayCoincide(p.top().fromRoot(r.written), p.transaction)
}

// placeTotal makes the numbers a list, whose items have only their own text.
func (p *pickPlanner) placeTotal(r *reader, in int) bool {
	list, ok := p.place(r, in, true)
	if !ok {
		return false
	}
	index, ok := p.picks.Add(list, nil, false)
	r.itemCell = record.ID(p.picks[index].Place)
	return ok
}

// EncodePicked maps the transaction that the run has begun for every target, from the cells of its picks. If it reports
// true, EmitPicked hands out the results. Otherwise the transaction must be mapped from its tree, from Begin on.
func (r *Run) EncodePicked(cells []format.Cell) bool {
	r.cells = cells
	done := !slices.ContainsFunc(r.program.Targets, func(t *Target) bool { return !r.pickedRecord(t) })
	r.cells = nil
	return done
}

func (r *Run) pickedRecord(t *Target) bool {
	e := r.encoders[t.index]
	e.Reset(false)
	name := r.recordName(t)
	e.OpenRecord(name)
	return r.pickedFields(e, t.fields, 0) && e.CloseRecord(name) == nil
}

func (r *Run) pickedFields(w encode.Writer, fields []*field, item record.ID) bool {
	for _, f := range fields {
		v := f.fallback
		ok := true
		switch f.op {
		case groupOp:
			w.Open(f.out)
			if !r.pickedFields(w, f.fields, item) {
				return false
			}
			w.Close(f.out)
			continue
		case eachOp:
			if !r.pickedList(w, f, item) {
				return false
			}
			continue
		case pathOp:
			v.kind, v.text, ok = r.pickedValue(f, item)
		case exprOp:
			v, ok = r.quickField(f, node{id: item})
		}
		if !ok || w.Value(f.out, v.kind, v.text) != nil {
			return false
		}
	}
	return true
}

func (r *Run) pickedValue(f *field, item record.ID) (kind record.Kind, text []byte, ok bool) {
	v, ok := r.oneValue(f.reader, node{id: item})
	if !ok || f.as <= asString && f.Default == nil && !f.Required {
		return v.kind, v.text, ok
	}
	v, err := f.resolve(v, r.in.Tree.Notation, &r.text)
	return v.kind, v.text, err == nil
}

func (r *Run) pickedList(w encode.Writer, f *field, holder record.ID) bool {
	list := &r.cells[holder+f.reader.cell]
	if f.Required && !list.Found {
		return false
	}
	w.OpenList(f.out)
	for item := list.Next; item != 0; item = r.cells[item].Next {
		w.Open(f.out.Item)
		if !r.pickedFields(w, f.fields, record.ID(item)) {
			return false
		}
		w.Close(f.out.Item)
	}
	w.CloseList(f.out)
	return true
}

// oneValue reads a path from a tree or from cells. It reports false unless it leads to nothing, or to one plain value.
func (r *Run) oneValue(p *reader, context node) (scalar, bool) {
	if r.cells == nil || p.cell == 0 {
		return r.oneValueInTree(p, context)
	}
	cell := &r.cells[context.id+p.cell]
	if !cell.Found {
		return scalar{kind: record.Null}, true
	}
	return scalar{record.Text, cell.Text}, true
}

func (r *Run) oneValueInTree(p *reader, context node) (scalar, bool) {
	if r.cells != nil {
		context = r.transaction()
	}
	n, several := r.single(p, context)
	return n.scalar(), several == nil
}

// EmitPicked gives emit a target's chunk of what EncodePicked has mapped. The error is emit's.
func (r *Run) EmitPicked(t *Target, emit func(section int, data []byte) error) error {
	return r.encoders[t.index].Chunks(1, nil, emit)
}
