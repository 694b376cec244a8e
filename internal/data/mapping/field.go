package mapping

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

const maxWidth = 65536

type op uint8

const (
	pathOp op = iota
	exprOp
	constOp
	copyOp
	groupOp
	eachOp
	goOp
)

// field is a compiled flow.Field.
type field struct {
	flow.Field
	op  op
	out *encode.Field
	conversion

	reader     *reader
	expression *expression
	mapper     GoMapper
	fields     []*field
	// fallback is the const, or else the default, already converted. It is Null if there is neither.
	fallback scalar
	// list is set for a copy of a list in the canonical.
	list bool
	// typed is set for a path into JSON or the canonical, where it may find a list or a record.
	typed bool
	// direct is set for a path that goes down from its context to one value, which plainValue can write.
	direct bool
	// place is that of its column in Program.Columns.
	place int
	// whole is the list of rows of which this field is the outermost level, or nil.
	whole *field
	// level says which of a target's nested rows the field is read from, with 0 for the transaction.
	level int
}

func (s scope) fields(specs []flow.Field) ([]*field, error) {
	var fields []*field
	for _, spec := range specs {
		prefix, declares := strings.CutPrefix(spec.Name, "@xmlns:")
		if declares && spec.Const != nil {
			outer := s.prefixes
			s.prefixes = map[string]string{}
			maps.Copy(s.prefixes, outer)
			s.prefixes[prefix] = spec.Const.Text
		}
	}
	for _, spec := range specs {
		f, err := s.field(spec)
		if err == nil && s.output().Markup {
			err = s.checkXMLName(f)
		}
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	if s.output().Markup { // attributes go into the start tag
		slices.SortStableFunc(fields, func(a, b *field) int { return rank(b.out.Attribute) - rank(a.out.Attribute) })
	} else if s.target == nil { // a tree takes declarations before children
		slices.SortStableFunc(fields, func(a, b *field) int { return rank(b.out.Declares()) - rank(a.out.Declares()) })
	}
	return fields, nil
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// output returns the traits of what the scope's fields are written as. The canonical has none.
func (s scope) output() encode.Traits {
	if s.target == nil {
		return encode.Traits{}
	}
	return s.target.Format.Traits
}

func (s scope) field(spec flow.Field) (f *field, err error) {
	f = &field{Field: spec, fallback: scalar{kind: record.Null}}
	s.defaulted = spec.Default != nil
	switch {
	case spec.Path.Given():
		err = s.pathField(f)
	case spec.Expr.Given():
		f.op = exprOp
		f.expression, err = s.expression(spec.Expr)
	case spec.Const != nil:
		f.op = constOp
	case spec.Copy.Given():
		err = s.copyField(f, spec.Copy)
	case spec.Go.Given():
		err = s.goField(f)
	case spec.Each.Given():
		f.op = eachOp
		f.reader, err = s.read(spec.Each, iterated)
		if err != nil {
			return nil, err
		}
		inside := f.reader.inside
		inside.repeated = true
		f.fields, err = inside.fields(spec.Fields)
	default:
		f.op = groupOp
		f.fields, err = s.fields(spec.Fields)
	}
	if err != nil {
		return nil, err
	}
	f.out = newOutput(&spec, f.op)
	s.qualify(f.out.Name)
	return f, s.settings(f)
}

func newOutput(spec *flow.Field, op op) *encode.Field {
	out := encode.NewField(spec.Name, op <= constOp)
	out.Width = spec.Width
	out.Align = spec.Align
	out.Pad = spec.Pad
	return out
}

func (s scope) pathField(f *field) (err error) {
	if f.Join != nil {
		f.reader, err = s.read(f.Path, allValues)
		return err
	}
	plain := f.As == "" && !f.SpellsDate() && f.Scale == nil
	probe := &reader{code: f.Path}
	start, err := s.parse(probe) // a mistake in it is reported below
	if err == nil && plain && start.inCanonical {
		probe.inside = start.enter(probe.path)
		shape := probe.shape()
		if shape != nil && shape.op > constOp && (shape.op != copyOp || !s.target.Format.Flat) {
			return s.copyField(f, f.Path)
		}
	}
	use := firstValue
	if plain && s.traits.TypedValues && !s.inCanonical && !s.batch {
		use = copied
	}
	f.reader, err = s.read(f.Path, use)
	if err != nil {
		return err
	}
	p := f.reader
	f.typed = plain && (p.inside.inCanonical || s.traits.TypedValues)
	f.direct = !f.typed && p.memo == 0 && p.inGroup == nil && !p.fromRecord && !p.path.Absolute
	return nil
}

func (s scope) copyField(f *field, code flow.Code) (err error) {
	f.op = copyOp
	f.reader, err = s.read(code, copied)
	if err != nil {
		return err
	}
	shape := f.reader.shape()
	f.list = shape != nil && shape.op == eachOp && !picksOne(f.reader) || f.reader.spread
	if f.reader.holds {
		return s.checkCopyInParts(code.At)
	}
	return nil
}

// picksOne reports whether a path selects an item of a list, and not the list.
func picksOne(r *reader) bool {
	steps := r.path.Steps
	return len(steps) == 0 || slices.ContainsFunc(steps[len(steps)-1].Predicates, isPosition)
}

func isPosition(p path.Predicate) bool { return p.Path == nil }

func (s scope) goField(f *field) (err error) {
	f.op = goOp
	f.mapper = s.mappers[f.Go.Text]
	if f.mapper == nil {
		return f.Go.At.Errorf("no Go mapper is registered as %q; use a starter that registers it, or start such a worker and submit with starter run --detach%s",
			f.Go.Text, suggest.Hint(f.Go.Text, slices.Sorted(maps.Keys(s.mappers))))
	}
	f.reader, err = s.read(flow.Code{At: f.Go.At, Text: "."}, copied)
	if err == nil && f.reader.holds && !s.anyLine {
		return f.Go.At.Errorf("a Go mapper would see only some lines of read.parts; put it inside each, or use a target with per: part")
	}
	return err
}

// settings checks the keys that go with a value, and converts its const or default.
func (s scope) settings(f *field) (err error) {
	if f.op > constOp {
		if f.As != "" || f.SpellsDate() || f.Scale != nil || f.Default != nil || f.Width != 0 {
			return f.At.Errorf("field %s is a record or a list, so it cannot have as, layout, scale, default or width", f.Name)
		}
		return nil
	}
	if utf8.RuneCountInString(f.Pad) > 1 || strings.ContainsAny(f.Pad, "\r\n") {
		return f.At.Errorf("field %s: pad must be one character", f.Name)
	}
	if s.output().FixedWidths && (f.Width == 0 || f.Width > maxWidth) {
		return f.At.Errorf("field %s needs a width, of at most %d, for fixed-width output", f.Name, maxWidth)
	}
	f.conversion, err = newConversion(&f.Field)
	if err != nil {
		return f.At.Errorf("field %s: %v", f.Name, err)
	}
	objection := s.flow.Object(f.date.objection)
	if objection != nil {
		return f.At.Errorf("field %s: %v", f.Name, objection)
	}
	numeric := f.as == asInteger || f.as == asDecimal
	if f.Join != nil && (numeric || f.as == asBoolean) {
		return f.At.Errorf("field %s has join, which gives text or a date; to add numbers up, write {expr: 'total(%q)'}", f.Name, f.Path.Text)
	}
	if f.op == pathOp && numeric {
		f.reader.compareAsNumbers()
	}
	if f.op == pathOp && f.as == asIs && !f.reader.inside.inCanonical && !s.traits.Markup {
		f.as = asString // only the canonical passes its types on
	}
	constant := f.Default
	if f.Const != nil {
		constant = f.Const
	}
	if constant == nil {
		return nil
	}
	value := scalar{text: []byte(constant.Text)}
	switch {
	case constant.Quoted || f.Const == nil && f.op == pathOp && !f.typed:
	case decimal.IsPlain(value.text):
		value.kind = record.Number
	case constant.Text == "true" || constant.Text == "false":
		value.kind = record.Boolean
	}
	if f.op != pathOp {
		value = value.untyped()
	}
	f.fallback, err = f.convert(value, decimal.Plain, new([]byte))
	if err != nil && f.as == asDate {
		f.fallback, err = (&conversion{as: asDate}).convert(value, decimal.Plain, new([]byte))
	}
	if err != nil && f.date.objection != nil { // the constant is in that layout too, so it cannot stand in for a value
		f.fallback = scalar{kind: record.Null}
		f.Default = nil
		f.Required = true
		return nil
	}
	if err == nil && s.target != nil {
		e := s.target.lineFormat().NewEncoder()
		e.Reset(false)
		e.OpenRecord(f.out)
		err = e.Value(f.out, f.fallback.kind, f.fallback.text)
	}
	if err != nil {
		return f.At.Errorf("field %s: %q %v", f.Name, constant.Text, err)
	}
	return nil
}

// qualify puts a name into the namespace that read.namespaces gives its prefix.
func (s scope) qualify(name *record.Name) {
	prefix, local, _ := strings.Cut(name.Raw, ":")
	uri, declared := s.prefixes[prefix]
	if prefix == "xml" {
		uri = "http://www.w3.org/XML/1998/namespace"
		declared = true
	} else if !declared {
		uri = s.flow.Read.Namespaces[prefix]
	}
	if uri == "" || !encode.IsXMLName(prefix) || !encode.IsXMLName(local) {
		return
	}
	name.Prefix = prefix
	name.Space = record.Intern(uri)
	name.Local = record.Intern(local)
	binding := record.Binding{Prefix: prefix, URI: uri}
	if !declared {
		used := &s.namespaces
		if s.target != nil {
			used = &s.target.Format.Namespaces
		}
		if !slices.Contains(*used, binding) {
			*used = append(*used, binding)
		}
	}
}

func (s scope) checkXMLName(f *field) error {
	name := f.out.Name
	prefix, local, prefixed := strings.Cut(name.Raw, ":")
	switch {
	case f.Name == encode.TextField && f.op <= constOp:
	case f.out.Attribute && prefix == "xmlns":
		if f.op != constOp || prefixed && (f.Const.Text == "" || !encode.IsXMLName(local) || strings.HasPrefix(local, "xml")) {
			return f.At.Errorf("field %s declares a namespace, so it needs a const with its URI", f.Name)
		}
	case !encode.IsXMLName(prefix) || prefixed && !encode.IsXMLName(local):
		return f.At.Errorf("%q cannot be a name in XML; start with a letter, use no spaces, and keep @ for single values", f.Name)
	case prefixed && name.Prefix == "":
		return f.At.Errorf("the prefix of %s is not declared; add it to read.namespaces, or add the field \"@xmlns:%s\"", f.Name, prefix)
	}
	return nil
}

// hasLines reports whether any of the field's output is cut into parts.
func (f *field) hasLines() bool {
	return f.op == eachOp && f.reader.spread || f.op == copyOp && (f.reader.spread || f.reader.holds) ||
		slices.ContainsFunc(f.fields, (*field).hasLines)
}
