package record

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Symbol is an interned string: two are compared in one instruction.
type Symbol = unique.Handle[string]

// Intern returns the symbol of a string.
func Intern(s string) Symbol { return unique.Make(s) }

// QName is a namespace and a local name. No namespace is Intern("").
type QName struct{ Space, Local Symbol }

// Name is a name as a document spells it. It never changes, so it may be kept.
type Name struct {
	QName
	Prefix string
	Raw    string // prefix:local
}

// Attr is an attribute that is not a namespace declaration, with its value normalised.
type Attr struct {
	Name  *Name
	Value []byte
}

// Binding is a namespace declaration. The default namespace has an empty prefix.
type Binding struct{ Prefix, URI string }

// Ancestor is an element that is open at some place in a document. Checkpoints store it as JSON.
type Ancestor struct {
	Name     string    `json:"name"` // as spelt
	Line     int64     `json:"line"`
	Bindings []Binding `json:"bindings,omitempty"` // declared on it
}

var (
	noSpace  = Intern("")
	rootName = NewName("")
)

// NewName returns a name in no namespace, such as a JSON key. It allocates, so keep the result.
func NewName(text string) *Name {
	return &Name{QName: QName{Space: noSpace, Local: Intern(text)}, Raw: text}
}

// Column returns the name of a column or record type, which paths match in any letter case and without the space around it.
func Column(text string) *Name {
	name := NewName(strings.TrimSpace(text))
	name.Local = Intern(strings.ToLower(name.Raw))
	return name
}

// Spelling is a name as its source spells it, without a prefix.
func Spelling(name *Name) string {
	if name.Prefix == "" {
		return name.Raw
	}
	return name.Raw[len(name.Prefix)+1:]
}

// Expanded spells a name with its namespace, as in {urn:x}id, for where no prefix tells it from another.
func Expanded(space, local string) string {
	if space == "" {
		return local
	}
	return "{" + space + "}" + local
}

// Position is where an element stood among its parent's child elements in the whole document, from 1.
type Position struct {
	// Any counts all elements, Local those with its local name, and Exact those with its namespace as well.
	Any, Local, Exact int64
}

type position struct {
	node ID
	Position
}

// SetPosition tells where the open element stood. It is needed only where earlier siblings were left out: an element
// without one counts on from the sibling before it.
func (t *Tree) SetPosition(p Position) {
	t.Flag(t.open, positioned)
	t.positions = append(t.positions, position{t.open, p})
}

// Position returns what SetPosition was told of a node. Call SetPosition before adding an element's child elements.
func (t *Tree) Position(id ID) (Position, bool) {
	if t.Nodes[id].Flags&positioned == 0 {
		return Position{}, false
	}
	i, found := slices.BinarySearchFunc(t.positions, id, func(p position, id ID) int { return cmp.Compare(p.node, id) })
	if !found { // set after the element's descendants had theirs
		i = slices.IndexFunc(t.positions, func(p position) bool { return p.node == id })
	}
	if i < 0 {
		return Position{}, false
	}
	return t.positions[i].Position, true
}

// Path spells the way to a node for a problem report, such as /Detail[2]/Amount. It starts below from if the node is
// inside it, and else at the root.
func (t *Tree) Path(id, from ID) string {
	var steps []string
	for ; id > Root && id != from; id = t.Nodes[id].Parent {
		n := &t.Nodes[id]
		step := Spelling(n.Name)
		if n.Flags&Attribute != 0 {
			step = "@" + step
		} else if place, repeats := t.place(id); repeats {
			step += "[" + strconv.FormatInt(place, 10) + "]"
		}
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return "/" + strings.Join(steps, "/")
}

func (t *Tree) place(id ID) (place int64, repeats bool) {
	n := &t.Nodes[id]
	var count int64
	for sibling := t.Nodes[n.Parent].First; sibling != None && (place == 0 || count < 2); sibling = t.Nodes[sibling].Next {
		s := &t.Nodes[sibling]
		if s.Local != n.Local || s.Flags&Attribute != 0 {
			continue
		}
		count++
		if p, ok := t.Position(sibling); ok {
			count = p.Local
		}
		if sibling == id {
			place = count
		}
	}
	return place, place > 0 && count > 1
}

type declaration struct {
	node ID
	Binding
}

// Declare records the namespace declarations of the open element. Call it before adding the element's child elements.
func (t *Tree) Declare(bindings []Binding) {
	for _, b := range bindings {
		t.Flag(t.open, declares)
		t.declarations = append(t.declarations, declaration{t.open, b})
	}
}

// AppendDeclared appends the declarations on an element whose prefixes are not yet in out.
func (t *Tree) AppendDeclared(out []Binding, id ID) []Binding {
	if t.Nodes[id].Flags&declares == 0 {
		return out
	}
	inner := out
	i, _ := slices.BinarySearchFunc(t.declarations, id, func(d declaration, id ID) int { return cmp.Compare(d.node, id) })
	for ; i < len(t.declarations) && t.declarations[i].node == id; i++ {
		b := t.declarations[i].Binding
		if !slices.ContainsFunc(inner, func(o Binding) bool { return o.Prefix == b.Prefix }) {
			out = append(out, b)
		}
	}
	return out
}

// AppendInScope appends every binding in force at an element, each prefix once. A copy that declares them all is
// well-formed, and keeps the meaning of prefixes inside values such as xsi:type.
func (t *Tree) AppendInScope(out []Binding, id ID) []Binding {
	for ; id > Root; id = t.Nodes[id].Parent {
		out = t.AppendDeclared(out, id)
	}
	return out
}
