package mapping

import (
	"slices"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

var defaultNamespace = encode.NewField("@xmlns", true)

// openRecord opens a mapped record, and returns the name to close it with. In an envelope it gets the namespace of the
// transaction that it replaces, however the source spells that, unless the map declares one.
func (r *Run) openRecord(t *Target, e encode.Encoder, name *encode.Field) *encode.Field {
	if !t.Format.Bare || t.hasField("@xmlns") {
		e.OpenRecord(name)
		return name
	}
	tree := r.in.Tree
	id := r.in.Transaction
	source := tree.Nodes[id].Name
	declaration := defaultNamespace
	r.bindings = tree.AppendDeclared(r.bindings[:0], id)
	declare := source.Prefix != "" || hasPrefix(r.bindings, "")
	_, child := new(tree.Content(id)).Next()
	if source.Prefix != "" && child != record.None && tree.Nodes[child].Name.Space.Value() == "" {
		// The schema leaves inner elements unqualified, so only the record takes the prefix.
		name = encode.NewField(source.Prefix+":"+name.Name.Raw, false)
		declaration = encode.NewField("@xmlns:"+source.Prefix, true)
		declare = hasPrefix(r.bindings, source.Prefix) && !hasPrefix(t.Format.Namespaces, source.Prefix) && !t.hasField("@xmlns:"+source.Prefix)
	}
	e.OpenRecord(name)
	if declare {
		r.text = append(r.text[:0], source.Space.Value()...)
		_ = e.Value(declaration, record.Text, r.text) // it was read from XML, so XML can hold it
	}
	return name
}

func (t *Target) hasField(name string) bool {
	return slices.ContainsFunc(t.fields, func(f *field) bool { return f.Name == name })
}

func hasPrefix(bindings []record.Binding, prefix string) bool {
	return slices.ContainsFunc(bindings, func(b record.Binding) bool { return b.Prefix == prefix })
}
