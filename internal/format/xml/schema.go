package xml

import (
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format/xml/xsd"
)

// declared returns what an element can hold, or with nil what can be the root.
func (c *Compiled) declared(holder *xsd.Element) (children []xsd.Child) {
	if holder != nil {
		return holder.Children()
	}
	for _, global := range c.schema.Globals() {
		children = append(children, xsd.Child{Element: global})
	}
	return children
}

// childrenOf is declared by name, and quick.
func (c *Compiled) childrenOf(holder *xsd.Element) map[record.QName]xsd.Child {
	if known, ok := c.children.Load(holder); ok {
		return known.(map[record.QName]xsd.Child)
	}
	byName := map[record.QName]xsd.Child{}
	for _, child := range c.declared(holder) {
		child.Repeats = child.Repeats || byName[child.Name].Repeats
		byName[child.Name] = child
	}
	if holder != nil && holder.AnyChild() { // a wildcard lets in the schema's global elements
		for name, global := range c.childrenOf(nil) {
			_, own := byName[name]
			if !own {
				byName[name] = global
			}
		}
	}
	c.children.Store(holder, byName)
	return byName
}

// flagLists flags the elements below a node that the schema lets repeat, so that one of them alone is still a list.
func (c *Compiled) flagLists(tree *record.Tree, parent record.ID, declaration *xsd.Element) {
	children := c.childrenOf(declaration)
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
			c.flagLists(tree, id, child.Element)
		}
	}
}

// Accepts reports whether the schema, if any, lets a node have the given value.
func (d *document) Accepts(v *split.View, id record.ID, value []byte) bool {
	if d.flow.schema == nil {
		return true
	}
	tree := v.Tree
	var attribute *record.Name
	n := &tree.Nodes[id]
	if n.Flags&record.Attribute != 0 {
		attribute = n.Name
		id = n.Parent
	}
	declaration, known := d.flow.declarationOf(tree, id)
	return !known || declaration == nil || declaration.Accepts(attribute, value)
}

func (c *Compiled) declarationOf(tree *record.Tree, id record.ID) (*xsd.Element, bool) {
	if id == record.Root {
		return nil, true
	}
	holder, known := c.declarationOf(tree, tree.Nodes[id].Parent)
	if !known {
		return nil, false
	}
	child, known := c.childrenOf(holder)[tree.Nodes[id].Name.QName]
	return child.Element, known
}
