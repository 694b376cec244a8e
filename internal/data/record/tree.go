// Package record is the tree that every input format yields: one reused array of nodes with interned names and
// byte-slice text. Building and reading do not allocate once the arrays have grown.
//
// Build it in document order. From XML: Start, Text and Close, with Declare after a Start that binds namespaces. From
// flat files and JSON: Open and Close around a record, Value for a column, and Flag with Item for a member of a list.
//
// To hang transactions below a skeleton, build the ancestors, headers and trailers once, then Seek to the place
// between them and Mark. For each transaction: Truncate to the mark, build it, and SetPosition on it. Marks nest, so
// the lines of a part can be replaced in the same way. An element's string value does not cover what was added to it
// after it was closed.
package record

import (
	"unsafe"

	"example.com/tranche/internal/data/decimal"
)

// ID names a node of a tree.
type ID int32

const (
	// None is no node.
	None ID = -1
	// Root is the document: the parent of the root element, where absolute paths start.
	Root ID = 0
)

// Kind is the type of a node's value.
type Kind uint8

const (
	// Text is an XML element or attribute, a column, or a JSON string.
	Text Kind = iota
	// Number has text that is a JSON number, whatever the tree's notation.
	Number
	// Numeral is a number that a map computes or states without giving it a type. JSON has it as a string.
	Numeral
	// Boolean has the text true or false.
	Boolean
	// Null is a missing value.
	Null
	// Object is a record, even if it has no children.
	Object
	// Array is a list directly inside a list. Its children are its items, and have its name.
	Array
	// EmptyList stands for a list with no items, and may also stand before a list's items. No path matches it.
	EmptyList
)

// IsNumber reports whether a value's text is a plain number, whatever the tree's notation.
func (k Kind) IsNumber() bool { return k == Number || k == Numeral }

// Cell is the value of a column in a row that is read without a tree.
type Cell struct {
	Kind Kind
	// At is where in the row the Text stands as it is, or -1.
	At   int32
	Text []byte
}

// Row is such a row.
type Row struct {
	Cells []Cell
	// Notation is how its Text cells spell numbers.
	Notation decimal.Notation
}

// Flags are facts about a node.
type Flags uint8

const (
	// Attribute marks an attribute. Attributes are among their element's children.
	Attribute Flags = 1 << iota
	// Item marks a member of a list, which stays a list even with one item. A list is siblings of one name.
	Item
	// Line marks a line of a transaction that has parts, and Holder a node whose children may be lines. Package
	// mapping sets both.
	Line
	Holder

	declares
	positioned
)

// Node is an element, attribute, column or JSON value. Its fields are for reading only.
type Node struct {
	Name *Name
	// Local is Name.Local, kept here for the loops that match names. It is zero where no path may match.
	Local Symbol
	// Where is what the builder gave as the node's place in the source. See Tree.Line.
	Where               int64
	Parent, First, Next ID
	start, end          uint32
	Kind                Kind
	Flags               Flags
}

// Tree is a record with what surrounds it. Make one with New. It is not safe for concurrent use.
type Tree struct {
	// Nodes is indexed by ID, and is for reading only.
	Nodes []Node
	// LineOf turns a node's Where, such as a byte offset, into a line. If it is nil, Where is the line.
	LineOf func(where int64) int64
	// KeyOf, unless nil, gives the key of a node whose name stands in several namespaces in its document, and else "".
	KeyOf func(ID) string
	// Notation is how Text nodes spell numbers.
	Notation decimal.Notation

	// All element text is in one buffer in document order, so a string value is a slice of it.
	text, attributes []byte
	declarations     []declaration
	positions        []position
	open, previous   ID
	marked           ID // links of nodes below this are logged before they change
	undo             []links
}

// New returns an empty tree.
func New() *Tree {
	t := &Tree{}
	t.Reset()
	return t
}

// Reset empties the tree, and keeps its memory and settings.
func (t *Tree) Reset() {
	t.Nodes = append(t.Nodes[:0], Node{Name: rootName, Parent: None, First: None, Next: None})
	t.text = t.text[:0]
	t.attributes = t.attributes[:0]
	t.undo = t.undo[:0]
	t.declarations = t.declarations[:0]
	t.positions = t.positions[:0]
	t.open = Root
	t.previous = None
	t.marked = 0
}

// Size is the memory in use, in bytes. Builders must stop before it reaches 2 GiB.
func (t *Tree) Size() int {
	return len(t.Nodes)*int(unsafe.Sizeof(Node{})) + len(t.text) + len(t.attributes)
}

// String is a node's string value as XPath has it: all the text inside it. It is valid until the next Truncate or Reset.
func (t *Tree) String(id ID) []byte {
	n := &t.Nodes[id]
	if n.Flags&Attribute != 0 {
		return t.attributes[n.start:n.end:n.end]
	}
	if id == Root {
		return t.text
	}
	return t.text[n.start:n.end:n.end]
}

// Decimal reads a node's value as a number.
func (t *Tree) Decimal(id ID) (decimal.Decimal, error) {
	if t.HoldsSeveralValues(id, true) {
		return decimal.Decimal{}, ErrRunTogether
	}
	if t.Nodes[id].Kind.IsNumber() {
		return decimal.Parse(t.String(id))
	}
	return t.Notation.Parse(t.String(id))
}

// Line is a node's line in the source, or 0.
func (t *Tree) Line(id ID) int64 {
	switch {
	case id <= Root:
		return 0
	case t.LineOf == nil:
		return t.Nodes[id].Where
	}
	return t.LineOf(t.Nodes[id].Where)
}

// Content walks what is inside an element. Get one from Tree.Content.
type Content struct {
	tree    *Tree
	next    ID
	at, end uint32
}

// Content returns a walk over an element's own text and child elements.
func (t *Tree) Content(id ID) Content {
	n := &t.Nodes[id]
	return Content{tree: t, next: n.First, at: n.start, end: n.end}
}

// Next returns the next child element and the text before it. At the end it returns None and the remaining text.
func (c *Content) Next() (before []byte, child ID) {
	nodes := c.tree.Nodes
	for c.next != None && nodes[c.next].Flags&Attribute != 0 {
		c.next = nodes[c.next].Next
	}
	child = c.next
	if child == None {
		return c.tree.text[c.at:c.end], None
	}
	n := &nodes[child]
	c.next = n.Next
	if n.start >= c.at && n.end <= c.end { // not so for a child added after a Seek
		before = c.tree.text[c.at:n.start]
		c.at = n.end
	}
	return before, child
}
