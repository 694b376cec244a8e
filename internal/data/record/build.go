package record

import "slices"

// Open begins an element or a record, at the place where building stands.
func (t *Tree) Open(name *Name, kind Kind, where int64) ID {
	id := t.add(name, kind, where)
	t.open = id
	t.previous = None
	return id
}

// Start begins an XML element with its attributes.
func (t *Tree) Start(name *Name, attributes []Attr, where int64) ID {
	id := t.Open(name, Text, where)
	for i := range attributes {
		t.Attribute(attributes[i].Name, Text, attributes[i].Value)
	}
	return id
}

// Attribute adds an attribute to the open element.
func (t *Tree) Attribute(name *Name, kind Kind, value []byte) ID {
	id := t.add(name, kind, t.Nodes[t.open].Where)
	n := &t.Nodes[id]
	n.Flags = Attribute
	n.start = uint32(len(t.attributes))
	t.attributes = append(t.attributes, value...)
	n.end = uint32(len(t.attributes))
	t.previous = id
	return id
}

// Text adds a copy of text to the open element.
func (t *Tree) Text(text []byte) { t.text = append(t.text, text...) }

// Close ends the open element.
func (t *Tree) Close() {
	n := &t.Nodes[t.open]
	n.end = uint32(len(t.text))
	t.previous = t.open
	t.open = n.Parent
}

// Value adds a whole node with no children: a column, a JSON scalar, a Null or an EmptyList.
func (t *Tree) Value(name *Name, kind Kind, text []byte, where int64) ID {
	id := t.add(name, kind, where)
	t.text = append(t.text, text...)
	n := &t.Nodes[id]
	n.end = uint32(len(t.text))
	t.previous = id
	if kind == EmptyList {
		n.Local = Symbol{}
	}
	return id
}

// Detached adds an empty node that has a parent but is not among its children, so that a path can start at it and none
// can lead to it. It lasts until the next Truncate or Reset.
func (t *Tree) Detached(parent ID, name *Name, kind Kind) ID {
	t.Nodes = append(t.Nodes, Node{Name: name, Where: t.Nodes[parent].Where, Parent: parent, First: None, Next: None, Kind: kind})
	return ID(len(t.Nodes) - 1)
}

// Reserve makes room for the tree to grow by a factor at once, which spares a large one the garbage of growing in steps.
func (t *Tree) Reserve(factor float64) {
	t.Nodes = slices.Grow(t.Nodes, int(float64(len(t.Nodes))*max(factor-1, 0)))
	t.text = slices.Grow(t.text, int(float64(len(t.text))*max(factor-1, 0)))
}

// ReserveNodes makes room for more nodes at once.
func (t *Tree) ReserveNodes(more int) { t.Nodes = slices.Grow(t.Nodes, more) }

// Flag adds flags to a node.
func (t *Tree) Flag(id ID, flags Flags) { t.Nodes[id].Flags |= flags }

// Current is the open element, or Root.
func (t *Tree) Current() ID { return t.open }

func (t *Tree) add(name *Name, kind Kind, where int64) ID {
	id := ID(len(t.Nodes))
	if len(t.Nodes) == cap(t.Nodes) {
		t.Nodes = append(t.Nodes, Node{})
	}
	nodes := t.Nodes[:id+1]
	t.Nodes = t.Nodes[:id+1]
	holder := t.open
	link := &nodes[t.open].First
	if t.previous != None {
		holder = t.previous
		link = &nodes[t.previous].Next
	}
	if holder < t.marked {
		t.undo = append(t.undo, links{holder, nodes[holder].First, nodes[holder].Next})
	}
	n := &nodes[id]
	at := uint32(len(t.text))
	n.Name = name
	n.Local = name.Local
	n.Where = where
	n.Kind = kind
	n.Flags = 0
	n.Parent = t.open
	n.First = None
	n.Next = *link
	n.start = at
	n.end = at
	*link = id
	return id
}

// Seek makes building go on inside parent, right after its child after, or before all its children if after is None.
// Do not Close the parent again.
func (t *Tree) Seek(parent, after ID) {
	t.open = parent
	t.previous = after
}

type links struct{ node, first, next ID }

// Mark is a state of a tree to go back to.
type Mark struct {
	nodes, text, attributes, declarations, positions, undo int
	open, previous                                         ID
}

// Mark returns the present state, with the place where building stands.
func (t *Tree) Mark() Mark {
	t.marked = ID(len(t.Nodes))
	return Mark{len(t.Nodes), len(t.text), len(t.attributes), len(t.declarations), len(t.positions), len(t.undo), t.open, t.previous}
}

// Truncate drops everything added since m. It can be repeated, but marks taken after m are void.
func (t *Tree) Truncate(m Mark) {
	for i := len(t.undo) - 1; i >= m.undo; i-- {
		old := t.undo[i]
		t.Nodes[old.node].First = old.first
		t.Nodes[old.node].Next = old.next
	}
	t.Nodes = t.Nodes[:m.nodes]
	t.undo = t.undo[:m.undo]
	t.text = t.text[:m.text]
	t.attributes = t.attributes[:m.attributes]
	t.declarations = t.declarations[:m.declarations]
	t.positions = t.positions[:m.positions]
	t.open = m.open
	t.previous = m.previous
	t.marked = ID(m.nodes)
}
