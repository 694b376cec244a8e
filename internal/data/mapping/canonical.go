package mapping

import (
	"slices"
	"strings"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// The canonical is built as a tree only for code that reads it. A target without a map of its own runs the flow's map
// straight into its encoder.

var (
	canonicalName = record.NewName("record")
	treeFormat    = &encode.Format{}
)

func (p *Program) compileCanonical() (err error) {
	s := p.top()
	s.anyLine = !slices.ContainsFunc(p.flow.Targets, func(t flow.Target) bool { return t.Per != flow.PerPart })
	p.canonical, err = s.fields(p.flow.Map)
	if err == nil {
		p.findCanonicalLines(p.canonical, nil)
	}
	return err
}

func (p *Program) findCanonicalLines(fields []*field, above []path.Step) {
	for _, f := range fields {
		steps := append(slices.Clip(above), path.Step{Local: f.out.Name.Local, Attribute: f.out.Attribute})
		switch {
		case f.op == eachOp && f.reader.spread:
			p.canonicalLines = append(p.canonicalLines, steps)
		case f.op == copyOp && f.reader.holds:
			copied := len(f.reader.inside.fromRoot(&path.Path{}))
			p.canonicalLines = append(p.canonicalLines, append(steps, slices.Concat(p.transaction, p.line.Steps)[copied:]...))
		default:
			p.findCanonicalLines(f.fields, steps)
		}
	}
}

// follow returns the canonical's fields that steps lead through, for as far as its shape is known.
func (p *Program) follow(steps []path.Step) (chain []*field, siblings []*field) {
	siblings = p.canonical
	for _, step := range steps {
		i := slices.IndexFunc(siblings, func(f *field) bool { return f.out.Name.Local == step.Local && f.out.Attribute == step.Attribute })
		if i < 0 {
			break
		}
		chain = append(chain, siblings[i])
		siblings = siblings[i].fields
	}
	return chain, siblings
}

func (s scope) findInCanonical(r *reader) error {
	err := s.checkCanonical(r.path, r.code)
	fromRecord := (&path.Path{Up: len(s.at.Steps), Steps: r.path.Steps})
	if err != nil && s.row && r.path.Up == 0 && r.path.Guards == nil {
		if s.checkCanonical(fromRecord, r.code) == nil {
			r.path = fromRecord
			err = nil
		}
	}
	return err
}

func (s scope) checkCanonical(p *path.Path, code flow.Code) error {
	const advice = "a target's relative paths read the flow's map, and absolute ones the source"
	p = s.compose(p)
	if p.Up > 0 {
		return code.At.Errorf("%s leaves the canonical; %s", code.Text, advice)
	}
	chain, siblings := s.follow(p.Steps)
	if len(chain) == len(p.Steps) || p.Steps[len(chain)].Name == "*" || len(chain) > 0 && chain[len(chain)-1].open(s.Program) {
		return nil
	}
	var names []string
	for _, f := range siblings {
		names = append(names, f.Name)
	}
	missing := p.Steps[len(chain)].Name
	return code.At.Errorf("the canonical has no field %s; %s%s", missing, advice, suggest.Hint(missing, names))
}

// open reports whether the data decides what is inside the field.
func (f *field) open(p *Program) bool {
	return f.op == copyOp || f.op == goOp || f.As == "" && (f.op == exprOp || f.op == pathOp && p.traits.TypedValues)
}

// shape returns the canonical's field that a reader selects, or nil.
func (r *reader) shape() *field {
	steps := r.inside.at.Steps
	chain, _ := r.inside.follow(steps)
	if r.inside.inCanonical && len(chain) == len(steps) && len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return nil
}

// sourceOf returns the source path with the same values as steps into the canonical, or nil if there is none.
func (p *Program) sourceOf(steps []path.Step) *path.Path {
	chain, _ := p.follow(steps)
	source := &path.Path{}
	for i, f := range chain {
		if steps[i].Predicates != nil || f.op != eachOp && f.op != groupOp && f.op != pathOp && f.op != copyOp ||
			f.Scale != nil || f.Join != nil || f.Default != nil && f.Default.Text != "0" {
			return nil
		}
		if f.op == groupOp {
			continue
		}
		next := f.reader.path
		if next.Guards != nil || i > 0 && (next.Absolute || next.Up > 0) {
			return nil
		}
		if f.op == pathOp { // a field has one value, however often that stands in the source
			f.reader.firstCounts = true
			next = firstMatchOf(next)
		}
		source = source.Join(next)
	}
	rest := steps[len(chain):]
	if len(chain) > 0 && (len(rest) == 0 || chain[len(chain)-1].op == copyOp) {
		return source.Join(&path.Path{Steps: rest})
	}
	return nil
}

// firstMatchOf returns a path that selects only the first match of p.
func firstMatchOf(p *path.Path) *path.Path {
	first := *p
	first.Steps = slices.Clone(p.Steps)
	for i := range first.Steps {
		predicates := slices.Clip(p.Steps[i].Predicates)
		rest := p.Steps[i+1:]
		if len(rest) > 0 {
			predicates = append(predicates, path.Predicate{Path: &path.Path{Steps: rest}})
		}
		first.Steps[i].Predicates = append(predicates, path.Predicate{Position: 1})
	}
	return &first
}

// Canonical returns the present transaction's canonical record: the source's own if the flow has no map. Its values
// have the kinds that the map gave them. It is valid until the next Begin.
func (r *Run) Canonical() (*record.Tree, record.ID) {
	n := r.canonicalRecord()
	return n.tree, n.id
}

func (r *Run) canonicalRecord() node {
	if r.program.canonical == nil {
		return r.transaction()
	}
	b := &r.builder
	if !r.built || r.program.usesPart && r.builtForPart != r.perPart {
		writer := r.writer
		format := r.format
		known := r.faults
		r.writer = r.openCanonical()
		b.tree.Notation = r.in.Tree.Notation
		r.format = treeFormat
		r.fields(r.program.canonical, r.transaction())
		b.tree.Close()
		r.writer = writer
		r.format = format
		r.built = true
		r.builtForPart = r.perPart
		r.mapped = true
		r.broken = r.faults > known
		r.generation++
	}
	return node{b.tree, b.record}
}

// openCanonical begins a new canonical, and returns the writer of its fields.
func (r *Run) openCanonical() *builder {
	b := &r.builder
	b.tree.Reset()
	b.run = r
	b.record = b.tree.Open(canonicalName, record.Object, int64(r.in.Transaction))
	b.tree.Declare(r.program.namespaces)
	return b
}

// builder writes the canonical's tree. A node's Where is the source node that it came from.
type builder struct {
	tree   *record.Tree
	run    *Run
	record record.ID
	line   bool // the next node is a line
}

func (b *builder) origin() int64 {
	if b.run.origin.tree == b.run.in.Tree {
		return int64(b.run.origin.id)
	}
	return int64(b.run.in.Transaction)
}

func (b *builder) flag(id record.ID, f *encode.Field) {
	if f.Item == f {
		b.tree.Flag(id, record.Item)
	}
	if b.line {
		b.tree.Flag(id, record.Line)
		b.line = false
	}
}

func (b *builder) Value(f *encode.Field, kind record.Kind, text []byte) error {
	if f.Declares() && len(text) > 0 {
		_, prefix, _ := strings.Cut(f.Name.Raw, ":")
		b.tree.Declare([]record.Binding{{Prefix: prefix, URI: string(text)}})
	}
	if f.Attribute {
		b.tree.Attribute(f.Name, kind, text)
	} else {
		b.flag(b.tree.Value(f.Name, kind, text, b.origin()), f)
	}
	return nil
}

func (b *builder) Open(f *encode.Field) { b.flag(b.tree.Open(f.Name, record.Object, b.origin()), f) }

func (b *builder) OpenList(f *encode.Field) {
	if f.Item == f {
		b.flag(b.tree.Open(f.Name, record.Array, b.origin()), f)
	} else {
		b.tree.Value(f.Name, record.EmptyList, nil, b.origin())
	}
}

func (b *builder) CloseList(f *encode.Field) {
	if f.Item == f {
		b.tree.Close()
	}
}

func (b *builder) Close(*encode.Field) { b.tree.Close() }
func (b *builder) Gap()                { b.tree.Flag(b.tree.Current(), record.Holder) }
func (b *builder) BeginLine()          { b.line = true }
func (b *builder) EndLine()            { b.line = false }

func (b *builder) Copy(f *encode.Field, t *record.Tree, id record.ID) error {
	name := *f.Name
	own := t.Nodes[id].Name
	if name.Prefix == "" {
		name.Space = own.Space
		name.Prefix = own.Prefix
		if own.Prefix != "" {
			name.Raw = own.Prefix + ":" + name.Raw
		}
	}
	copyName := f.Name
	if name != *f.Name {
		copyName = b.run.intern(name)
	}
	root := b.tree.Open(copyName, t.Nodes[id].Kind, b.origin())
	b.flag(root, f)
	b.tree.Flag(root, t.Nodes[id].Flags&record.Holder)
	b.run.bindings = t.AppendInScope(b.run.bindings[:0], id)
	b.copyInside(t, id)
	return nil
}

// copyInside fills and closes the open node, whose declarations are in run.bindings.
func (b *builder) copyInside(t *record.Tree, id record.ID) {
	b.tree.Declare(b.run.bindings)
	for child := t.Nodes[id].First; child != record.None; child = t.Nodes[child].Next {
		n := &t.Nodes[child]
		if n.Flags&record.Attribute != 0 {
			b.tree.Attribute(n.Name, n.Kind, t.String(child))
		}
	}
	for content := t.Content(id); ; {
		text, child := content.Next()
		b.tree.Text(text)
		if child == record.None {
			b.tree.Close()
			return
		}
		n := &t.Nodes[child]
		b.run.origin = (node{t, child})
		if n.Kind == record.EmptyList {
			b.tree.Flag(b.tree.Value(n.Name, n.Kind, nil, b.origin()), n.Flags&record.Item)
			continue
		}
		b.tree.Flag(b.tree.Open(n.Name, n.Kind, b.origin()), n.Flags&(record.Item|record.Line|record.Holder))
		b.run.bindings = t.AppendDeclared(b.run.bindings[:0], child)
		b.copyInside(t, child)
	}
}
