package mapping

import (
	"cmp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
)

// Target is a target's compiled condition, map and format.
type Target struct {
	Format encode.Format
	// Unmapped is set if neither the flow nor the target has a map. Encode then copies the record, but XML to XML is
	// better taken from the input's bytes.
	Unmapped bool
	// Settings are the paths in set, in the flow's order.
	Settings []Setting
	// HasTotals is set if Run.Tally must see each transaction, because a header, trailer or setting uses total.
	HasTotals bool

	spec   *flow.Target
	output *format.Output
	index  int
	when   *expression
	// name is that of a record in XML. It is nil where each record has its source's.
	name           *encode.Field
	fields         []*field
	rows           []*field // nested, outermost first
	readsCanonical bool
	// mayLackRows is set if only all the parts of a transaction together show whether a list of rows is empty.
	mayLackRows bool
	// The header and trailer of a batch are written by Join. Those of one transaction are part of its output.
	header, columns, trailer []*field
	totals                   []*reader
	// template may be set if the program has Columns.
	template *rowTemplate
}

// Setting is a path of the envelope that is computed anew.
type Setting struct {
	// Path is absolute, or from the transaction.
	Path *path.Path
	At   flow.Position

	field *field
}

func (p *Program) compileTargets() error {
	for i := range p.flow.Targets {
		spec := &p.flow.Targets[i]
		output, err := format.OutputOf(spec)
		if err != nil {
			return err
		}
		t := &Target{spec: spec, output: output, index: i, Unmapped: spec.Map == nil && p.canonical == nil}
		t.Format = encode.Format{
			Traits:      output.Traits,
			Dialect:     output.Dialect(spec),
			Batch:       spec.Per == flow.PerDocument,
			Bare:        spec.Envelope != "",
			WritesNames: output.NameRow && output.WritesNames(spec),
			FromMarkup:  p.traits.Markup,
			PerPart:     spec.Per == flow.PerPart,
		}
		s := p.top()
		s.target = t
		for _, step := range []func(scope) error{t.compileWhen, t.compileFormat, t.compileMap, t.compileFraming} {
			if err := step(s); err != nil {
				return err
			}
		}
		p.Targets = append(p.Targets, t)
	}
	return nil
}

func (t *Target) compileWhen(s scope) (err error) {
	s.either = true
	if t.spec.When.Given() {
		t.when, err = s.condition(t.spec.When)
	}
	return err
}

func (t *Target) compileFormat(s scope) error {
	root := t.spec.Root
	if !t.Format.Markup {
		return nil
	}
	if root != "" && !encode.IsXMLName(root) {
		return t.spec.At.Errorf("root %q must be an XML name without a prefix; the field \"@xmlns\" sets its namespace", root)
	}
	if t.Format.Batch && !t.Format.Bare {
		first := s.transaction[0]
		if root == "" && len(s.transaction) > 1 && first.Name != "*" {
			root = first.Local.Value()
		}
		t.Format.Root = cmp.Or(root, "batch")
		root = ""
	}
	if root != "" || !t.Format.FromMarkup {
		t.name = encode.NewField(cmp.Or(root, "record"), false)
	}
	return nil
}

func (t *Target) compileMap(s scope) (err error) {
	specs := t.spec.Map
	s.anyLine = t.Format.PerPart
	t.readsCanonical = specs != nil && s.canonical != nil
	s.inCanonical = t.readsCanonical
	if specs == nil {
		specs = s.flow.Map
	}
	if specs == nil && t.output.DefaultMap != nil {
		specs, err = t.output.DefaultMap(s.flow, t.spec, s.transaction[len(s.transaction)-1])
		if err != nil {
			return err
		}
	}
	chain := rowsIn(specs, t.spec.Rows.Text)
	if t.spec.Rows.Given() && chain == nil {
		if t.spec.Map == nil && s.canonical != nil {
			return t.spec.Rows.At.Errorf("rows must name a field of the map that has each, and %s does not", t.spec.Rows.Text)
		}
		specs = []flow.Field{{At: t.spec.Rows.At, Each: t.spec.Rows, Fields: specs}}
		chain = []string{""}
		s.row = true
	}
	t.fields, err = s.fields(specs)
	if err != nil {
		return err
	}
	t.fields = t.hoist(t.fields, chain, 0)
	t.mayLackRows = t.rowsMayLackItems(s.Program)
	if slices.ContainsFunc(t.rows, func(f *field) bool { return f.reader.spread }) && !s.anyLine && slices.ContainsFunc(t.fields, (*field).hasLines) {
		return t.spec.Rows.At.Errorf("each row would hold all the lines of read.parts; leave the other list out of this target's map")
	}
	if t.fields == nil {
		return t.checkUnmapped(s)
	}
	for _, f := range t.fields {
		prefix, declares := strings.CutPrefix(f.Name, "@xmlns:")
		if declares && slices.ContainsFunc(t.Format.Namespaces, func(b record.Binding) bool { return b.Prefix == prefix }) {
			return f.At.Errorf("the prefix %s is already declared by read.namespaces", prefix)
		}
	}
	t.Format.Columns, err = t.columnsOf(t.fields, "")
	if err != nil {
		return err
	}
	return s.flow.Object(t.checkDistinctNames())
}

// checkDistinctNames refuses two columns or keys of one name, which nested records and rows can give.
func (t *Target) checkDistinctNames() error {
	var names []string
	switch {
	case t.Format.WritesNames || t.Format.UniqueNames && t.Format.Flat:
		names = t.Format.Columns
	case t.Format.UniqueNames:
		for _, f := range t.fields {
			names = append(names, f.Name)
		}
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return t.spec.At.Errorf("target %s would write two values under the name %s; rename one of the fields", t.spec.Key, name)
		}
		seen[name] = true
	}
	return nil
}

func (t *Target) checkUnmapped(s scope) error {
	if len(t.rows) > 0 {
		s = t.rows[0].reader.inside
	}
	r, err := s.read(flow.Code{At: t.spec.At, Text: "."}, copied)
	if err != nil {
		return err
	}
	if !r.holds || s.anyLine {
		return nil
	}
	if t.Format.Flat {
		return t.spec.At.Errorf("the lines of read.parts are a list, which does not fit in a row; add rows: %s", s.line)
	}
	return s.checkCopyInParts(t.spec.At)
}

// rowsIn returns the names that lead to the list in a map that rows means, by its name or by its each.
func rowsIn(specs []flow.Field, rows string) []string {
	for _, f := range specs {
		if f.Each.Given() && (f.Name == rows || f.Each.Text == rows) {
			return []string{f.Name}
		}
		for _, step := range []string{f.Name, f.Each.Text} {
			rest, found := strings.CutPrefix(rows, step+"/")
			if found && step != "" {
				chain := rowsIn(f.Fields, rest)
				if chain != nil {
					return append([]string{f.Name}, chain...)
				}
			}
		}
	}
	return nil
}

// hoist flattens a map for a target with rows. It replaces each list on the chain by that list's own fields, and notes
// for each field the level of rows that it is read from.
func (t *Target) hoist(fields []*field, chain []string, level int) []*field {
	var hoisted []*field
	for _, f := range fields {
		f.level = level
		if len(chain) == 0 || f.Name != chain[0] {
			hoisted = append(hoisted, f)
			continue
		}
		if f.op == eachOp {
			t.rows = append(t.rows, levelsOf(f)...)
		}
		for _, inner := range t.hoist(f.fields, chain[1:], len(t.rows)) {
			if slices.ContainsFunc(fields, func(o *field) bool { return o != f && o.Name == inner.Name }) {
				inner.Name = f.Name + "." + inner.Name
				inner.out = newOutput(&inner.Field, inner.op)
			}
			hoisted = append(hoisted, inner)
		}
	}
	return hoisted
}

// columnsOf returns the names of flat output's columns, and refuses what does not fit in one.
func (t *Target) columnsOf(fields []*field, prefix string) ([]string, error) {
	names := []string{}
	for _, f := range fields {
		switch {
		case !t.Format.Flat:
		case f.op == groupOp:
			inner, err := t.columnsOf(f.fields, prefix+f.Name+".")
			if err != nil {
				return nil, err
			}
			names = append(names, inner...)
		case f.op > constOp || f.op == exprOp && f.expression.kind == listKind:
			return nil, f.At.Errorf("field %s is a list or a record, which does not fit in a column of target %s; "+
				"name it in rows to get a row for each item, or give the target a map without it", f.Name, t.spec.Key)
		default:
			names = append(names, prefix+f.Name)
		}
	}
	return names, nil
}
