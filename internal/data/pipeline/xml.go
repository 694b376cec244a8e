package pipeline

import (
	"context"
	"sync"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xsd"
)

// xmlFormat reads XML, with or without a schema.
type xmlFormat struct {
	schema   *xsd.Schema
	children sync.Map // of a *xsd.Element, or of nil for the document, as a map[record.QName]xsd.Child
}

func newXMLFormat(f *flow.Flow) (x *xmlFormat, err error) {
	x = new(xmlFormat)
	var names []string
	for _, schema := range f.Read.Schemas {
		names = append(names, schema.Text)
	}
	if names == nil {
		return x, nil
	}
	x.schema, err = xsd.LoadAll(names, f.Files.Read)
	if err != nil {
		return nil, f.Read.Schemas[0].At.Errorf("read.schema: %v", err)
	}
	return x, nil
}

func (x *xmlFormat) index(ctx context.Context, plan *split.Plan, job split.Job) error {
	return plan.IndexXML(ctx, job, x.schema)
}

// passes leaves out a target whose root gives the transaction another name.
func (x *xmlFormat) passes(t *target) bool {
	return t.Unmapped && t.Format.Name == flow.XML && (t.spec.Root == "" || t.Format.Batch && !t.Format.Bare)
}

// declared returns what an element can hold, or with nil what can be the root.
func (x *xmlFormat) declared(holder *xsd.Element) (children []xsd.Child) {
	if holder != nil {
		return holder.Children()
	}
	for _, global := range x.schema.Globals() {
		children = append(children, xsd.Child{Element: global})
	}
	return children
}

// childrenOf is declared by name, and quick.
func (x *xmlFormat) childrenOf(holder *xsd.Element) map[record.QName]xsd.Child {
	if known, ok := x.children.Load(holder); ok {
		return known.(map[record.QName]xsd.Child)
	}
	byName := map[record.QName]xsd.Child{}
	for _, child := range x.declared(holder) {
		child.Repeats = child.Repeats || byName[child.Name].Repeats
		byName[child.Name] = child
	}
	if holder != nil && holder.AnyChild() { // a wildcard lets in the schema's global elements
		for name, global := range x.childrenOf(nil) {
			if _, own := byName[name]; !own {
				byName[name] = global
			}
		}
	}
	x.children.Store(holder, byName)
	return byName
}

// flagLists flags the elements below a node that the schema lets repeat, so that one of them alone is still a list.
func (x *xmlFormat) flagLists(tree *record.Tree, parent record.ID, declaration *xsd.Element) {
	children := x.childrenOf(declaration)
	for id := tree.Nodes[parent].First; id != record.None; id = tree.Nodes[id].Next {
		n := &tree.Nodes[id]
		child, declared := children[n.Name.QName]
		if !declared || n.Flags&record.Attribute != 0 {
			continue
		}
		if child.Repeats {
			tree.Flag(id, record.Item)
		}
		if n.First != record.None {
			x.flagLists(tree, id, child.Element)
		}
	}
}

// accepts reports whether the schema, if any, lets a node have the given value.
func (x *xmlFormat) accepts(v *split.View, id record.ID, value []byte) bool {
	if x.schema == nil {
		return true
	}
	tree := v.Tree
	var attribute *record.Name
	if n := &tree.Nodes[id]; n.Flags&record.Attribute != 0 {
		attribute = n.Name
		id = n.Parent
	}
	declaration, known := x.declarationOf(tree, id)
	return !known || declaration == nil || declaration.Accepts(attribute, value)
}

func (x *xmlFormat) declarationOf(tree *record.Tree, id record.ID) (*xsd.Element, bool) {
	if id == record.Root {
		return nil, true
	}
	holder, known := x.declarationOf(tree, tree.Nodes[id].Parent)
	if !known {
		return nil, false
	}
	child, known := x.childrenOf(holder)[tree.Nodes[id].Name.QName]
	return child.Element, known
}

// Schema returns the flow's schema, or nil.
func (x *xmlFormat) Schema() *xsd.Schema { return x.schema }
